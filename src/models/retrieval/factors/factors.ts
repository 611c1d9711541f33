import { lazy } from "../../../base/lazy.ts";
import type { Run } from "../../../base/run.ts";
import { Matrix } from "../../../compute/matrix.ts";
import { Workspace } from "../../../compute/workspace.ts";
import type { History } from "../../../dataset/histories.ts";
import type { ContentFeatures } from "../../../embed/content-features.ts";
import type { CatalogueScorer } from "../../model.ts";
import type { Accumulator } from "../scores/accumulator.ts";
import type { RetrieverScores, Shortlist } from "../scores/scores.ts";
import { type Blocked, bestOf } from "../scores/top.ts";
import { type Weighting, weighHistory } from "../weighting.ts";
import { buildGraph, openGraph } from "./graph.ts";
import { momentsFinder } from "./moments.ts";
import { byLength, searcher } from "./search.ts";

/** Up to so many items, scoring them all is quicker than searching. */
const MOST_SCORED_WHOLE = 8192;
/** From so many on, all but the longest SCANNED get a graph. */
const LEAST_INDEXED = 400_000;
const SCANNED = 65_536;
/** A shortlist's bar was rounded otherwise than these scores are. */
const BAR_MARGIN = 1.0001;

/** What a model of factors stores of its items. */
export type StoredFactors = { factors: Float32Array } & Partial<Record<"graph", Int32Array>>;

/** The same with a graph, if there are enough items to need one. */
export async function indexed<Stored extends StoredFactors>(
  stored: Stored,
  columns: number,
  run: Run,
): Promise<Stored> {
  if (stored.factors.length / columns < LEAST_INDEXED) return stored;
  const workspace = new Workspace();
  const items = Matrix.from(workspace, stored.factors, columns);
  const graph = await buildGraph(items, byLength(workspace, items).order.subarray(SCANNED), run);
  return graph ? { ...stored, graph } : stored;
}

/** A vector for each item. A model of this kind differs only in how it makes a user's `vector` from their positives. */
export class ItemFactors {
  readonly workspace = new Workspace();
  readonly items: Matrix;
  readonly vector: Float32Array;
  readonly #interactions: [offsets: Int32Array, items: Int32Array, weights: Float32Array];
  readonly #scores: Float32Array;
  readonly #search: () => ReturnType<typeof searcher>;
  readonly #moments = lazy(() => momentsFinder(this.workspace, this.items, this.vector));

  constructor({ factors, graph }: StoredFactors, columns: number) {
    const { workspace } = this;
    this.items = Matrix.from(workspace, factors, columns);
    const { width, rows, groups } = this.items;
    this.vector = workspace.allocate(Float32Array, width);
    this.#interactions = [
      workspace.allocate(Int32Array, 2),
      workspace.allocate(Int32Array, rows),
      workspace.allocate(Float32Array, rows),
    ];
    this.#scores = workspace.allocate(Float32Array, 4 * groups).subarray(0, rows);
    this.#search = lazy(() =>
      searcher(workspace, this.items, this.vector, this.#scores, graph && openGraph(graph, width, rows - SCANNED)),
    );
  }

  /** Clears the vector, and gives the history's positives as a sparse matrix of one row, with their weights times `scale`. */
  start(history: History, weighting: Weighting, scale: number): [Int32Array, Int32Array, Float32Array] {
    const { items, weights } = weighHistory(history, weighting);
    const [offsets, positiveItems, scaled] = this.#interactions;
    offsets[1] = items.length;
    positiveItems.set(items);
    for (let entry = 0; entry < weights.length; entry++) scaled[entry] = weights[entry] * scale;
    this.vector.fill(0);
    return this.#interactions;
  }

  /** For a model whose scores are the dot products, from its function that sets `vector` to a user's. */
  scorer(embed: (history: History, userFeatures?: ContentFeatures) => void): Omit<CatalogueScorer, "similarTo"> {
    return {
      score: (history, into, userFeatures) => {
        embed(history, userFeatures);
        return this.scores(into);
      },
      products: {
        items: this.items,
        vectorOf: (history, userFeatures) => {
          embed(history, userFeatures);
          return this.vector.slice();
        },
        scoresOf: (vector, shortlist) => this.productsWith(vector, shortlist),
      },
    };
  }

  /** The items' dot products with the vector as it is now. */
  scores(into: Accumulator): RetrieverScores {
    return this.items.rows <= MOST_SCORED_WHOLE ? into.set(this.products()) : this.productsWith(this.vector.slice());
  }

  /** The items' dot products with a vector that never changes, each worked out only if it is needed. */
  productsWith(own: Float32Array, shortlist?: Shortlist): RetrieverScores {
    const { workspace, vector, items } = this;
    const withOwn =
      <Args extends unknown[], Result>(work: (...args: Args) => Result) =>
      (...args: Args): Result => {
        vector.set(own);
        return work(...args);
      };
    const known = new Map<number, number>();
    const workOut = withOwn((item: number) => {
      workspace.run("dotRow", 1, 1, item, items.data, items.width, vector, this.#scores);
      known.set(item, this.#scores[item]);
      return this.#scores[item];
    });
    /** Undefined if an item that is not on the shortlist could be among them. */
    const bestIn = ({ items: listed, bar }: Shortlist, n: number, blocked: Blocked, ties: Float32Array) => {
      const open = new Set(listed.filter((item) => !blocked.has(item) && workOut(item) > 0));
      const best = bestOf([...open], n, this.#scores, ties);
      return bar === 0 || this.#scores[best[n - 1]] > BAR_MARGIN * bar ? best : undefined;
    };
    return {
      of: (item) => known.get(item) ?? workOut(item),
      best: withOwn((...asked) => (shortlist && bestIn(shortlist, ...asked)) ?? this.#search()(...asked)),
      all: withOwn(() => this.products()),
      moments: withOwn(() => this.#moments()()),
    };
  }

  /** All of them. */
  products(): Float32Array {
    const { groups, data, width } = this.items;
    this.workspace.run("dotRows", groups, groups, data, width, this.vector, this.#scores);
    return this.#scores;
  }
}

/** Of a vector for each user and item, in the workspace and again outside it, and the positives by user and by item. */
export const factorBytes = (users: number, items: number, interactions: number, factors: number): number =>
  8 * (users + items) * (factors + 8) + 16 * interactions;
