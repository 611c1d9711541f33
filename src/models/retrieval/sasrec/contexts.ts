// A token is the sum of three vectors: its item's, one for the gap since the event before, and one for its type of event.
// The last two are rows of one small table, the gaps first.

import { someOf } from "../../../base/grouping.ts";
import { countAtMost } from "../../../base/sorted.ts";

/** What an item's vector is multiplied by in a token. Any less, and what all tokens share would drown it at first. */
export const ITEM_SCALE = 8;

/** Unknown, none, up to a second, and then each 3 times as long as the last, up to years. */
export const GAP_ROWS = 21;
export const UNKNOWN_GAP = 0;
const MOST_TYPES = 12;

export function gapRow(gap: number): number {
  if (Number.isNaN(gap)) return UNKNOWN_GAP;
  return gap <= 0 ? 1 : Math.min(GAP_ROWS - 1, 2 + Math.max(0, Math.ceil(Math.log(gap / 1000) / Math.log(3))));
}

/** A model knows a type by its weight. These are the weights from which each row starts, ascending. */
export const typesOf = (eventWeights: Float32Array): Float32Array =>
  Float32Array.from(someOf([...Float32Array.from(new Set(eventWeights)).sort()], MOST_TYPES));

export const typeRow = (types: Float32Array, eventWeight: number): number =>
  GAP_ROWS + Math.max(0, countAtMost(types, eventWeight) - 1);

export const contextRows = (types: Float32Array): number => GAP_ROWS + Math.max(1, types.length);
