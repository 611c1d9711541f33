// Rows from other tables, put before a table's own so that its histories see them.

import { groupBy } from "../../base/grouping.ts";
import type { Run } from "../../base/run.ts";
import { counted } from "../../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../../engine/engine.ts";
import { countWhere, fetchRows, filter, ordinal, select, union } from "../../engine/query.ts";
import { subtract } from "../../expr/arithmetic.ts";
import { and, isNull, less, not, or } from "../../expr/conditions.ts";
import { column, columnsOf, literal, retyped, type Value } from "../../expr/tree.ts";
import { type Input, timeInput } from "../inputs.ts";
import { horizonOf, type PlanState } from "../state.ts";
import type { Relation } from "./relation.ts";

/** The given rows have negative ordinals. */
export const isGiven = less(ordinal, 0);

/** A table straight from its files has none, and is spared the test. */
export const withoutGiven = (relation: Relation): Relation =>
  relation.isAllOwn ? relation : relation.where(not(isGiven));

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

/** Marks the rows that the histories have already, as observed events. A cell that either lacks tells nothing apart. */
export async function withoutObserved(engine: Engine, rows: Table, state: PlanState, run: Run): Promise<Table> {
  const { settings, exprs, observed } = state;
  const time = timeInput(settings.inputs, exprs);
  if (!observed || time === undefined) return rows;
  // Earlier rows start the histories afresh, without what was observed.
  const horizon = horizonOf(state);
  if ((await countWhere(engine, rows, { early: and(not(isGiven), less(column(time, "time"), horizon)) })).early > 0)
    return rows;
  const names = Object.keys(observed);
  const byTime = groupBy(observed[time].keys(), (event) => observed[time][event]);
  const times = await engine.load({ moment: "time" }, [
    { length: byTime.size, columns: { moment: [...byTime.keys()] } },
  ]);
  const wasRepeated = REPEATED in rows.schema ? isRepeated : literal(false, "boolean");
  const { name } = engine.dialect;
  const query = `SELECT ${[ORDINAL, ...names].map(name)} FROM ${filter(engine, rows, not(wasRepeated)).sql} WHERE ${name(time)} IN (SELECT moment FROM ${times.sql}) ORDER BY ${ORDINAL}`;
  const isSame = (a: Value, b: Value) => a === null || b === null || JSON.stringify(a) === JSON.stringify(b);
  const copies = (await fetchRows(engine, query)).filter((row) => {
    const events = byTime.get(row[time]) ?? [];
    const place = events.findIndex((event) => names.every((field) => isSame(row[field], observed[field][event])));
    return place >= 0 && events.splice(place, 1);
  });
  if (copies.length === 0) return rows;
  run.onNote(`${counted(copies.length, "row")} had been observed already. Each counts once.`);
  const marked = await engine.load({ place: "integer" }, [
    { length: copies.length, columns: { place: copies.map((row) => row[ORDINAL]) } },
  ]);
  const joined = {
    ...rows,
    ordered: false,
    sql: `(SELECT l.*, r.place AS _0observed FROM ${rows.sql} AS l LEFT JOIN ${marked.sql} AS r ON l.${ORDINAL} = r.place)`,
  };
  return select(engine, joined, {
    ...columnsOf(rows.schema),
    [REPEATED]: or(wasRepeated, not(isNull(column("_0observed", "integer")))),
  });
}
