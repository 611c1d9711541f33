// The folds that have one key and the same times, worked out together for one request.

import { emptyState } from "../../../aggregates/state.ts";
import type { KeyedRows } from "../../../aggregates/sweeper.ts";
import { Sweeper } from "../../../aggregates/sweeper.ts";
import { Dictionary } from "../../../base/dictionary.ts";
import { Floats, Ints } from "../../../base/floats.ts";
import { rememberingLast } from "../../../base/lazy.ts";
import type { Chunk, ChunkColumn } from "../../../expr/columns/chunk.ts";
import { decoded, numbersOf, takeRows } from "../../../expr/columns/chunk.ts";
import type { Reader } from "../../../expr/columns/loops.ts";
import type { Column, Expr } from "../../../expr/tree.ts";
import { isList, isTextual } from "../../../expr/tree.ts";
import type { HistorySpec } from "../../nodes.ts";
import { meansByOwner } from "../list-keys.ts";
import { stateFor } from "../state-uses.ts";
import { foldArgs } from "./folds.ts";
import type { Keyed } from "./keys.ts";
import { FoldKeys } from "./keys.ts";

/** Where a fold gets its columns: from the user's events, or from the rows that read it. */
export interface Side {
  chunkOf(request: RequestChunks): Chunk;
  reader(expr: Expr): Reader;
  /** Whether the node is a column whose codes hold on every side. */
  isNumbered(expr: Expr): boolean;
}

/** A request, as three tables. */
export interface RequestChunks {
  /** One row, with the inputs that all its rows share. */
  readonly shared: Chunk;
  readonly rows: Chunk;
  /** The asking user's, in order of time. */
  readonly events: Chunk;
}

/** Gives the function from a request to each node's column on the side of the `readers`. */
export function compileFolds(
  nodes: readonly Expr[],
  events: Side,
  readers: Side,
): (request: RequestChunks) => readonly Column[] {
  const { at, known, parts } = foldArgs(nodes[0]);
  const { spec, values, placed } = stateFor(
    nodes.map((node) => ({ ...(node.param as HistorySpec), value: foldArgs(node).value })),
  );
  const sweeper = new Sweeper(
    spec,
    nodes.map((node, place) => ({ ...placed[place], field: (node.param as HistorySpec).field })),
  );
  const state = emptyState(spec);
  const coder = new FoldKeys(parts.length);
  const readValues = values.map((value) => events.reader(value));
  const sideOf = (side: Side, time: Expr) => ({
    parts: parts.map((part) => ({
      read: side.reader(part),
      isNumbered: side.isNumbered(part),
      isList: isList(part.kind),
    })),
    readTime: side.reader(time),
    room: { keys: new Ints(), times: new Floats() },
  });
  const own = sideOf(events, known);
  const asking = sideOf(readers, at);
  const isSame = events === readers && at === known;
  const room = {
    values: values.map(() => new Floats()),
    results: new Floats(),
    columns: nodes.map(() => new Floats()),
    means: nodes.map(() => new Floats()),
  };

  function keyed(chunk: Chunk, side: typeof own): Keyed & KeyedRows {
    const { keys, owners } = coder.code(chunk, side.parts, side.room.keys);
    return { keys, owners, times: numbersOf(taken(side.readTime(chunk), owners), side.room.times) };
  }

  return rememberingLast((request: RequestChunks) => {
    const chunk = events.chunkOf(request);
    const target = readers.chunkOf(request);
    // A value may need another fold, so all are worked out before this one's arrays are used.
    const given = readValues.map((read) => read(chunk));
    coder.clear();
    const past = keyed(chunk, own);
    const keyCount = coder.count;
    const rows = isSame ? past : keyed(target, asking);
    // The keys that have no events all have the same, empty history.
    if (!isSame) for (let row = 0; row < rows.keys.length; row++) rows.keys[row] = Math.min(rows.keys[row], keyCount);

    const texts = spec.coded.map((isText) => (isText ? new Dictionary() : undefined));
    const numbers = given.map((column, place) => {
      const cells = taken(column, past.owners);
      return texts[place]
        ? codeTexts(decoded(cells), texts[place], room.values[place])
        : numbersOf(cells, room.values[place]);
    });
    const results = room.results.first(rows.keys.length * nodes.length).fill(Number.NaN);
    sweeper.run({
      keyCount: keyCount + 1,
      state,
      events: { keys: past.keys, times: past.times, values: numbers },
      readers: rows,
      results,
    });

    return nodes.map((node, place) => {
      const column = room.columns[place].first(rows.keys.length);
      for (let row = 0; row < column.length; row++) column[row] = results[row * nodes.length + place];
      if (rows.owners) return meansByOwner(column, rows.owners, room.means[place].first(target.length));
      return isTextual(node.kind)
        ? Array.from(column, (code) => texts[placed[place].column]?.texts[code] ?? null)
        : column;
    });
  });
}

const taken = (column: ChunkColumn, owners?: Int32Array): ChunkColumn => (owners ? takeRows(column, owners) : column);

function codeTexts(values: Column, dictionary: Dictionary, room: Floats): Float64Array {
  const codes = room.first(values.length);
  for (let row = 0; row < codes.length; row++)
    codes[row] = values[row] === null ? Number.NaN : dictionary.add(values[row] as string);
  return codes;
}
