import { Matrix, solve } from "ml-matrix";
import { expect, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { wordsIn } from "../../src/expr/words.ts";
import {
  bagOfWords,
  bm25,
  cosine,
  dot,
  features,
  idEmbeddings,
  idf,
  item2vec,
  pageRank,
  pooled,
  termFrequency,
  tfIdf,
  tokenize,
  word2vec,
} from "../../src/index.ts";
import { expectClose } from "../support/operators.js";
import { outputs, table } from "../support/plans.js";

test("text is cut into the same words in a table and in a row, in any script", async () => {
  const cases = {
    "Red, CERAMIC mug (350ml)!": "red ceramic mug 350ml",
    "Crème bru\u0302le\u0301e İSTANBUL ΟΔΌΣ Ｍｕｇ": "creme brulee istanbul οδοσ mug",
    "红色杯 iPhone手机 杯": "红 红色 色 色杯 杯 iphone 手 手机 机 杯",
    "हिन्दी Чашка 한국어 😀❤️": "हिन्दी чашка 한국어",
    '<p class="a">Tom &amp; Jerry<br/>a<b and c <span class="a-size': "tom jerry a b and c",
    "<style>p { margin: 0 }</style><!-- x --><td nowrap\n>cup": "cup",
    " …": "",
  };
  const expected = Object.values(cases).map((words) => words.split(" ").filter(Boolean));
  expect(Object.keys(cases).map(wordsIn)).toEqual(expected);
  const { words } = await outputs({ text: "text" }, (c) => ({ words: tokenize(c.text) }), { text: Object.keys(cases) });
  expect(words).toEqual(expected);
});

test("counts, TF, IDF, TF-IDF and BM25 follow their formulas, with a repeated text as one document", async () => {
  const found = await outputs(
    { text: "text", query: "text" },
    (c) => ({
      counts: bagOfWords(c.text),
      tf: termFrequency(c.text),
      idf: idf(c.text),
      tfIdf: tfIdf(c.text),
      bm25: dot(bm25(c.text), bagOfWords(c.query, { corpus: c.text })),
    }),
    { text: ["red mug", "red mug", "red pot", "tea"], query: ["a", "a", "a", "a"] },
    { text: ["mug red mug cup", "cup", null], query: ["mug tea", "cup", "mug"] },
  );
  // The vocabulary is red, mug, pot, tea, from 3 documents of 5/3 words.
  const red = 1 + Math.log(4 / 3);
  const mug = 1 + Math.log(2);
  const length = Math.hypot(red, 2 * mug);
  const none = [0, 0, 0, 0];
  expectClose(found, {
    counts: [[1, 2, 0, 0], none, null],
    tf: [[0.25, 0.5, 0, 0], none, null],
    idf: [[mug, red, mug, null], [null], null],
    tfIdf: [[red / length, (2 * mug) / length, 0, 0], none, null],
    bm25: [(Math.log(1 + 2.5 / 1.5) * 2 * 2.2) / (2 + 1.2 * (0.25 + (0.75 * 4) / (5 / 3))), 0, null],
  });
});

test("a cosine is null for zeros, for a missing vector and for unequal lengths", async () => {
  const rows = {
    a: [[3, 4], [0, 0], null, [1, 2, 3]],
    b: [
      [4, 3],
      [1, 1],
      [1, 1],
      [1, 2],
    ],
  };
  const { value } = await outputs({ a: "number[]", b: "number[]" }, (c) => ({ value: cosine(c.a, c.b) }), rows);
  expectClose(value, [0.96, null, null, null]);
});

test("words, items and ids that keep the same company get similar vectors", async () => {
  const random = seededRandom(1);
  const member = (group) => `${"ab"[group % 2]}${Math.floor(random() * 8)}`;
  const rows = Array.from({ length: 1200 }, (_, row) => {
    const session = Math.floor(row / 6);
    return { session, item: member(session), text: [0, 1, 2, 3].map(() => member(row)).join(" ") };
  });
  const fitted = await features({ session: "id", item: "id", text: "text" })
    .derive((c) => ({
      word: word2vec(c.text, { size: 8 }),
      item: item2vec(c.item, { by: c.session, size: 8 }),
      taste: cosine(...idEmbeddings(c.session, c.item, { size: 2 })),
    }))
    .fit(rows);
  const [a0, a1, b0, fresh] = ["a0", "a1", "b0", "c"].map((item) =>
    fitted.transformRow({ session: 0, item, text: item }),
  );
  const product = (x, y) => x.reduce((sum, value, place) => sum + value * y[place], 0);
  for (const name of ["word", "item"]) {
    const alike = (other) => product(a0[name], other[name]) / Math.hypot(...a0[name]) / Math.hypot(...other[name]);
    expect(alike(a1)).toBeGreaterThan(0.8);
    expect(alike(b0)).toBeLessThan(-0.5);
  }
  expect(a0.taste - b0.taste).toBeGreaterThan(0.8);
  expect(fresh).toEqual({ word: null, item: null, taste: null });
});

test("PageRank solves its linear system", async () => {
  // The links are A→A, A→B twice, B→C and B→A. C has none.
  const rows = { session: "1112222", item: "CBAAABA", time: [3, 2, 1, 1, 2, 3, 4] };
  const schema = { session: "id", item: "id", time: "time" };
  const derive = (c) => ({ rank: pageRank(c.item, { by: c.session, at: c.time }) });
  const { rank } = await outputs(schema, derive, rows, { item: "ABCD" });
  const into = new Matrix([
    [1 / 3, 0.5, 1 / 3],
    [2 / 3, 0, 1 / 3],
    [0, 0.5, 1 / 3],
  ]);
  const exact = solve(Matrix.eye(3).sub(into.mul(0.85)), Matrix.columnVector([0.15, 0.15, 0.15])).to1DArray();
  expect(rank).toEqual([...exact.map((value) => expect.closeTo(value, 6)), null]);
});

test("pooling takes the mean over the last items, from a joined table, and never the row's own", async () => {
  const plan = features({ user: "id", item: "id", time: "time" }).join("items", { vector: "number[]" }, { on: "item" });
  const items = table({
    item: "ABC",
    vector: [
      [1, 0],
      [0, 1],
      [4, 4],
    ],
  });
  const rows = table({ user: "uuuuu", item: "ABXCA", time: [1, 2, 3, 4, 5] });
  const taste = (c) => pooled(c.vector, c.item, 2, { by: c.user, at: c.time });
  const fitted = await plan.derive((c) => ({ taste: taste(c) })).fit(rows, { tables: { items } });
  expect((await fitted.transform(rows).toRows()).map((row) => row.taste)).toEqual([
    null,
    [1, 0],
    [0.5, 0.5],
    [0, 1],
    [4, 4],
  ]);
  expect(fitted.transformRow({ user: "u", time: 6 })).toEqual({ taste: [2.5, 2] });
  expect(() =>
    features({ user: "id", item: "id", time: "time", vector: "number[]" }).derive((c) => ({ taste: taste(c) })),
  ).toThrow(/must follow from the item alone/);
});
