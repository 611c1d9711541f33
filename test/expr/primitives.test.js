import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { select } from "../../src/engine/query.ts";
import * as arithmetic from "../../src/expr/arithmetic.ts";
import * as conditions from "../../src/expr/conditions.ts";
import { toProgram } from "../../src/expr/program.ts";
import * as text from "../../src/expr/text.ts";
import { columnsOf, literal } from "../../src/expr/tree.ts";
import { readAs } from "../../src/io/cells.ts";
import { useEngine } from "../support/harness.js";

const { engine, tableOf, rowsIn } = await useEngine();
const schema = { x: "number", y: "number", n: "integer", p: "boolean", q: "boolean", s: "text" };
const { x, y, n, p, q, s } = columnsOf(schema);

const number = fc.oneof(
  fc.constantFrom(0, 1, -1, 2.7, -2.5, 0.1, 1e8),
  fc.double({ min: -1e12, max: 1e12, noNaN: true }),
);
const tricky = [
  "",
  " a ",
  "\u00a0a\t",
  "1_000",
  "0x10",
  "1e3",
  "1e999",
  "+.5",
  "inf",
  "a'b\"c\\",
  "😀",
  "a\nb",
  "1\n",
  "a\0b",
];
const moments = [
  "2024-03-31T09:30:15Z",
  "2024-03-31 9:30:15.25Z",
  "2024-03-31T09:30Z",
  "2023-02-29",
  "2024-02-29",
  "2024-13-01",
  "2024-01-01 24:00",
  "2024-01-01T8:05",
  "2024-01-01 23:59:60",
  "1969-12-31 23:59:59.9995",
  "2024-01-01 10:00:00.12 +0530",
];
const iso = fc
  .date({ min: new Date(-2e12), max: new Date(4e12), noInvalidDate: true })
  .map((date) => date.toISOString());
const fields = {
  x: number,
  y: number,
  n: fc.maxSafeNat(),
  p: fc.boolean(),
  q: fc.boolean(),
  s: fc.oneof(fc.constantFrom(...tricky, ...moments), iso, number.map(String), fc.string({ unit: "grapheme" })),
};
const rows = fc.sample(
  fc.record(Object.fromEntries(Object.entries(fields).map(([name, values]) => [name, fc.option(values)]))),
  3000,
);
const table = await tableOf(schema, rows);

function toEvaluator(expr) {
  const program = toProgram({ expr });
  return (row) => program(row).expr;
}
const unsigned = (value) => (value === 0 ? 0 : value);

describe("SQL and JavaScript agree", () => {
  test.each(
    Object.entries({
      add: arithmetic.add(x, n),
      subtract: arithmetic.subtract(x, y),
      multiply: arithmetic.multiply(n, n),
      divide: arithmetic.finite(arithmetic.divide(x, y)),
      floor: arithmetic.floor(x),
      abs: arithmetic.abs(x),
      scramble: arithmetic.scramble(n, 7),
      literal: arithmetic.add(0.1, 0.2),
      textLiteral: text.concat(s, literal("'; --\\\0", "text")),
      equal: conditions.equal(x, y),
      atMost: conditions.atMost(x, y),
      and: conditions.and(p, q),
      or: conditions.or(p, q),
      isNull: conditions.isNull(s),
      when: conditions.when(p, x, y),
      coalesce: conditions.coalesce(s, "none"),
      trim: text.trim(s),
      matches: text.matches(s, /^\d+$/),
      extract: text.extract(s, /(\d\d)/),
      spell: text.concat(text.spell(n), text.spell(p)),
      ...Object.fromEntries(
        ["id", "number", "integer", "time", "boolean"].map((kind) => [`text as ${kind}`, readAs(kind, s).value]),
      ),
      "number as time": readAs("time", x).value,
    }),
  )("on %s", async (_, expr) => {
    const inSql = (await rowsIn(select(engine, table, { value: expr }))).map(({ value }) => unsigned(value));
    expect(rows.map(toEvaluator(expr)).map(unsigned)).toEqual(inSql);
  });
});

test("scrambled ordinals fall evenly into folds, whatever their neighbours did", () => {
  const scrambled = toEvaluator(arithmetic.scramble(n, 0));
  const pairs = new Array(25).fill(0);
  for (let at = 0; at < 100_000; at++) pairs[(scrambled({ n: at }) % 5) * 5 + (scrambled({ n: at + 1 }) % 5)]++;
  const chiSquared = pairs.reduce((sum, count) => sum + (count - 4000) ** 2 / 4000, 0);
  expect(chiSquared).toBeLessThan(60);
});
