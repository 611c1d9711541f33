import { type Arrays, nest, unnest } from "../../base/arrays.ts";
import { range } from "../../base/grouping.ts";
import type { Settings } from "../../base/space.ts";
import { rowsIn } from "../../compute/sparse.ts";
import { type History, historyOf } from "../../dataset/histories.ts";
import { positivesOf } from "../../dataset/interactions.ts";
import type { Retriever, RetrieverData } from "../model.ts";
import { Accumulator } from "../retrieval/scores/accumulator.ts";
import { finite, type ModelPlugin, optionsOf, storable } from "./model.ts";

/** One user's positive interactions. Each item is there once, in the order in which they were last had. */
export interface Positives {
  readonly items: Int32Array;
  /** Their strengths. */
  readonly weights: Float32Array;
  /** In milliseconds, or NaN where there is none. */
  readonly times: Float64Array;
}

export interface TrainingPositives {
  /** An item is its place in this list, which differs from one fit to the next. */
  readonly itemIds: readonly string[];
  /** It may be gone through any number of times. */
  readonly users: Iterable<Positives>;
}

/** Each method fills in `scores`, which has a 0 for each item. Higher is better, and 0 is no evidence. */
export interface ItemScorer {
  /** The user need not have been in training. */
  score(user: Positives, scores: Float32Array): void;
  similarTo?(items: readonly number[], scores: Float32Array): void;
}

export type RetrieverPlugin<Options extends Settings = Settings, Fitted extends Arrays = Arrays> = ModelPlugin<
  Options,
  TrainingPositives,
  Fitted,
  ItemScorer
>;

/** It only gives the editor the types. */
export const defineRetriever = <Fitted extends Arrays, Options extends Settings = Record<string, never>>(
  retriever: RetrieverPlugin<Options, Fitted>,
): RetrieverPlugin<Options, Fitted> => retriever;

/** They are copies, so a plugin that changes them harms no other source. */
function inOrder(history: History): Positives {
  const { items, weights, latest } = positivesOf(history);
  const order = range(items.length).sort((a, b) => latest[a] - latest[b]);
  return {
    items: order.map((entry) => items[entry]),
    weights: Float32Array.from(order, (entry) => weights[entry]),
    times: Float64Array.from(order, (entry) => history.time[latest[entry]]),
  };
}

const trainingPositives = (data: RetrieverData): TrainingPositives => ({
  itemIds: data.itemIds?.slice() ?? Array.from(range(data.itemCount), String),
  users: {
    *[Symbol.iterator]() {
      for (let user = 0; user < rowsIn(data); user++) yield inOrder(historyOf(data.events, user));
    },
  },
});

export function asRetriever(name: string, plugin: RetrieverPlugin): Retriever {
  return {
    isGiven: true,
    options: optionsOf(plugin.defaults ?? {}),
    space: () => plugin.space ?? {},
    // Nothing is known of its cost, so it is taken for that of one pass over the data.
    cost: ({ items }) => ({ bytes: 0, work: 500 * items.length }),
    async fit(data, options, run) {
      const own = storable(name, await plugin.fit(trainingPositives(data), options as Settings, run));
      return { itemCount: Int32Array.of(data.itemCount), ...nest({ own }) };
    },
    load(arrays, options) {
      const scorer = plugin.load(unnest(arrays, "own"), { ...plugin.defaults, ...options });
      const scores = new Float32Array(arrays.itemCount[0] as number);
      const similar = new Accumulator();
      return {
        score(history, into) {
          scorer.score(inOrder(history), scores.fill(0));
          return into.set(finite(name, scores));
        },
        ...(scorer.similarTo && {
          similarTo(items) {
            scorer.similarTo?.(items, scores.fill(0));
            return similar.set(finite(name, scores));
          },
        }),
      };
    },
  };
}
