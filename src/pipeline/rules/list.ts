// From scores to the entries of a list, under the request's rules.

import { listed, quoted } from "../../base/words.ts";
import type { Scores } from "../../models/retrieval/scores/scores.ts";
import type { Dataset } from "../dataset.ts";
import type { ListRequest } from "../request.ts";
import { arrange } from "./arrange.ts";

export interface ListEntry {
  readonly user?: string;
  readonly item: string;
  /** There if the catalogue has one. */
  readonly title?: string;
  /** From 1. */
  readonly rank: number;
  readonly score: number;
  /** True if the model had nothing to go on, and the item is here for its popularity. */
  readonly fallback: boolean;
}

interface Scoring {
  /** Undefined if the model has nothing to go on. */
  readonly scores: Scores | undefined;
  readonly fallback: Scores;
  similarity(item: number): Float32Array | undefined;
}

/** A score of exactly 0 is no evidence at all: such an item only fills the list, by its popularity. */
export function applyRules(
  dataset: Dataset,
  { scores: own, fallback, similarity }: Scoring,
  { rules, blocked, n, onNote }: ListRequest,
): ListEntry[] {
  const arranged = (scores: Scores) => arrange({ scores, popular: dataset.popular, blocked, similarity }, rules, n);
  const removed = onNote ? rules.pins.filter((item) => blocked.has(item)) : [];
  if (removed.length > 0)
    onNote?.(
      `Not pinned, as they are seen, hidden or ruled out: ${listed(removed.map((item) => quoted(dataset.named(item).item)))}.`,
    );
  const list = own ? arranged(own) : [];
  const isPersonal = list.some(({ score }) => score !== 0);
  return (isPersonal ? list : arranged(fallback)).map(({ item, score }, place) =>
    // Spreading would take a sixth of a batch's time. Seven digits are all that a 32-bit score has.
    Object.assign(dataset.named(item), {
      rank: place + 1,
      score: Number(score.toPrecision(7)),
      fallback: !isPersonal || score === 0,
    }),
  );
}
