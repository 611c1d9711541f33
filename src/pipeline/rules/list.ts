// From scores to the entries of a list, under the request's rules.

import { listed, quoted } from "../../base/words.ts";
import type { Value } from "../../expr/tree.ts";
import type { Scores } from "../../models/retrieval/scores/scores.ts";
import type { Blocked } from "../../models/retrieval/scores/top.ts";
import { eitherOf } from "../../models/retrieval/scores/top.ts";
import type { Dataset } from "../dataset.ts";
import type { ListRequest } from "../request.ts";
import { arrange } from "./arrange.ts";
import { withFactors } from "./scaled.ts";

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
  /** The columns of the catalogue that were asked for. */
  readonly fields?: Readonly<Record<string, Value>>;
  /** There if slots explore: its chance of being here, given the items above it. */
  readonly probability?: number;
}

interface Scoring {
  /** Undefined if the model has nothing to go on. */
  readonly scores: Scores | undefined;
  readonly fallback: Scores;
  similarity(item: number): Scores | undefined;
}

const NO_FACTORS: ReadonlyMap<number, number> = new Map();

/** A score of exactly 0 is no evidence at all: such an item only fills the list, by its popularity. */
export function applyRules(
  dataset: Dataset,
  { scores: own, fallback, similarity }: Scoring,
  request: ListRequest,
): ListEntry[] {
  const { rules, factors = NO_FACTORS, fields, offset = 0, onNote } = request;
  const blocked: Blocked =
    factors.size === 0 ? request.blocked : eitherOf(request.blocked, { has: (item) => factors.get(item) === 0 });
  const arranged = (scores: Scores) =>
    arrange({ scores: withFactors(scores, factors), popular: dataset.popular, blocked, similarity }, rules, request);
  const removed = onNote ? rules.pins.filter((item) => request.blocked.has(item)) : [];
  if (removed.length > 0)
    onNote?.(
      `Not pinned, as they are seen, hidden or ruled out: ${listed(removed.map((item) => quoted(dataset.named(item).item)))}.`,
    );
  const personal = own && arranged(own);
  const isPersonal = personal?.list.some(({ score }) => score !== 0);
  const { list, skipped } = personal && isPersonal ? personal : arranged(fallback);
  return list.slice(skipped).map(({ item, score, probability }, place) =>
    // Spreading would take a sixth of a batch's time. Seven digits are all that a 32-bit score has.
    Object.assign(
      dataset.named(item),
      { rank: offset + place + 1, score: Number(score.toPrecision(7)), fallback: !isPersonal || score === 0 },
      fields && { fields: dataset.fieldsOf(item, fields) },
      probability && { probability },
    ),
  );
}
