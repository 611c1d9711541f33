import { type Arrays, nest, unnest } from "../../base/arrays.ts";
import type { Settings } from "../../base/space.ts";
import type { Ranker } from "../model.ts";
import type { Inputs, RankerData } from "../ranking/examples.ts";
import { finite, type ModelPlugin, optionsOf, storable } from "./model.ts";

/** Its `score` gives each row's log-odds. */
export type RankerPlugin<Options extends Settings = Settings, Fitted extends Arrays = Arrays> = ModelPlugin<
  Options,
  RankerData,
  Fitted,
  { score(inputs: Inputs): ArrayLike<number> }
>;

/** It only gives the editor the types. */
export const defineRanker = <Fitted extends Arrays, Options extends Settings = Record<string, never>>(
  ranker: RankerPlugin<Options, Fitted>,
): RankerPlugin<Options, Fitted> => ranker;

export function asRanker(name: string, plugin: RankerPlugin): Ranker {
  const defaults = { iterations: 1, ...plugin.defaults };
  return {
    isGiven: true,
    // Trees would have to start from given scores.
    family: "networks",
    options: optionsOf(defaults),
    space: () => plugin.space ?? {},
    cost: ({ training }) => ({ bytes: 0, work: 500 * training.length * training.columns.length }),
    async fit(data, options, run) {
      const own = storable(name, await plugin.fit(data, options, run));
      return { iterations: Int32Array.of(Number(own.iterations?.[0] ?? options.iterations)), ...nest({ own }) };
    },
    load(arrays, options) {
      const scorer = plugin.load(unnest(arrays, "own"), { ...defaults, ...options });
      return {
        score(inputs) {
          const scores = Float32Array.from(scorer.score(inputs));
          if (scores.length === inputs.length) return finite(name, scores);
          throw new Error(`${name} gave ${scores.length} scores for ${inputs.length} rows.`);
        },
      };
    },
  };
}
