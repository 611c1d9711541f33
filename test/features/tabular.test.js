import { describe, expect, test } from "vitest";
import * as r from "../../src/index.ts";
import { expectClose } from "../support/operators.js";
import { columnsOf, outputs, table } from "../support/plans.js";

describe("categories", () => {
  const indexed = (options) => r.features({ key: "id" }).derive((c) => ({ index: r.categorify(c.key, options) }));

  test("unseen values get the unknown index, and the others keep their own", async () => {
    const fitted = await indexed().fit(table({ key: [10, 30, 50] }));
    expect(await columnsOf(fitted.transform(table({ key: [20, "30", 99, null] })))).toEqual({ index: [2, 4, 2, 1] });
  });

  test("the vocabulary counts what was kept, what was rare and what was null", async () => {
    const fitted = await indexed({ maxSize: 2 }).fit(table({ key: [..."rqpppspq", null] }));
    expect(fitted.vocabulary("index").map(({ value, reserved, count }) => [reserved ?? value, count])).toEqual([
      ["padding", 0],
      ["null", 1],
      ["rare", 2],
      ["p", 4],
      ["q", 2],
    ]);
    expect(fitted.schema).toEqual([{ name: "index", kind: "integer", cardinality: 5, offset: 0, embeddingSize: 4 }]);
  });

  test("indices decode to their values, and reserved ones to none", async () => {
    const rows = table({ key: ["kiwi", "fig", "fig", "plum"] });
    const fitted = await indexed().fit(rows);
    expect(rows.map((row) => fitted.decode("index", fitted.transformRow(row).index))).toEqual([
      "kiwi",
      "fig",
      "fig",
      "plum",
    ]);
    expect([-1, 0, 1, 2, 6].map((index) => fitted.decode("index", index))).toEqual([null, null, null, null, null]);
  });

  test("fitting again is a fresh fit", async () => {
    const plan = indexed();
    await plan.fit(table({ key: "ab" }));
    expect((await plan.fit(table({ key: "c" }))).vocabulary("index")).toEqual(
      (await indexed().fit(table({ key: "c" }))).vocabulary("index"),
    );
  });

  test("crosses never collide", async () => {
    const rows = {
      a: ["a", null, "a", "a_b", "a", "c", "a|b", "a", "a\\", "a"],
      b: [null, "a", "null", "c", "b_c", "a_b", "c", "b|c", "|b", "\\N"],
    };
    const { key } = await outputs({ a: "id", b: "id" }, (c) => ({ key: r.cross(c.a, c.b) }), rows);
    expect(new Set(key).size).toBe(10);
  });

  test("a shared vocabulary counts all its columns and lists, and fields follow one another", async () => {
    const derive = (c) => {
      const index = r.sharedVocabulary([c.item, c.basket]);
      return { ...r.fieldwise({ shop: r.categorify(c.shop), item: index(c.item) }), basket: index(c.basket) };
    };
    const fitted = await r
      .features({ shop: "id", item: "integer", basket: "id[]" })
      .derive(derive)
      .fit(table({ shop: "xyy", item: [7, 8, 7], basket: [[8, "8"], [], null] }));
    expect(fitted.transformRow({ shop: "x", item: 7, basket: ["7", 8, "new", null] })).toEqual({
      shop: 4,
      item: 5 + 4,
      basket: [4, 3, 2, 1],
    });
    expect(fitted.schema[1]).toMatchObject({ cardinality: 5, offset: 5 });
    expect(fitted.decode("item", 9)).toBe("7");
  });

  test("hashing is MD5, the same everywhere", async () => {
    expect(await outputs({ key: "text" }, (c) => ({ bucket: r.hashed(c.key, 1000) }), { key: ["abc", null] })).toEqual({
      bucket: [2 + (2533365144341796 % 1000), 1],
    });
  });

  test("one-hot and multi-hot outputs are columns that say what they stand for", async () => {
    const plan = r
      .features({ key: "id", genres: "text" })
      .derive((c) => ({ key: r.oneHot(c.key), genre: r.multiHot(r.split(c.genres, "|")) }));
    const fitted = await plan.fit(table({ key: "ab", genres: ["x|y", "y"] }));
    expect(fitted.transformRow({ key: "b", genres: "x|new" })).toEqual({
      key_1: 0,
      key_2: 0,
      key_3: 0,
      key_4: 1,
      genre_1: 0,
      genre_2: 1,
      genre_3: 0,
      genre_4: 1,
    });
    expect(fitted.schema.at(-1)).toEqual({ name: "genre_4", kind: "integer", indicates: { index: 4, value: "x" } });
  });

  test("counts are of the training rows, with null as a key of its own", async () => {
    expect(
      await outputs(
        { key: "id" },
        (c) => ({ n: r.countEncode(c.key) }),
        { key: ["a", "a", null] },
        { key: ["a", null, "b"] },
      ),
    ).toEqual({ n: [2, 1, 0] });
  });
});

describe("numbers", () => {
  const x = { x: "number" };

  test.each([7, 0, 0.1])("a column that is always %d scales to 0", async (value) => {
    expect(
      await outputs(x, (c) => ({ z: r.standardize(c.x), unit: r.minMax(c.x) }), { x: [value, value, value] }),
    ).toEqual({ z: [0, 0, 0], unit: [0, 0, 0] });
  });

  test("log1p of -1 is null, and poisons no mean", async () => {
    const { z, mean } = await outputs(
      x,
      (c) => ({ z: r.standardize(r.log1p(c.x)), mean: r.stats.mean(r.log1p(c.x)) }),
      { x: [-1, 3] },
    );
    expectClose([z, mean[0]], [[null, 0], Math.log(4)]);
  });

  test("gaussRank gives ties one value, interpolates a new row and holds at the ends", async () => {
    const z = 1.2815515655446004;
    expectClose(
      await outputs(x, (c) => ({ z: r.gaussRank(c.x) }), { x: [1, 5, 5, 5, 9] }, { x: [1, 5, 9, 7, -99, 99, null] }),
      { z: [-z, 0, z, z / 2, -z, z, null] },
    );
  });

  test("a group has its own statistics, and an unknown or empty one the overall", async () => {
    const derive = (c) => ({
      mean: r.fillMean(c.x, { by: c.g }),
      median: r.fillMedian(c.x),
      flag: r.wasMissing(c.x),
      constant: r.fillMissing(c.x, -99),
    });
    expect(
      await outputs(
        { ...x, g: "id" },
        derive,
        { x: [1, 2, 9, null], g: "aabc" },
        { x: [null, null, null, 5], g: "acza" },
      ),
    ).toEqual({
      mean: [1.5, 4, 4, 5],
      median: [2, 2, 2, 5],
      flag: [1, 1, 1, 0],
      constant: [-99, -99, -99, 5],
    });
  });

  test("an edge belongs to the bin above it, and tied quantiles make one edge", async () => {
    const derive = (c) => ({ given: r.bins(c.x, [1, 3]), quartile: r.quantileBins(c.x, 4) });
    expect(await outputs(x, derive, { x: [0, 0, 0, 1, 3, null] })).toEqual({
      given: [0, 0, 0, 1, 2, null],
      quartile: [0, 0, 0, 1, 1, null],
    });
  });

  test("a quantile among equal values is exactly that value", async () => {
    const levels = Array.from({ length: 99 }, (_, place) => (place + 1) / 100);
    const found = await outputs(x, (c) => ({ ...levels.map((level) => r.stats.quantile(c.x, level)) }), {
      x: Array(38).fill(7.95),
    });
    expect(new Set(Object.values(found).flat())).toEqual(new Set([7.95]));
  });

  test("outliers are clipped to bounds, quantiles or deviations", async () => {
    const derive = (c) => ({
      clip: r.clip(c.x, { max: 50 }),
      winsor: r.winsorize(c.x),
      cut: r.cutOff(c.x, { deviations: 2 }),
    });
    expectClose(await outputs(x, derive, { x: [0, 100] }, { x: [-999, 999, null] }), {
      clip: [-999, 50, null],
      winsor: [1, 99, null],
      cut: [-50, 150, null],
    });
  });

  test("sums are exact, in any order and at any scale", async () => {
    const sum = async (values) => (await outputs(x, (c) => ({ sum: r.stats.sum(c.x) }), { x: values })).sum[0];
    expect([await sum([1e16, 0.25, -1e16]), await sum([2e-300, 2e-300]), await sum([1e300, 1e300])]).toEqual([
      0.25, 4e-300, 2e300,
    ]);
  });
});

test("the calendar follows the zone through a change of the clocks, and Monday is 0", async () => {
  const zone = "America/New_York";
  const derive = (c) => ({
    utc: r.weekday(c.t),
    ...Object.fromEntries(
      Object.entries({ hour: r.hour, weekday: r.weekday, day: r.day, year: r.year }).map(([name, part]) => [
        name,
        part(c.t, { zone }),
      ]),
    ),
  });
  expect(
    await outputs({ t: "time" }, derive, {
      t: ["2024-01-01T03:00Z", "2024-03-10T06:59Z", "2024-03-10T07:00Z", "1969-12-31T12:00Z"],
    }),
  ).toEqual({
    utc: [0, 6, 6, 2],
    hour: [22, 1, 3, 7],
    weekday: [6, 6, 6, 2],
    day: [31, 10, 10, 31],
    year: [2023, 2024, 2024, 1969],
  });
});

test("a path splits into its levels", async () => {
  const derive = (c) => ({ top: r.pathPart(c.path, 1), third: r.pathPart(c.path, 3) });
  expect(await outputs({ path: "text" }, derive, { path: ["electronics.audio.headphone", "toys", null] })).toEqual({
    top: ["electronics", "toys", null],
    third: ["headphone", null, null],
  });
});

test("a user's own operator is a function, however deeply it is nested", async () => {
  const robust = (value) =>
    r.divide(
      r.subtract(value, r.stats.median(value)),
      r.subtract(r.stats.quantile(value, 0.75), r.stats.quantile(value, 0.25)),
    );
  const doubled = (value, times) => (times === 0 ? value : doubled(r.add(value, value), times - 1));
  expect(
    await outputs({ x: "number" }, (c) => ({ robust: robust(c.x), big: doubled(c.x, 40) }), { x: [1, 2, 3] }),
  ).toEqual({ robust: [-1, 0, 1], big: [1, 2, 3].map((x) => x * 2 ** 40) });
});

test.each([
  [(c) => ({ a: r.log1p(c.prise) }), /no column "prise".*"price"/],
  [(c) => ({ a: r.log1p(c.item) }), /Expected a number, but got column "item" of kind id/],
  [(c) => ({ a: r.categorify(c.price) }), /bin a number first/],
  [(c) => ({ a: r.fillMissing(c.price, "none") }), /kind number.*kind text/],
  [(c) => ({ a: r.count({ at: c.time, last: "7 days" }) }), /not a length of time/],
  [(c) => ({ a: r.count({ at: c.time, window: "7d" }) }), /"window"/],
  [(c) => ({ a: r.hour(c.time, { zone: "Mars/Olympus" }) }), /zone/],
  [(c) => ({ a: r.bins(c.price, [2, 1]) }), /must rise/],
  [(c) => ({ a: c.price, A: c.item }), /ignoring case/],
  [(c) => ({ a: c.price + 1 }), /not an expression/],
])("a mistake in a plan is named as it is made (%#)", (derive, cause) => {
  expect(() => r.features({ item: "id", price: "number", time: "time" }).derive(derive)).toThrow(
    expect.objectContaining({ name: "UsageError", message: expect.stringMatching(cause) }),
  );
});
