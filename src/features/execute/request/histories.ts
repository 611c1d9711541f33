// Stored histories, read for all of a request's rows at once.

import { RunningTotals } from "../../../aggregates/totals.ts";
import { Floats, Ints } from "../../../base/floats.ts";
import { rememberingLast } from "../../../base/lazy.ts";
import type { Chunk, ChunkColumn, Coded } from "../../../expr/columns/chunk.ts";
import { decoded, numbersOf } from "../../../expr/columns/chunk.ts";
import type { Reader } from "../../../expr/columns/loops.ts";
import type { Column, Expr } from "../../../expr/tree.ts";
import { isList, valueAt } from "../../../expr/tree.ts";
import { unboxColumn } from "../../../expr/unboxed.ts";
import type { HistorySpec } from "../../nodes.ts";
import { placeOf } from "../../nodes.ts";
import type { LiveHistories } from "../live-histories.ts";
import type { Side } from "./fold.ts";

/** For nodes of one state, which are `forReading`. */
export function historyReader(histories: LiveHistories, nodes: readonly Expr[], side: Side): Reader<Column[]> {
  const [key, at] = nodes[0].args;
  const state = histories.states[placeOf(nodes[0]).slot];
  const readKeys = side.reader(key);
  const readTimes = side.reader(at);
  const room = new Floats();
  const read =
    state instanceof RunningTotals && !isList(key.kind)
      ? totalsReader(state, nodes, side.isNumbered(key))
      : rowByRow(histories, nodes);
  return rememberingLast((chunk: Chunk) => read(readKeys(chunk), numbersOf(readTimes(chunk), room)));
}

type ColumnsReader = (keys: ChunkColumn, times: Float64Array) => Column[];

/** If the keys are numbered, each one's row is looked for only once. */
function totalsReader(totals: RunningTotals, nodes: readonly Expr[], isNumbered: boolean): ColumnsReader {
  const outputs = nodes.map((node) => ({
    aggregation: placeOf(node).aggregation,
    field: (node.param as HistorySpec).field,
    room: new Floats(),
  }));
  const room = { rows: new Ints(), known: new Ints() };
  function rowsOf(keys: ChunkColumn, times: Float64Array): Int32Array {
    const rows = room.rows.first(times.length);
    if (isNumbered) {
      const { codes, entries } = keys as Coded;
      const known = room.known.atLeast(entries.length);
      for (let row = 0; row < rows.length; row++)
        rows[row] = known[codes[row]] ||= totals.rowOf((entries as string[])[codes[row]]);
    } else
      for (const [row, text] of (decoded(keys) as (string | null)[]).entries())
        rows[row] = text === null ? -1 : totals.rowOf(text);
    for (let row = 0; row < rows.length; row++) if (Number.isNaN(times[row])) rows[row] = -1;
    return rows;
  }
  return (keys, times) => {
    const rows = rowsOf(keys, times);
    return outputs.map((output) => totals.readRows(rows, times, output, output.room.first(rows.length)));
  };
}

/** Each row reads them all in turn, and so finds its key once. */
function rowByRow(histories: LiveHistories, nodes: readonly Expr[]): ColumnsReader {
  const readers = nodes.map((node) => histories.reader(node, true));
  return (keys, times) => {
    const rows = (decoded(keys) as (string | null)[]).map((key, row) =>
      readers.map((read) => read(key, valueAt(times, row) as number | null)),
    );
    return nodes.map(({ kind }, place) =>
      unboxColumn(
        rows.map((row) => row[place]),
        kind,
      ),
    );
  };
}
