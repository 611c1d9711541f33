// The nodes that are not primitives. Fitting turns statistics and attributes into literals and lookups, and a sweep
// turns histories into columns. Operators are built from these and from primitives, and from nothing else.

import type { AggregateSpec, Window } from "../aggregates/aggregation.ts";
import type { Limits } from "../embed/terms.ts";
import { type Expr, type Kind, literal, type Numeric, node } from "../expr/tree.ts";
import type { Word2vecOptions } from "../models/embeddings/word2vec.ts";

/** Set once when fitting starts, so that a node can still be told after its arguments have been rewritten. */
interface Numbered {
  readonly id?: number;
}

export type StatisticSpec = Numbered &
  ({ readonly of: "count" | "sum" | "mean" | "min" | "max" } | { readonly of: "quantile"; readonly level: number });

/** The key of a statistic, or of a history, that is over all rows. */
export const EVERY_ROW = literal("", "text");

/** A summary of `value` over the training rows that have this row's key. Null is a key like any other. */
export function statistic<K extends "number" | "integer">(
  spec: StatisticSpec,
  kind: K,
  value: Expr,
  key: Expr = EVERY_ROW,
): Expr<K> {
  return node("statistic", kind, [key, value], spec);
}

export interface VocabularySpec extends Numbered {
  readonly minCount: number;
  readonly maxSize?: number;
  /** `rank` from 1 and `count` are the key's, or null if it is not kept. `size`, `rare` and `nulls` are totals. */
  readonly field: "rank" | "count" | "size" | "rare" | "nulls";
}

/** Looks `key` up among the values of the sources, which may be lists, ordered by falling frequency. */
export function vocabulary(spec: VocabularySpec, key: Expr, sources: readonly Expr[]): Expr<"integer"> {
  return node("vocabulary", "integer", [key, ...sources], spec);
}

/** The normal quantile of the value's mid-rank among the training rows that have this key, which is never null. */
export function normalScore(value: Numeric, key: Expr = EVERY_ROW): Expr<"number"> {
  return node("normalScore", "number", [key, value], {});
}

export interface RegressionSpec extends Numbered {
  /** For each input, whether it is a category's index and not a number. */
  readonly categorical: readonly boolean[];
}

/** What boosted trees, fitted on the training rows that have the value, make of the row's inputs. */
export function regression(spec: RegressionSpec, value: Numeric, inputs: readonly Numeric[]): Expr<"number"> {
  return node("regression", "number", [value, ...inputs], spec);
}

/** What is learnt. `terms` and `words` learn from texts, and the rest from a key, its sequence and a time. */
export type Learner =
  | ({ readonly of: "terms" } & Limits)
  | ({ readonly of: "words" | "items"; readonly minCount: number } & Word2vecOptions)
  | { readonly of: "factors"; readonly size: number }
  | { readonly of: "pageRank"; readonly damping: number };

export interface LearnedSpec extends Numbered {
  readonly learner: Learner;
  /** Which of its results, as learners.ts names them. */
  readonly field: string;
}

/** Looks `key` up in what was learnt from the training rows' `sources`. */
export function learned<K extends Kind>(spec: LearnedSpec, kind: K, key: Expr, sources: readonly Expr[]): Expr<K> {
  return node("learned", kind, [key, ...sources], spec);
}

export const idOf = ({ param }: Expr): number => (param as Required<Numbered>).id;
export const isFitted = ({ op }: Expr): boolean =>
  ["statistic", "vocabulary", "normalScore", "regression", "learned"].includes(op);

export interface HistorySpec {
  readonly aggregate: AggregateSpec;
  readonly window: Window;
  /** Which of the aggregate's results. */
  readonly field: number;
  /** Where its state lives, set when fitting starts. */
  readonly place?: { readonly slot: number; readonly column: number; readonly aggregation: number };
}

export interface HistoryArgs {
  /** Text, or a list of texts. A row with a null key has no history and joins none. */
  readonly key: Expr;
  /** When the row is read. */
  readonly at: Expr<"time">;
  /** When the row enters the history: `at` or later. */
  readonly known: Expr<"time">;
  /** Text or a number. Null adds nothing. */
  readonly value: Expr;
}

export function history<K extends Kind>(spec: HistorySpec, kind: K, { key, at, known, value }: HistoryArgs): Expr<K> {
  return node("history", kind, [key, at, known, value], spec);
}

export const placeOf = ({ param }: Expr): Required<HistorySpec>["place"] => (param as Required<HistorySpec>).place;
export const isHistory = ({ op }: Expr): boolean => op === "history";

export function historyArgs({ args: [key, at, known, value] }: Expr): HistoryArgs {
  return { key, at, known, value } as HistoryArgs;
}

/** A column of a joined table. `at` is the row's time, in case the table has versions. */
export function attribute<K extends Kind>(table: string, name: string, kind: K, key: Expr, at?: Expr): Expr<K> {
  return node("attribute", kind, at ? [key, at] : [key], { table, name });
}

/** True for a row that the plan was fitted on. */
export const isTrainingRow = node("isTrainingRow", "boolean", []);

/** True for every row of the table that the plan was fitted on. Without row ids, `isTrainingRow` becomes this. */
export const isTrainingTable = node("isTrainingTable", "boolean", []);

/** False if the rows are said to be new, whatever their ids. */
export const mayBeTraining = node("mayBeTraining", "boolean", []);

/** A seeded whole number for each training row, or each group of them, from which its fold follows. */
export function draw(group?: Expr): Expr<"integer"> {
  return node("draw", "integer", group ? [group] : []);
}

/** An index with its description: how many there can be, where they start in a shared table, and the vocabulary if any. */
export function category<K extends "integer" | "integer[]">(
  index: Expr<K>,
  size: Numeric,
  offset: Numeric,
  words: readonly Expr[] = [],
): Expr<K> {
  return node("category", index.kind, [index, size, offset, ...words]);
}

/** One output for each index of a category, which says whether the row has it. */
export interface Indicators {
  readonly op: "indicators";
  readonly kind: "indicators";
  readonly args: readonly [Expr];
}

/** What a statistic is grouped by, or what a vocabulary or a learner reads. */
export const groupedBy = ({ op, args }: Expr): readonly Expr[] =>
  op === "statistic" ? args.slice(0, 1) : args.slice(1);
