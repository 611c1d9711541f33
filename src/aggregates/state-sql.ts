// A state as rows, on its way to an engine and back.

import { Dictionary } from "../base/dictionary.ts";
import { Floats } from "../base/floats.ts";
import type { Engine, Table } from "../engine/engine.ts";
import { batchOf, rowsOf } from "../engine/query.ts";
import type { Batch, Row, Schema } from "../expr/tree.ts";
import type { AggregateSpec } from "./aggregation.ts";
import { decay } from "./functions/decay-sql.ts";
import type { Part, SqlAggregate } from "./functions/frame-sql.ts";
import { count, summary } from "./functions/summary-sql.ts";
import { distinct, recent } from "./functions/values-sql.ts";
import { endOf, finishState, type Snapshot, type StateSpec, stateWriter, trimmed, writeTile } from "./state.ts";

export function sqlAggregateOf(spec: AggregateSpec): SqlAggregate {
  if (spec.name === "recent") return recent(spec.k);
  if (spec.name === "decay") return decay(spec.halfLife, spec.dailyCap);
  return { count, summary, distinct }[spec.name];
}

/** The start of a tile that stands for all time, and the `seq` from which a state's rows count, below any table's. */
export const EVER = -4e15;
const FIRST_SEQ = -(2 ** 50);
export const NUMBERS = ["s0", "s1", "s2", "s3", "s4", "s5"];
const BATCH_ROWS = 50_000;

/** An event has no `aggregation`, and a value in each column. A tile's part has one in its aggregation's. */
export const schemaOf = ({ coded }: StateSpec): Schema => ({
  k: "text",
  t: "number",
  seq: "integer",
  aggregation: "integer",
  ...Object.fromEntries(coded.map((isText, column) => [`c${column}`, isText ? "text" : "number"])),
  ...Object.fromEntries(NUMBERS.map((name) => [name, "number"])),
});

export function loadState(engine: Engine, spec: StateSpec, { state, keys, texts }: Snapshot): Promise<Table> {
  const schema = schemaOf(spec);
  const cellOf = (column: number, value = Number.NaN) => [
    `c${column}`,
    spec.coded[column] ? texts[column][value] : value,
  ];
  const spanOf = ({ ends }: typeof state.times, key: number) => [endOf(ends, key - 1), endOf(ends, key)];
  function* batches(): Generator<Batch> {
    const rows: object[] = [];
    let seq = FIRST_SEQ;
    for (const [key, k] of keys.entries()) {
      for (let [event, end] = spanOf(state.times, key); event < end; event++)
        rows.push({
          k,
          t: state.times.data[event],
          seq: seq++,
          ...Object.fromEntries(state.values.map((values, column) => cellOf(column, values[event]))),
        });
      for (const [aggregation, { aggregate, column }] of spec.aggregations.entries()) {
        const { data } = state.tiles[aggregation];
        for (let [at, end] = spanOf(state.tiles[aggregation], key); at < end; at += 2 + data[at + 1])
          for (const { t = Math.max(data[at], EVER), v, s } of sqlAggregateOf(aggregate).parts([
            ...data.subarray(at + 2, at + 2 + data[at + 1]),
          ]))
            rows.push({
              k,
              t,
              seq: seq++,
              aggregation,
              ...Object.fromEntries([cellOf(column, v), ...s.map((number, place) => [NUMBERS[place], number])]),
            });
      }
      if (rows.length >= BATCH_ROWS) yield batchOf(rows.splice(0), schema);
    }
    yield batchOf(rows, schema);
  }
  return engine.load(schema, batches());
}

/** From rows in the order of k, aggregation, t and seq, where a part's `t` is its tile's start. */
export async function fetchState(
  engine: Engine,
  spec: StateSpec,
  query: string,
  horizon: number,
): Promise<Omit<Snapshot, "rowsAtHorizon">> {
  const writer = stateWriter(spec);
  const keys = new Dictionary();
  const texts = spec.coded.map(() => new Dictionary());
  const numberOf = (row: Row, column: number) => {
    const cell = row[`c${column}`];
    return typeof cell === "string" ? texts[column].add(cell) : ((cell as number | null) ?? Number.NaN);
  };
  let tile: { first: Row; parts: Part[] } | undefined;
  function endTile(): void {
    if (!tile) return;
    const aggregation = tile.first.aggregation as number;
    const start = tile.first.t as number;
    const packed = sqlAggregateOf(spec.aggregations[aggregation].aggregate).pack(tile.parts);
    writeTile(writer.tiles[aggregation].data, start === EVER ? Number.NEGATIVE_INFINITY : start, packed);
    tile = undefined;
  }
  function endKey(): void {
    endTile();
    if (keys.texts.length > 0) for (const { ends, data } of [writer.times, ...writer.tiles]) ends.push(data.length);
  }
  for await (const batch of engine.stream(query))
    for (const row of rowsOf(batch)) {
      if (row.k !== keys.texts.at(-1)) {
        endKey();
        keys.add(row.k as string);
      }
      if (row.aggregation !== tile?.first.aggregation || row.t !== tile?.first.t) endTile();
      if (row.aggregation === null) {
        writer.times.data.push(row.t as number);
        for (const [column, values] of writer.values.entries()) values.push(numberOf(row, column));
        continue;
      }
      tile ??= { first: row, parts: [] };
      tile.parts.push({
        v: numberOf(row, spec.aggregations[row.aggregation as number].column),
        s: NUMBERS.map((name) => row[name] as number),
      });
    }
  endKey();
  const tiles = writer.tiles.map((own) => (own.data.length > 0 ? own : { ...own, ends: new Floats() }));
  return {
    state: trimmed(finishState({ ...writer, tiles }, horizon)),
    keys: keys.texts,
    texts: texts.map((own) => own.texts),
  };
}
