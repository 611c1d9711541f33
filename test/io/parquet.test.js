// The files that the column executor writes, as DuckDB reads them. The benchmarks read them with Polars and PyArrow, and
// checks/spark with Spark.

import fc from "fast-check";
import { expect, test } from "vitest";
import { mapValues } from "../../src/base/grouping.ts";
import { ORDINAL } from "../../src/engine/engine.ts";
import { batchOf, fetchRows } from "../../src/engine/query.ts";
import { unboxColumn } from "../../src/expr/unboxed.ts";
import { features } from "../../src/index.ts";
import { writeParquet } from "../../src/io/parquet/write.ts";
import { useEngine, useFolder } from "../support/harness.js";

const { engine } = await useEngine();
const { fresh } = useFolder();

async function written(schema, rows, threads = 1) {
  const path = fresh("table.parquet");
  async function* chunks() {
    for (let from = 0; from < rows.length; from += 5000) {
      const { length, columns } = batchOf(rows.slice(from, from + 5000), schema);
      yield { length, columns: mapValues(schema, (kind, name) => unboxColumn(columns[name], kind)) };
    }
  }
  await writeParquet(path, schema, chunks(), threads);
  return `'${path}'`;
}

const text = fc.oneof(fc.constantFrom("", "a", "\uffff", "😀", "x".repeat(300)), fc.string({ unit: "grapheme" }));
const number = fc.oneof(fc.constantFrom(0, 0.1, -1), fc.double({ noNaN: true, noDefaultInfinity: true }));
const integer = fc.oneof(fc.integer({ min: -2, max: 2 }), fc.maxSafeInteger());
const listOf = (values) => fc.array(fc.option(values), { maxLength: 3 });
const VALUES = {
  id: text,
  number,
  integer,
  boolean: fc.boolean(),
  time: fc.integer({ min: -6e13, max: 2.5e14 }),
  "id[]": listOf(text),
  "number[]": listOf(number),
  "integer[]": listOf(integer),
};

test.each(Object.keys(VALUES))("a column of kind %s comes back as it went, and its statistics hide no row", (kind) =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.option(VALUES[kind]), { maxLength: 90, size: "max" }),
      fc.nat(3),
      async (distinct, copies) => {
        const values = Array.from({ length: 1 + copies }, () => distinct).flat();
        const file = await written(
          { value: kind },
          values.map((value) => ({ value })),
        );
        const read = (where) =>
          fetchRows(
            engine,
            `SELECT ${kind === "time" ? "epoch_ms(value)" : "value"} AS value FROM ${file} WHERE ${where}`,
          );
        expect((await read("true")).map(({ value }) => value)).toEqual(values);
        expect(await read("value IS NULL")).toHaveLength(values.filter((value) => value === null).length);
        if (kind.endsWith("[]") || values.every((value) => value === null)) return;
        // An aggregate of an expression reads the rows, and a filter by its result first consults the statistics.
        for (const end of ["min", "max"])
          expect(await read(`value = (SELECT ${end}(coalesce(value, value)) FROM ${file})`)).not.toEqual([]);
      },
    ),
    { numRuns: 15 },
  ),
);

test("row groups that other threads encode are in order, each with its own dictionary and range", async () => {
  const rows = Array.from({ length: 600_000 }, (_, row) => ({ row, part: row % 3 ? `part ${row >> 12}` : null }));
  const file = await written({ row: "integer", part: "id" }, rows, 2);
  const wrong = `SELECT count(*) AS rows, count(*) FILTER (row <> file_row_number OR part IS DISTINCT FROM CASE WHEN row % 3 > 0 THEN 'part ' || (row >> 12) END) AS wrong FROM read_parquet(${file})`;
  expect(await fetchRows(engine, wrong)).toEqual([{ rows: rows.length, wrong: 0 }]);
  const groups = await fetchRows(
    engine,
    `SELECT row_group_num_rows AS rows, stats_min_value::BIGINT AS low, stats_max_value::BIGINT AS high FROM parquet_metadata(${file}) WHERE column_id = 0`,
  );
  expect(groups.map(({ low, high }) => high - low + 1)).toEqual(groups.map((group) => group.rows));
  expect(groups).toHaveLength(3);
});

test("a whole number that a double cannot hold is refused", async () => {
  const path = fresh("large.parquet");
  await engine.write(
    { sql: `(SELECT 9007199254740993::BIGINT AS n, 0 AS ${ORDINAL})`, schema: { n: "integer" } },
    path,
    "parquet",
  );
  const plan = features({ n: "integer" }).derive((c) => ({ n: c.n }));
  await expect(plan.fit(path, { transformed: fresh("n.jsonl") })).rejects.toThrow(/past 2⁵³/);
});
