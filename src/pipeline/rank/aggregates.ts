// What the ranker's features read that later events move on. Whoever adds those events owns it: a server, or the replay
// that makes training examples.

import type { LiveHistory } from "../../aggregates/online.ts";
import { OnlineState } from "../../aggregates/online.ts";
import { canBeTotals, RunningTotals } from "../../aggregates/totals.ts";
import { nodesOf } from "../../expr/rewrite.ts";
import { LivePlan } from "../../features/execute/live.ts";
import { stateUses } from "../../features/execute/state-uses.ts";
import { configOf } from "../config.ts";
import type { ModelContext } from "../context.ts";
import { editedTables } from "./config-items.ts";
import { rankerPlanOf } from "./plan.ts";

export interface LiveAggregates {
  /** The histories of the ranker's plan. */
  readonly states: readonly LiveHistory[];
  /** There if the model has a config. */
  readonly plan?: LivePlan;
}

/** From where training left off, but for those that are given. */
export function startAggregates(model: ModelContext, { states, plan }: Partial<LiveAggregates> = {}): LiveAggregates {
  const config = configOf(model);
  const unedited = plan ?? (config && new LivePlan(config.state));
  return {
    states: states ?? openHistories(model),
    plan: unedited?.withTables(editedTables(unedited.state, model)),
  };
}

/** A request comes after every event that it sees. So a history over all time needs no events kept, unless they count later than they come. */
export function openHistories(model: ModelContext): LiveHistory[] {
  if (!model.dataset.contents.ranker) return [];
  const {
    settings: { stateSpecs },
    exprs,
    snapshots,
  } = rankerPlanOf(model).state;
  const states: LiveHistory[] = [];
  for (const { slot, known } of stateUses(nodesOf(exprs), stateSpecs)) {
    const isTotal = canBeTotals(stateSpecs[slot]) && known.op === "column";
    states[slot] = new (isTotal ? RunningTotals : OnlineState)(stateSpecs[slot], snapshots[slot]);
  }
  return states;
}
