// A sweep that the engine does by itself.

import type { Window } from "../../../aggregates/aggregation.ts";
import { double, Frame } from "../../../aggregates/functions/frame-sql.ts";
import type { StateSpec } from "../../../aggregates/state.ts";
import { EVER, fetchState, loadState, NUMBERS, schemaOf, sqlAggregateOf } from "../../../aggregates/state-sql.ts";
import { type Engine, ORDINAL, type Table } from "../../../engine/engine.ts";
import { project } from "../../../engine/project.ts";
import { materialize } from "../../../engine/query.ts";
import { column, columnsOf, type Expr, isList, type Schema } from "../../../expr/tree.ts";
import { type HistorySpec, placeOf } from "../../nodes.ts";
import type { SweepInput, SweepOptions, Swept } from "../relation.ts";

const hasTiles = ({ length, step }: Window): boolean => length === undefined || step !== undefined;

/** A query's list, with null for each column that is not given. */
function listOf({ dialect }: Engine, schema: Schema, given: Readonly<Record<string, string | undefined>>): string {
  return Object.entries(schema)
    .map(([name, kind]) => `CAST(${given[name] ?? "NULL"} AS ${dialect.type(kind)}) AS ${name}`)
    .join(", ");
}

/** The state's rows and the table's events, with each aggregation's value. An event that an aggregation has in a tile is not one of its own. */
async function entriesOf(
  engine: Engine,
  rows: Table,
  { spec, start, slot, key }: SweepInput,
  withReaders: boolean,
): Promise<string> {
  const schema: Schema = { ...schemaOf(spec), reader: "integer" };
  const k = `_${slot}${isList(key.kind) ? "element" : "key"}`;
  const values = spec.coded.map((_, place) => [`c${place}`, `_${slot}value${place}`]);
  const { explode } = engine.dialect;
  const from = isList(key.kind) ? `(SELECT *, ${explode(`_${slot}key`, k, "_0position")} FROM ${rows.sql})` : rows.sql;
  const own = (time: string, more: object) =>
    `SELECT ${listOf(engine, schema, { k, t: time, seq: ORDINAL, ...more })} FROM ${from} WHERE ${k} IS NOT NULL AND ${time} IS NOT NULL`;
  const parts = [
    `${own("_0known", Object.fromEntries(values))} AND (${values.map(([, name]) => `${name} IS NOT NULL`).join(" OR ")})`,
  ];
  if (withReaders) parts.push(own("_0at", { reader: ORDINAL }));
  if (start.keys.length > 0) {
    const same = Object.fromEntries(Object.keys(schemaOf(spec)).map((name) => [name, name]));
    parts.push(`SELECT ${listOf(engine, schema, same)} FROM ${(await loadState(engine, spec, start)).sql}`);
  }
  const aggregations = spec.aggregations.map(({ window, column: place }, aggregation) => {
    const untiled = hasTiles(window) ? Math.max(start.state.horizon - window.offset, EVER) : EVER;
    return `CASE WHEN aggregation = ${aggregation} OR (aggregation IS NULL AND t >= ${double(untiled)}) THEN c${place} END AS f${aggregation}`;
  });
  return `(${engine.dialect.gathered(`SELECT *, ${aggregations} FROM (${parts.join(" UNION ALL ")})`, "k")})`;
}

/** The query that gives each reader's results, under these names. */
function readQuery(
  engine: Engine,
  entries: string,
  { spec, readers, key }: SweepInput,
  names: readonly string[],
): string {
  const fieldOf = (expr: Expr) => (expr.param as HistorySpec).field;
  const reads = spec.aggregations.map(({ aggregate, window }, aggregation) => {
    const fields = readers.filter((expr) => placeOf(expr).aggregation === aggregation).map(fieldOf);
    return fields.length > 0
      ? sqlAggregateOf(aggregate).read(new Frame(aggregation, window), [...new Set(fields)])
      : undefined;
  });
  const layers = [0, 1].map((layer) => reads.flatMap((read) => read?.layers[layer] ?? []));
  const from = layers.reduce((sql, added) => `(SELECT ${["*", ...added]} FROM ${sql})`, entries);
  const results = readers.map(
    (expr, place) =>
      `CAST(${reads[placeOf(expr).aggregation]?.field(fieldOf(expr))} AS ${engine.dialect.type(expr.kind)}) AS ${names[place]}`,
  );
  const query = `SELECT reader, ${results} FROM ${from} WHERE reader IS NOT NULL`;
  return isList(key.kind)
    ? `SELECT reader, ${names.map((name) => `avg(${name}) AS ${name}`)} FROM (${query}) GROUP BY reader`
    : query;
}

/** The events that some window still needs singly at the horizon, and the older ones as tiles. */
function stateQuery(engine: Engine, entries: string, spec: StateSpec, horizon: number): string {
  const schema = schemaOf(spec);
  const keptFrom = Math.min(
    ...spec.aggregations.map(({ window }) => horizon - window.offset - (hasTiles(window) ? 0 : (window.length ?? 0))),
  );
  const events = `SELECT ${Object.keys(schema)} FROM ${entries} WHERE aggregation IS NULL AND t >= ${double(Math.max(keptFrom, EVER))}`;
  const tiles = spec.aggregations.flatMap(({ aggregate, window, column: place }, aggregation) => {
    if (!hasTiles(window)) return [];
    const frame = new Frame(aggregation, window);
    const until = Math.max(horizon - window.offset, EVER);
    const [start, first] =
      window.length === undefined
        ? [double(EVER), double(EVER)]
        : [frame.stepped("t"), frame.stepped(double(until - window.length))];
    const rows = `(SELECT k, ${start} AS start, t, seq, ${frame.v} AS v, ${NUMBERS} FROM ${entries}
      WHERE (aggregation = ${aggregation} OR ${frame.v} IS NOT NULL) AND t < ${double(until)} AND ${start} >= ${first})`;
    const { from, seq, v, s } = sqlAggregateOf(aggregate).reduce(rows);
    const given = {
      k: "k",
      t: "start",
      seq,
      aggregation: `${aggregation}`,
      [`c${place}`]: v,
      ...Object.fromEntries(s.map((sql, at) => [NUMBERS[at], sql])),
    };
    return `SELECT ${listOf(engine, schema, given)} FROM ${from}`;
  });
  return `SELECT * FROM (${[events, ...tiles].join(" UNION ALL ")}) ORDER BY k, aggregation NULLS FIRST, t, seq`;
}

/** The result has the `carried` columns too: taking them along is far cheaper than joining them on again. */
export async function sweepInSql(
  engine: Engine,
  table: Table,
  opened: readonly SweepInput[],
  { until, carried }: SweepOptions,
): Promise<Omit<Swept, "relation"> & { table: Table }> {
  const inputs = opened.flatMap(({ slot, key, values }) => [
    [`_${slot}key`, key],
    ...values.map((value, place) => [`_${slot}value${place}`, value]),
  ]);
  const kept = columnsOf(carried ?? {});
  const rows = await materialize(
    engine,
    await project(engine, table, {
      ...kept,
      _0at: opened[0].at,
      _0known: opened[0].known,
      ...Object.fromEntries(inputs),
    }),
  );
  const states = opened.map((own) => async () => {
    const horizon = Math.max(until, own.start.state.horizon);
    const entries = await engine.store(`SELECT * FROM ${await entriesOf(engine, rows, own, false)}`);
    return fetchState(engine, own.spec, stateQuery(engine, entries, own.spec, horizon), horizon);
  });
  if (!carried) return { table, columns: new Map(), states };

  const columns = new Map<Expr, Expr>();
  const joins = [] as string[];
  const list = [ORDINAL, ...Object.keys(carried)].map((name) => `l.${engine.dialect.name(name)}`);
  for (const own of opened) {
    const names = own.readers.map((_, place) => `_${own.slot}result${place}`);
    for (const [place, reader] of own.readers.entries()) columns.set(reader, column(names[place], reader.kind));
    const results = await engine.store(readQuery(engine, await entriesOf(engine, rows, own, true), own, names));
    joins.push(`LEFT JOIN ${results} AS r${own.slot} ON l.${ORDINAL} = r${own.slot}.reader`);
    list.push(...names.map((name) => `r${own.slot}.${name}`));
  }
  const schema = { ...carried, ...Object.fromEntries([...columns.values()].map(({ param, kind }) => [param, kind])) };
  return {
    table: { schema, sql: await engine.store(`SELECT ${list} FROM ${rows.sql} AS l ${joins.join(" ")}`) },
    columns,
    states,
  };
}
