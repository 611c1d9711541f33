// Rows from other tables, put before a table's own so that its histories see them.

import type { Run } from "../base/run.ts";
import { counted } from "../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../engine/engine.ts";
import { fetchRows, ordinal, select, union } from "../engine/query.ts";
import { subtract } from "../expr/arithmetic.ts";
import { less } from "../expr/conditions.ts";
import { column, columnsOf, literal, retyped } from "../expr/tree.ts";
import type { Input } from "./inputs.ts";

/** The given rows have negative ordinals. */
export const isGiven = less(ordinal, 0);

/** A column that is there only if some rows are among the given ones too. Those are read, but add nothing. */
export const REPEATED = "_0repeated";
export const isRepeated = column(REPEATED, "boolean");

export async function withGivenHistory(engine: Engine, input: Input, given: Input, run: Run): Promise<Table> {
  const { name } = engine.dialect;
  const earlier = { ...columnsOf(input.schema), [ORDINAL]: retyped(subtract(ordinal, given.rows), "integer") };
  const common = Object.keys(input.schema).filter(
    (field) => !input.absent.includes(field) && !given.absent.includes(field),
  );
  // Numbering the copies of a row makes two equal rows on one side match only two on the other.
  const numbered = ({ sql }: Table) =>
    `(SELECT *, row_number() OVER (PARTITION BY ${common.map(name)} ORDER BY ${ORDINAL}) AS _0copy FROM ${sql})`;
  const same = ["_0copy", ...common].map((field) => `l.${name(field)} IS NOT DISTINCT FROM r.${name(field)}`);
  const marked = `(SELECT l.*, r._0copy IS NOT NULL AS ${REPEATED} FROM ${numbered(input)} AS l LEFT JOIN ${numbered(given)} AS r ON ${same.join(" AND ")})`;

  const time = name(common.find((field) => input.schema[field] === "time") ?? ORDINAL);
  const query = `SELECT count(*) AS rows, count(DISTINCT ${time}) AS times FROM ${marked} WHERE ${REPEATED}`;
  const [{ rows, times }] = await fetchRows<Record<string, number>>(engine, query);
  // Two periods that were cut apart within one timestamp may well have equal rows there, which are separate events.
  if (times <= 1 && rows < input.rows) return union([select(engine, given, earlier), input]);

  run.onNote(`The given history holds ${counted(rows, "row")} of ${input.label} too. Each counts once.`);
  const own = await engine.store(`SELECT * FROM ${marked} ORDER BY ${ORDINAL}`);
  return union([
    select(engine, given, { ...earlier, [REPEATED]: literal(false, "boolean") }),
    select(engine, { ...input, sql: own }, { ...columnsOf(input.schema), [REPEATED]: isRepeated }),
  ]);
}
