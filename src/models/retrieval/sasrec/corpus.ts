// What the transformer learns from: each user's events in order, and the rows of the table that make up each item.

import { range } from "../../../base/grouping.ts";
import { type Random, shuffle } from "../../../base/random.ts";
import { buildSparse, rowsIn, type Sparse } from "../../../compute/sparse.ts";
import { entriesOf, indicesIn } from "../../../embed/content-features.ts";
import { itemFeatures, type RetrieverData } from "../../model.ts";
import { columnShares, USUAL_WEIGHTING, weighFeatures } from "../content/weights.ts";
import { sequencesOf } from "../sequences.ts";
import { contextRows, gapRow, typeRow, typesOf } from "./contexts.ts";

/** The events `from` up to `to`, each of which is to predict the next. Their user's events start at `first`. */
export interface Window {
  readonly first: number;
  readonly from: number;
  readonly to: number;
}

export interface Corpus {
  /** By event, its item and its two rows of the table. */
  readonly item: Int32Array;
  readonly gaps: Uint8Array;
  readonly typeRows: Uint8Array;
  readonly types: Float32Array;
  /** Each user's events but the last, for those who have several. */
  readonly users: readonly Window[];
  /** By item, with the new ones: its events, and its weights for the table's rows. */
  readonly counts: Float64Array;
  readonly items: Sparse;
  readonly tableRows: number;
  /** By event, 1 if its item is not listed for its user again, and so is left out of their later choices. */
  readonly hides: Uint8Array;
}

export function corpusOf(data: RetrieverData, contentWeight: number): Corpus {
  const { item, time, eventWeight, owner } = sequencesOf(data);
  const types = typesOf(eventWeight);
  const users: Window[] = [];
  for (let first = 0, event = 0; event < item.length; event++) {
    if (owner[event + 1] === owner[event]) continue;
    if (event > first) users.push({ first, from: first, to: event });
    first = event + 1;
  }
  const features = itemFeatures(data);
  const counts = new Float64Array(rowsIn(features));
  for (const own of item) counts[own]++;

  const weighed = weighFeatures(
    features,
    USUAL_WEIGHTING,
    columnShares(features, { offsets: data.offsets, indices: data.items }),
  );
  const { offsets, indices, values } = entriesOf(weighed, (row) => Math.sign(counts[row]));
  const items = buildSparse(counts.length, indices.length, (row, add) => {
    for (let at = offsets[row]; at < offsets[row + 1]; at++) {
      const weight = indices[at] < indicesIn(features) ? contentWeight * values[at] : values[at];
      if (weight !== 0) add(contextRows(types) + indices[at], weight);
    }
  });
  return {
    item,
    gaps: new Uint8Array(item.length).map((_, event) =>
      gapRow(owner[event - 1] === owner[event] ? time[event] - time[event - 1] : Number.NaN),
    ),
    typeRows: new Uint8Array(item.length).map((_, event) => typeRow(types, eventWeight[event])),
    types,
    users,
    counts,
    items,
    tableRows: contextRows(types) + indicesIn(features) + counts.length,
    hides: new Uint8Array(item.length).map((_, event) => Number(data.seen?.includes(eventWeight[event]) ?? false)),
  };
}

/** The users' events in windows of up to `length`, in a random order. A longer history is cut at other places each time. */
export function drawWindows(users: readonly Window[], length: number, random: Random): Window[] {
  const windows = users.flatMap(({ first, from, to }) => {
    const start = to - from > length ? from - Math.floor(random() * length) : from;
    return Array.from({ length: Math.ceil((to - start) / length) }, (_, part) => ({
      first,
      from: Math.max(from, start + part * length),
      to: Math.min(to, start + (part + 1) * length),
    }));
  });
  return Array.from(shuffle(range(windows.length), random), (place) => windows[place]);
}

/** Batches of up to so many tokens. With `splits`, a window is cut in two where that fills a batch. */
export function* inBatches(windows: readonly Window[], tokens: number, splits: boolean): Generator<Window[]> {
  let batch: Window[] = [];
  let room = tokens;
  for (let { first, from, to } of windows) {
    while (to - from > room) {
      if (splits && room > 0) {
        batch.push({ first, from, to: from + room });
        from += room;
      }
      yield batch;
      batch = [];
      room = tokens;
    }
    batch.push({ first, from, to });
    room -= to - from;
  }
  if (batch.length > 0) yield batch;
}
