import { beforeEach, describe, expect, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { bins, features, lag, standardize, targetEncode } from "../../src/index.ts";
import { auc } from "../../src/metrics/classification.ts";
import { csv, useFolder } from "../support/harness.js";
import { expectClose } from "../support/operators.js";
import { columnsOf, listening, outputs, table } from "../support/plans.js";

const { file, fresh } = useFolder();

test("new rows get (sum + w × prior) / (n + w), without a label, in any batch or position", async () => {
  const plan = features({ key: "id", click: "number", buy: "boolean" }).derive((c) => ({
    click: targetEncode(c.key, c.click, { smoothing: 2 }),
    buy: targetEncode(c.key, c.buy, { smoothing: 2 }),
  }));
  const fitted = await plan.fit(table({ key: "aabb", click: [1, 1, 0, 0], buy: [0, 0, 0, 1] }));
  const expected = { a: { click: 0.75, buy: 0.125 }, b: { click: 0.25, buy: 0.375 }, c: { click: 0.5, buy: 0.25 } };
  for (const key of ["abc", "c", "aabb"])
    expect(await fitted.transform(table({ key })).toRows()).toEqual([...key].map((one) => expected[one]));
  expect(fitted.transformRow({ key: "b" })).toEqual(expected.b);
});

test("a label is unseen until it is known", async () => {
  const derive = (c) => ({ rate: targetEncode(c.brand, c.bought, { at: c.time, knownAt: c.settled, smoothing: 0 }) });
  const carts = { brand: "aaaaa", time: [1, 10, 20, 50, 51], settled: [2, 50, null, 0, 99], bought: [0, 1, 1, 1, 1] };
  expectClose(await outputs({ brand: "id", time: "time", settled: "time", bought: "number" }, derive, carts), {
    rate: [null, 0, 0, 0, 2 / 3],
  });
});

test("with folds by session, an item met in one session only gets the other folds' prior", async () => {
  const rest = Array.from({ length: 40 }, (_, session) => ({ session, item: "common", label: 0.25 }));
  const rows = [...table({ session: "sss", item: "xxx", label: [1, 1, 1] }), ...rest];
  const plan = features({ session: "id", item: "id", label: "number" }).derive((c) => ({
    rate: targetEncode(c.item, c.label, { group: c.session }),
  }));
  expect((await columnsOf((await plan.fit(rows)).transform(rows))).rate.slice(0, 3)).toEqual([0.25, 0.25, 0.25]);
});

// Every key is met once. Out of fold, a row then gets one of five priors; otherwise its own label.
const random = seededRandom(3);
const unique = (length) => Array.from({ length }, (_, row) => ({ row, key: `k${row}`, label: Number(random() < 0.5) }));
const schema = { row: "integer", key: "id", label: "number" };
const encode = (c) => ({ rate: targetEncode(c.key, c.label, { smoothing: 0 }) });
const isOutOfFold = ({ rate }) => new Set(rate).size === 5 && rate.every((value) => value > 0.3 && value < 0.7);

test.each([300, 50_000])(
  "the training table of %i rows is known re-sorted and in another format, and says so",
  async (length) => {
    const rows = unique(length);
    const parquet = fresh("copy.parquet");
    await (
      await features(schema)
        .derive((c) => ({ label: c.label, key: c.key }))
        .fit(rows)
    )
      .transform(rows.toReversed())
      .toFile(parquet);
    const fitted = await features(schema)
      .derive(encode)
      .fit(file("train.csv", csv(rows)));
    const { options, heard } = listening();
    expect(isOutOfFold(await columnsOf(fitted.transform(parquet, options)))).toBe(true);
    expect(heard()).toMatch(/are out of fold/);

    const other = rows.with(7, { ...rows[7], label: 1 - rows[7].label });
    await expect(fitted.transform(other).toRows()).rejects.toThrow(/shares many rows.*`newRows/);
    expect((await columnsOf(fitted.transform(other, { ...options, newRows: true }))).rate).toEqual(
      rows.map(({ label }) => label),
    );
    expect(heard()).toMatch(/use all the training rows/);
  },
);

test("tables that differ only inside their texts are told apart", async () => {
  const mails = (name) => table({ key: [`${name}1@x.org`, `${name}2@x.org`], label: [0, 1] });
  const fitted = await features(schema).derive(encode).fit(mails("ann"));
  expect(await columnsOf(fitted.transform(mails("bob")))).toEqual({ rate: [0.5, 0.5] });
});

test("the training table without its labels is refused, unless it is said to be new", async () => {
  const rows = unique(1000);
  const fitted = await features(schema).derive(encode).fit(rows);
  const bare = rows.map(({ key }) => ({ key }));
  await expect(fitted.transform(bare).toRows()).rejects.toThrow(/looks like the training table without "label"/);
  expect(await fitted.transform(bare, { newRows: true }).toRows()).toHaveLength(1000);
});

test("with a row id, any part of the training table is out of fold, even one row without its label", async () => {
  const rows = unique(300);
  const fitted = await features(schema, { id: "row" }).derive(encode).fit(rows);
  const whole = await columnsOf(fitted.transform(rows));
  expect(isOutOfFold(whole)).toBe(true);
  const { options, heard } = listening();
  const mixed = [rows[9], { row: 999, key: "k9" }, rows[2]];
  expect(await columnsOf(fitted.transform(mixed, options))).toEqual({
    rate: [whole.rate[9], rows[9].label, whole.rate[2]],
  });
  expect(heard()).toMatch(/out of fold for 2 rows/);
  expect(fitted.transformRow({ row: 9, key: "k9" })).toEqual({ rate: whole.rate[9] });
  await expect(
    features(schema, { id: "row" })
      .derive(encode)
      .fit([...rows, { key: "a", label: 1 }]),
  ).rejects.toThrow(/1 row with no "row"/);
});

test("with a row id, a row needs nothing else to find its group's fold; without it, the training table is refused", async () => {
  const rows = unique(300).map((row) => ({ ...row, session: row.row % 40 }));
  const grouped = (c) => ({ rate: targetEncode(c.key, c.label, { smoothing: 0, group: c.session }) });
  const fitted = await features({ ...schema, session: "id" }, { id: "row" })
    .derive(grouped)
    .fit(rows);
  const bare = rows.map(({ row, key }) => ({ row, key }));
  expect(bare.map((row) => fitted.transformRow(row))).toEqual(await fitted.transform(rows).toRows());
  expect((await columnsOf(fitted.transform(bare, { newRows: true }))).rate).toEqual(rows.map(({ label }) => label));
  await expect(fitted.transform(rows.map(({ row: _, ...rest }) => rest)).toRows()).rejects.toThrow(/without "row"/);
});

test("a column that only passes through does not hide the training table", async () => {
  const rows = unique(300);
  const fitted = await features(schema)
    .derive(encode)
    .derive((c) => ({ row: c.row }))
    .fit(rows);
  for (const changed of [rows.with(0, { ...rows[0], row: -1 }), rows.map(({ row: _, ...rest }) => rest)]) {
    expect(isOutOfFold(await columnsOf(fitted.transform(changed)))).toBe(true);
  }
});

test.each([
  (c) => lag(c.rate, { at: c.time }),
  (c) => standardize(c.rate, { by: c.key }),
  (c) => targetEncode(bins(c.rate, [0.5]), c.label),
])("pooling out-of-fold values, which hold the row's own label, is refused (%#)", async (pool) => {
  const plan = features({ ...schema, time: "time" })
    .derive(encode)
    .derive((c) => ({ pooled: pool(c) }));
  await expect(plan.fit(unique(5))).rejects.toThrow(/"pooled".*would leak/);
});

describe("on random labels, a table that overlaps the training table", () => {
  let draws;
  beforeEach(() => {
    draws = seededRandom(11);
  });
  const drawn = (length, keys, label) =>
    Array.from({ length }, () => ({ key: `k${Math.floor(draws() * keys)}`, label: label() }));
  const coin = () => Number(draws() < 0.5);
  const rare = () => Number(draws() < 0.1);
  const stars = () => 1 + Math.floor(5 * draws());
  const plan = features({ key: "id", label: "number" }).derive((c) => ({ rate: targetEncode(c.key, c.label) }));
  const bare = (rows) => rows.map(({ key }) => ({ key }));

  /** The AUC of the encoding against the rows' labels, or undefined if they are refused. */
  async function leakOf(fitted, rows, given = rows) {
    const found = await fitted
      .transform(given)
      .toRows()
      .catch((error) => {
        expect(error.message).toMatch(/would leak/);
      });
    const middle = rows.reduce((sum, { label }) => sum + label, 0) / rows.length;
    return (
      found &&
      auc(
        Float64Array.from(found, ({ rate }) => rate),
        Float32Array.from(rows, ({ label }) => Number(label > middle)),
      )
    );
  }

  test.each([
    [1500, "even", coin],
    [100, "even", coin],
    [1e9, "even", coin],
    [600, "rare", rare],
    [1500, "graded", stars],
    [500, "continuous", () => draws() ** 3],
  ])("is out of fold or refused, and a new one is neither (%i keys, %s labels)", async (keys, _, label) => {
    const rows = drawn(3000, keys, label);
    const fresh = drawn(3000, keys, label);
    const fitted = await plan.fit(rows);
    const overlapping = [
      rows.slice(1),
      rows.slice(0, 1500),
      rows.filter(({ key }) => key.at(-1) < "5"),
      [...rows, ...fresh.slice(0, 500)],
      [...fresh, ...rows],
      [...rows, ...rows],
      [...rows.slice(600), ...fresh.slice(0, 600)],
      rows.toReversed(),
    ];
    // With few positives, chance alone takes an AUC further than this below a half. A leak takes it above.
    const gapOf = (area = 0.5) => (label === rare ? area - 0.5 : Math.abs(area - 0.5));
    for (const table of overlapping)
      for (const given of [table, bare(table)]) expect(gapOf(await leakOf(fitted, table, given))).toBeLessThan(0.03);
    for (const table of [fresh, fresh.slice(0, 1000), fresh.slice(0, 100)])
      for (const given of [table, bare(table)]) expect(await leakOf(fitted, table, given)).toBeDefined();
  });

  test("is refused when it is both filtered and extended", async () => {
    const rows = drawn(3000, 1000, coin);
    expect(await leakOf(await plan.fit(rows), [...rows.slice(1500), ...drawn(1500, 1000, coin)])).toBeUndefined();
  });

  test("is not a grid of known keys, a split within each key, or sampled negatives", async () => {
    const each = (count, label) =>
      Array.from({ length: 400 }, (_, key) =>
        Array.from({ length: count(key) }, (_, row) => ({ key: `k${key}`, label: label(row) })),
      ).flat();
    const uneven = await plan.fit(each((key) => 4 + 4 * (key % 3), coin));
    for (const rows of [each(() => 1, coin), each((key) => 1 + (key % 3), coin)])
      for (const given of [rows, bare(rows)]) expect(await leakOf(uneven, rows, given)).toBeDefined();
    const [week, next] = [0, 1].map(() => each((key) => 7 * (1 + (key % 3)), draws));
    expect(await leakOf(await plan.fit(week), next)).toBeDefined();
    const first = (row) => Number(row % 3 === 0);
    expect(
      await leakOf(
        await plan.fit(each(() => 12, first)),
        each(() => 3, first),
      ),
    ).toBeDefined();
  });
});
