// The features of a config's own plan, for a request and its candidates.

import type { Row } from "../../expr/tree.ts";
import { isUnboxed } from "../../expr/unboxed.ts";
import type { LivePlan } from "../../features/execute/live.ts";
import type { PlanState } from "../../features/state.ts";
import { layoutOf } from "../../features/state.ts";
import type { PlanRoles, StoredConfig } from "../config.ts";
import type { ModelContext } from "../context.ts";
import type { ListRequest } from "../request.ts";

/** Starts the label of each such feature. */
export const PLANNED = "config: ";

/** An index would mean another value after each fit, so a ranker gets only plain numbers. */
export const plainNumbers = (state: PlanState): string[] =>
  layoutOf(state)
    .map(({ column }) => column)
    .filter(({ kind, cardinality, indicates }) => isUnboxed(kind) && kind !== "time" && !cardinality && !indicates)
    .map(({ name }) => name);

export class ConfigFeatures {
  readonly labels: readonly string[];
  readonly #plan: LivePlan;
  readonly #roles: PlanRoles;
  readonly #outputs: readonly string[];
  readonly #items: readonly string[];

  constructor({ dataset }: ModelContext, { state, roles }: StoredConfig, plan: LivePlan) {
    this.#plan = plan;
    this.#roles = roles;
    this.#outputs = plainNumbers(state);
    this.#items = dataset.contents.histories.items;
    this.labels = this.#outputs.map((name) => PLANNED + name);
  }

  inputsOf({ userContext, date, context }: ListRequest, candidate: number): Row {
    const { user = "", item = "", time = "" } = this.#roles;
    return this.#plan.read({
      ...context,
      [user]: userContext.user ?? null,
      [item]: this.#items[candidate],
      [time]: new Date(date),
    });
  }

  of(request: ListRequest, candidates: readonly number[]): Float64Array[] {
    const rows = candidates.map((candidate) => this.#plan.run(this.inputsOf(request, candidate)));
    return this.#outputs.map((name) => Float64Array.from(rows, (row) => Number(row[name] ?? Number.NaN)));
  }
}
