// A sweep that the engine does by itself, for a table that must not pass through this process.

import { type Engine, ORDINAL, type Table } from "../../../engine/engine.ts";
import { project } from "../../../engine/project.ts";
import { materialize } from "../../../engine/query.ts";
import { column, columnsOf, type Expr, type Schema } from "../../../expr/tree.ts";
import type { Window } from "../../../history/fold.ts";
import type { LedgerSpec } from "../../../history/ledger.ts";
import { type HistorySpec, placeOf } from "../../nodes.ts";
import type { Opened, Sweeper } from "../start.ts";
import { double, Frame } from "./frame.ts";
import { EVER, fetchLedger, loadLedger, NUMBERS, schemaOf, sqlAggregateOf } from "./ledger.ts";

const hasTiles = ({ length, step }: Window): boolean => length === undefined || step !== undefined;

/** A query's list, with null for each column that is not given. */
function listOf({ dialect }: Engine, schema: Schema, given: Readonly<Record<string, string | undefined>>): string {
  return Object.entries(schema)
    .map(([name, kind]) => `CAST(${given[name] ?? "NULL"} AS ${dialect.type(kind)}) AS ${name}`)
    .join(", ");
}

/** The ledger's rows and the table's events, with each fold's value. An event that a fold has in a tile is not one of its own. */
async function entriesOf(
  engine: Engine,
  rows: Table,
  { spec, start, ledger }: Opened,
  withReaders: boolean,
): Promise<string> {
  const schema: Schema = { ...schemaOf(spec), reader: "integer" };
  const [k, values] = [`_${ledger}key`, spec.coded.map((_, place) => [`c${place}`, `_${ledger}value${place}`])];
  const own = (time: string, more: object) =>
    `SELECT ${listOf(engine, schema, { k, t: time, seq: ORDINAL, ...more })} FROM ${rows.sql} WHERE ${k} IS NOT NULL AND ${time} IS NOT NULL`;
  const parts = [
    `${own("_0known", Object.fromEntries(values))} AND (${values.map(([, name]) => `${name} IS NOT NULL`).join(" OR ")})`,
  ];
  if (withReaders) parts.push(own("_0at", { reader: ORDINAL }));
  if (start.keys.length > 0) {
    const same = Object.fromEntries(Object.keys(schemaOf(spec)).map((name) => [name, name]));
    parts.push(`SELECT ${listOf(engine, schema, same)} FROM ${(await loadLedger(engine, spec, start)).sql}`);
  }
  const folds = spec.folds.map(({ window, column: place }, fold) => {
    const untiled = hasTiles(window) ? Math.max(start.ledger.horizon - window.offset, EVER) : EVER;
    return `CASE WHEN fold = ${fold} OR (fold IS NULL AND t >= ${double(untiled)}) THEN c${place} END AS f${fold}`;
  });
  return `(${engine.dialect.gathered(`SELECT *, ${folds} FROM (${parts.join(" UNION ALL ")})`, "k")})`;
}

/** The query that gives each reader's results, under these names. */
function readQuery(engine: Engine, entries: string, { spec, readers }: Opened, names: readonly string[]): string {
  const fieldOf = (expr: Expr) => (expr.param as HistorySpec).field;
  const reads = spec.folds.map(({ aggregate, window }, fold) => {
    const fields = readers.filter((expr) => placeOf(expr).fold === fold).map(fieldOf);
    return fields.length > 0
      ? sqlAggregateOf(aggregate).read(new Frame(fold, window), [...new Set(fields)])
      : undefined;
  });
  const layers = [0, 1].map((layer) => reads.flatMap((read) => read?.layers[layer] ?? []));
  const from = layers.reduce((sql, added) => `(SELECT ${["*", ...added]} FROM ${sql})`, entries);
  const results = readers.map(
    (expr, place) =>
      `CAST(${reads[placeOf(expr).fold]?.field(fieldOf(expr))} AS ${engine.dialect.type(expr.kind)}) AS ${names[place]}`,
  );
  return `SELECT reader, ${results} FROM ${from} WHERE reader IS NOT NULL`;
}

/** The events that some window still needs singly at the horizon, and the older ones as tiles. */
function stateQuery(engine: Engine, entries: string, spec: LedgerSpec, horizon: number): string {
  const schema = schemaOf(spec);
  const keptFrom = Math.min(
    ...spec.folds.map(({ window }) => horizon - window.offset - (hasTiles(window) ? 0 : (window.length ?? 0))),
  );
  const events = `SELECT ${Object.keys(schema)} FROM ${entries} WHERE fold IS NULL AND t >= ${double(Math.max(keptFrom, EVER))}`;
  const tiles = spec.folds.flatMap(({ aggregate, window, column: place }, fold) => {
    if (!hasTiles(window)) return [];
    const [frame, until] = [new Frame(fold, window), Math.max(horizon - window.offset, EVER)];
    const [start, first] =
      window.length === undefined
        ? [double(EVER), double(EVER)]
        : [frame.stepped("t"), frame.stepped(double(until - window.length))];
    const rows = `(SELECT k, ${start} AS start, t, seq, ${frame.v} AS v, ${NUMBERS} FROM ${entries}
      WHERE (fold = ${fold} OR ${frame.v} IS NOT NULL) AND t < ${double(until)} AND ${start} >= ${first})`;
    const { from, seq, v, s } = sqlAggregateOf(aggregate).reduce(rows);
    const given = {
      k: "k",
      t: "start",
      seq,
      fold: `${fold}`,
      [`c${place}`]: v,
      ...Object.fromEntries(s.map((sql, at) => [NUMBERS[at], sql])),
    };
    return `SELECT ${listOf(engine, schema, given)} FROM ${from}`;
  });
  return `SELECT * FROM (${[events, ...tiles].join(" UNION ALL ")}) ORDER BY k, fold NULLS FIRST, t, seq`;
}

export const sweepInSql: Sweeper = async ({ engine }, table, opened, until, carried) => {
  const inputs = opened.flatMap(({ ledger, key, values }) => [
    [`_${ledger}key`, key],
    ...values.map((value, place) => [`_${ledger}value${place}`, value]),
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
    const horizon = Math.max(until, own.start.ledger.horizon);
    const entries = await engine.store(`SELECT * FROM ${await entriesOf(engine, rows, own, false)}`);
    return fetchLedger(engine, own.spec, stateQuery(engine, entries, own.spec, horizon), horizon);
  });
  if (!carried) return { table, columns: new Map(), states };

  const [columns, joins, list] = [
    new Map<Expr, Expr>(),
    [] as string[],
    [ORDINAL, ...Object.keys(carried)].map((name) => `l.${engine.dialect.name(name)}`),
  ];
  for (const own of opened) {
    const names = own.readers.map((_, place) => `_${own.ledger}result${place}`);
    for (const [place, reader] of own.readers.entries()) columns.set(reader, column(names[place], reader.kind));
    const results = await engine.store(readQuery(engine, await entriesOf(engine, rows, own, true), own, names));
    joins.push(`LEFT JOIN ${results} AS r${own.ledger} ON l.${ORDINAL} = r${own.ledger}.reader`);
    list.push(...names.map((name) => `r${own.ledger}.${name}`));
  }
  const schema = { ...carried, ...Object.fromEntries([...columns.values()].map(({ param, kind }) => [param, kind])) };
  return {
    table: { schema, sql: await engine.store(`SELECT ${list} FROM ${rows.sql} AS l ${joins.join(" ")}`) },
    columns,
    states,
  };
};
