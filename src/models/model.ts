import type { z } from "zod";
import type { Arrays } from "../base/arrays.ts";
import type { Restorable } from "../base/restorable.ts";
import type { Run } from "../base/run.ts";
import type { Space } from "../base/space.ts";
import type { Matrix } from "../compute/matrix.ts";
import { rowsIn } from "../compute/sparse.ts";
import type { History } from "../dataset/histories.ts";
import type { Interactions } from "../dataset/interactions.ts";
import type { Vectors } from "../dataset/item-vectors.ts";
import type { Ratings } from "../dataset/ratings.ts";
import { type ContentFeatures, noFeatures } from "../embed/content-features.ts";
import type { Inputs, RankerData } from "./ranking/examples.ts";
import type { Accumulator } from "./retrieval/scores/accumulator.ts";
import type { RetrieverScores, Shortlist } from "./retrieval/scores/scores.ts";

/** A model fits to named arrays and loads from them. It knows nothing of ids, files or filters. */
export interface Model<Options, Data, Fitted extends Arrays, Scorer> {
  /** Whether the user handed it in, or the table that it needs. It then always takes part, unless others are named. */
  readonly isGiven?: boolean;
  /** Checks options, whether typed or from a command line, and fills in the defaults. */
  readonly options: z.ZodType<Options>;
  /** The options that are worth searching on this data, and over what ranges. */
  space(data: Data): Space;
  cost(data: Data, options: Options): Cost;
  fit(data: Data, options: Options, run: Run): Promise<Fitted>;
  load(arrays: Fitted, options: Options): Scorer;
}

/** Rough figures for one fit, from the data's size alone. */
export interface Cost {
  readonly bytes: number;
  /** The option that `bytes` grow with most. */
  readonly option?: string;
  /** About the time that so many multiplications would take in a dense product. It stands in for a clock, which would differ between runs. */
  readonly work: number;
}

/** Scores that are the items' dot products with a user's vector, so that many users can be searched for at once. */
export interface DotProducts {
  readonly items: Matrix;
  vectorOf(history: History, userFeatures?: ContentFeatures): Float32Array;
  /** The same as `score` gives. They look for the best items in the shortlist first. */
  scoresOf(vector: Float32Array, shortlist?: Shortlist): RetrieverScores;
  /** Whether a new item's score comes from this one's, which then matters even where the item itself is barred. */
  isLookalike?(item: number): boolean;
}

export interface CatalogueScorer {
  /** The history may be anyone's: it need not have been in training. `userFeatures` has one row. The scores last until `into` is next used. */
  score(history: History, into: Accumulator, userFeatures?: ContentFeatures): RetrieverScores;
  /** Every item's similarity to the given ones, valid until the next call. Absent if the model has no notion of it. */
  similarTo?(items: readonly number[]): RetrieverScores;
  readonly products?: DotProducts;
}

/** A positive event since training. Its item may be one that training lacked, numbered after those. */
export interface LiveEvent {
  readonly item: number;
  readonly time: number;
  readonly session?: string;
}

/** A retriever that keeps up with the log. */
export interface LiveRetriever {
  /** All that events change in it. */
  readonly counts: Restorable;
  /** `recent` are the last few events of the same user or guest, in order of time. A late event has some after its own time. */
  observe(event: LiveEvent, recent: readonly LiveEvent[]): void;
  /** Of so many items. It sees every event from then on. */
  scorer(itemCount: number): CatalogueScorer;
}

/** The items' content features go on past `itemCount`, for the new items. The users' are for the rows of the positives. */
export interface RetrieverData extends Interactions {
  /** The weights of the events after which an item is not listed for that user. Default: none. */
  readonly seen?: readonly number[];
  readonly features?: { readonly items?: ContentFeatures; readonly users?: ContentFeatures };
  readonly itemIds?: readonly string[];
  /** Those that the user gave. They go on past `itemCount` too. */
  readonly vectors?: Vectors;
}

export const itemFeatures = ({ features, itemCount }: RetrieverData): ContentFeatures =>
  features?.items ?? noFeatures(itemCount);
export const userFeatures = ({ features, offsets }: RetrieverData): ContentFeatures =>
  features?.users ?? noFeatures(offsets.length - 1);

/** Whether a model that works out every item's score can do so within a request. */
export const isScannable = (data: RetrieverData): boolean => rowsIn(itemFeatures(data)) <= 200_000;

export interface Retriever<Options = object, Fitted extends Arrays = Arrays>
  extends Model<Options, RetrieverData, Fitted, CatalogueScorer> {
  load(arrays: Fitted, options: Options, items?: ContentFeatures): CatalogueScorer;
  /** There if it can follow the log. With no event, it scores as `load` does. */
  follow?(arrays: Fitted, options: Options): LiveRetriever;
  /** Adds what only makes its lists faster. That is worth its time for the finished model alone. */
  index?(arrays: Fitted, options: Options, run: Run): Promise<Fitted>;
  /** The role that a log must have for it, or the table. */
  readonly needs?: "time" | "session" | "items" | "vectors";
  /** Whether it is worth trying unasked on this data. Absent if it always is. */
  suits?(data: RetrieverData): boolean;
  /** Whose content features it learns from. It then scores new items too. */
  readonly reads?: readonly ("items" | "users")[];
  /** Whether everyone gets the same scores, which then serve as the fallback too. */
  readonly impersonal?: boolean;
}

/** A user or an item that training lacked is -1. */
export type RatingScorer = (user: number, item: number) => number;
export type Rater<Options = object, Fitted extends Arrays = Arrays> = Model<Options, Ratings, Fitted, RatingScorer>;

export interface RowScorer {
  /** For labels of 0 and 1, log-odds. */
  score(inputs: Inputs): Float32Array;
  /** Each field's share of all that the model gained in training. */
  readonly importances?: readonly number[];
  /** Each field's Shapley value for each row. With the last number, the mean score in training, they sum to its score. */
  contributions?(inputs: Inputs): Float64Array[];
}

/** `iterations` is a limit if there are validation rows. The fitted array says how many were kept. */
export interface Ranker<Options extends { iterations: number } = { iterations: number }, Fitted extends Arrays = Arrays>
  extends Model<Options, RankerData, Fitted, RowScorer> {
  fit(data: RankerData, options: Options, run: Run): Promise<Fitted & { iterations: Int32Array }>;
  readonly family: Family;
  /** Absent if its scores always are. */
  givesLogOdds?(options: Options): boolean;
}

export type Family = "trees" | "networks";
