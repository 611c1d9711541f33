// What the ranker's features read that later events move on. Whoever adds those events owns it: a server, or the replay
// that makes training examples.

import { LivePlan } from "../../features/execute/live.ts";
import { configOf } from "../config.ts";
import type { ModelContext } from "../context.ts";
import { Counters } from "./features/counters.ts";

export interface LiveAggregates {
  readonly counters: Counters;
  /** There if the model has a config. */
  readonly plan?: LivePlan;
}

/** From where training left off, or from `earlier` ones, whose counters are copied and may be of fewer items. */
export function startAggregates(model: ModelContext, earlier: Partial<LiveAggregates> = {}): LiveAggregates {
  const { contents, itemIndex, topWeight } = model.dataset;
  const values = earlier.counters?.values ?? (contents.ranker?.counters as Float64Array | undefined);
  const config = configOf(model);
  return {
    counters: new Counters(itemIndex.size, contents.settings.ranking?.halfLives ?? [], topWeight, values),
    plan: earlier.plan ?? (config && new LivePlan(config.state)),
  };
}
