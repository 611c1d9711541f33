// Plans and tables that could give a wrong number without a word.

import { describe, expect, test } from "vitest";
import {
  bagOfWords,
  bm25,
  cosine,
  count,
  dot,
  features,
  item2vec,
  loadFeatures,
  log1p,
  pageRank,
  sum,
  tfIdf,
  word2vec,
} from "../../src/index.ts";
import { useFolder } from "../support/harness.js";
import { columnsOf, outputs, table } from "../support/plans.js";

const { fresh } = useFolder();

test.each([(c) => (c.x > 2 ? c.x : c.y), (c) => log1p(c.x) * 2, (c) => `${c.x}`, (c) => Math.max(c.x, c.y)])(
  "JavaScript's own operators cannot take an expression (%#)",
  (make) =>
    expect(() => features({ x: "number", y: "number" }).derive((c) => ({ made: make(c) }))).toThrow(
      /when\(test, yes, no\)/,
    ),
);

describe("vectors", () => {
  const schema = { query: "text", title: "text" };

  test.each([
    (c) => cosine(tfIdf(c.query), tfIdf(c.title)),
    (c) => cosine(word2vec(c.query), word2vec(c.title)),
    (c) => dot(bagOfWords(c.query, { corpus: c.title, maxSize: 1 }), bm25(c.title)),
    (c) => dot(word2vec(c.title), item2vec(c.title, { by: c.query })),
  ])("that were learnt apart cannot be compared (%#)", (make) =>
    expect(() => features(schema).derive((c) => ({ made: make(c) }))).toThrow(/same corpus/),
  );

  test("of one corpus can", async () => {
    const derive = (c) => ({ alike: cosine(tfIdf(c.query, { corpus: c.title }), tfIdf(c.title)) });
    expect((await outputs(schema, derive, { query: ["green"], title: ["green mug"] })).alike[0]).toBeCloseTo(
      Math.SQRT1_2,
    );
  });
});

test("PageRank counts a link from an item to itself", async () => {
  // a = 0.15 + 0.85 (a / 2 + b), and b = 0.15 + 0.85 a / 2.
  const { rank } = await outputs(
    { item: "id", visit: "id" },
    (c) => ({ rank: pageRank(c.item, { by: c.visit }) }),
    { item: "aaba", visit: "1111" },
    { item: "ab" },
  );
  expect(rank).toEqual([expect.closeTo(74 / 57, 6), expect.closeTo(40 / 57, 6)]);
});

describe("a joined table's version", () => {
  const january = (day) => day && `2024-01-${`${day}`.padStart(2, "0")}`;
  async function pricesOn(days, versions) {
    const prices = versions.map(({ price, ...times }) => ({
      item: "A",
      price,
      ...Object.fromEntries(Object.entries(times).map(([name, day]) => [name, january(day)])),
    }));
    const rows = days.map((day) => ({ item: "A", time: `${january(day)} 12:00` }));
    const fitted = await features({ item: "id", time: "time" })
      .join("prices", { price: "number" }, { on: "item" })
      .derive((c) => ({ price: c.price }))
      .fit(rows, { tables: { prices } });
    const { price } = await columnsOf(fitted.transform(rows));
    expect(rows.map((row) => fitted.transformRow(row).price)).toEqual(price);
    return price;
  }

  test("counts from when it was known, and a late correction of an old one does not outrank a newer", async () => {
    const versions = [
      { price: 12, valid_from: 1, known_at: 9 },
      { price: 10, valid_from: 1, known_at: 1 },
      { price: 20, valid_from: 15, known_at: 2 },
      { price: 13, valid_from: 1, known_at: 20 },
    ];
    expect(await pricesOn([5, 10, 16, 25], versions)).toEqual([10, 12, 20, 20]);
  });

  test("ends, and then one that still holds comes back", async () => {
    expect(await pricesOn([5, 12], [{ price: 10, valid_from: 1, valid_to: 10 }])).toEqual([10, null]);
    expect(
      await pricesOn(
        [4, 6, 12],
        [
          { price: 10, valid_from: 1, valid_to: null },
          { price: 8, valid_from: 5, valid_to: 10 },
        ],
      ),
    ).toEqual([10, 8, 10]);
  });

  test("has its last day, where the next starts a day later", async () => {
    expect(
      await pricesOn(
        [10, 20, 21],
        [
          { price: 1, valid_from: 1, valid_to: 10 },
          { price: 2, valid_from: 11, valid_to: 20 },
        ],
      ),
    ).toEqual([1, 2, null]);
  });
});

const plan = features({ key: "id", time: "time", x: "number" }).derive((c) => ({
  n: count({ by: c.key, at: c.time }),
  total: sum(c.x, { by: c.key, at: c.time }),
}));
const rowsAt = (...days) => table({ key: days.map(() => "a"), time: days.map((day) => `2024-01-${day}`), x: days });

test("an observed event counts once, among the rows or in their history, also after a save", async () => {
  const fitted = await plan.fit(rowsAt(10));
  const folder = fresh("plan");
  fitted.observe(rowsAt(11)[0]);
  await fitted.save(folder);
  for (const own of [fitted, await loadFeatures(folder)]) {
    expect((await columnsOf(own.transform(rowsAt(11, 12)))).n).toEqual([1, 2]);
    expect((await columnsOf(own.transform(rowsAt(13), { history: rowsAt(11, 12) }))).total).toEqual([33]);
    // A second event of that time is another, and so is one with another value.
    expect(
      (await columnsOf(own.transform([...rowsAt(11, 11), { ...rowsAt(11)[0], x: 1 }, ...rowsAt(12)]))).total.at(-1),
    ).toBe(33);
  }
});

test("a row from the future gets its features, and does not move a plan's clock", async () => {
  const rows = [...rowsAt(10, 11), { key: "a", time: "2090-01-01", x: 5 }];
  const transformed = fresh("train.jsonl");
  const fitted = await plan.fit(rows, { transformed });
  expect(fitted.transformRow({ key: "a", time: new Date() })).toEqual({ n: 2, total: 21 });
  expect((await columnsOf(fitted.transform(rows))).n).toEqual([0, 1, 2]);
  const copied = await features({ n: "integer" })
    .derive((c) => ({ n: c.n }))
    .fit(transformed);
  expect((await columnsOf(copied.transform(transformed))).n).toEqual([0, 1, 2]);
});
