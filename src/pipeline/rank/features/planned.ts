// The features of the user's own config, for a request and a candidate.

import { lazy } from "../../../base/lazy.ts";
import type { Row } from "../../../expr/tree.ts";
import type { LivePlan } from "../../../features/execute/live.ts";
import { layoutOf } from "../../../features/state.ts";
import type { PlanRoles, StoredConfig } from "../../config.ts";
import type { Dataset } from "../../dataset.ts";
import type { ListRequest } from "../../request.ts";
import type { Signals } from "./signals.ts";

/** Starts the name of each such feature. */
export const PLANNED = "config: ";

export class Planned {
  readonly plan: LivePlan;
  readonly roles: PlanRoles;

  /** An index would mean another value after each fit, so only plain numbers are used. */
  readonly #outputs: readonly string[];
  readonly #items: readonly string[];

  constructor(dataset: Dataset, { state, roles }: StoredConfig, plan: LivePlan) {
    this.plan = plan;
    this.roles = roles;
    this.#outputs = layoutOf(state)
      .map(({ column }) => column)
      .filter(
        ({ kind, cardinality, indicates }) =>
          ["number", "integer", "boolean"].includes(kind) && !cardinality && !indicates,
      )
      .map(({ name }) => name);
    this.#items = dataset.contents.histories.items;
  }

  inputsOf({ userContext, date, context }: ListRequest, candidate: number): Row {
    const { user = "", item = "", time = "" } = this.roles;
    return this.plan.read({
      ...context,
      [user]: userContext.user ?? null,
      [item]: this.#items[candidate],
      [time]: new Date(date),
    });
  }

  signals(request: ListRequest, candidates: readonly number[]): Signals {
    const rows = lazy(() => new Map(candidates.map((one) => [one, this.plan.run(this.inputsOf(request, one))])));
    const signalOf = (name: string) => (one: number) => Number(rows().get(one)?.[name] ?? Number.NaN);
    return Object.fromEntries(this.#outputs.map((name) => [PLANNED + name, signalOf(name)]));
  }
}
