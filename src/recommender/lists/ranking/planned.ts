// The features of the user's own config, for a request and a candidate.

import { type Arrays, nest, unnest } from "../../../base/arrays.ts";
import { lazy } from "../../../base/lazy.ts";
import type { Row } from "../../../expr/tree.ts";
import { LivePlan } from "../../../features/live.ts";
import { layoutOf, type PackedState, packState, type State, unpackState } from "../../../features/state.ts";
import type { World } from "../world.ts";
import type { Asked } from "./candidates.ts";
import type { Signals } from "./signals.ts";

/** The plan's inputs that stand for the request's user and time, and for the candidate. */
export type PlanRoles = { readonly [Role in "user" | "item" | "time"]?: string };

export function packPlan(state: State, roles: PlanRoles): Arrays {
  const { content, arrays } = packState(state);
  return { described: [content, roles], ...nest({ plan: arrays }) };
}

export function unpackPlan(arrays: Arrays): { state: State; roles: PlanRoles } {
  const [content, roles] = arrays.described as [PackedState, PlanRoles];
  return { state: unpackState({ content, arrays: unnest(arrays, "plan") }), roles };
}

/** Starts the name of each such feature. */
export const PLANNED = "config: ";

export class Planned {
  readonly state: State;
  readonly plan: LivePlan;
  readonly roles: PlanRoles;
  readonly inputs: readonly string[];
  /** An index would mean another value after each fit, so only plain numbers are used. */
  readonly #outputs: readonly string[];
  readonly #items: readonly string[];

  constructor(world: World, arrays: Arrays) {
    const { state, roles } = world.once("config", () => unpackPlan(arrays));
    this.state = state;
    this.plan = world.revision?.plan ?? new LivePlan(this.state);
    this.roles = roles;
    this.inputs = Object.keys(state.settings.inputs);
    this.#outputs = layoutOf(this.state)
      .map(({ column }) => column)
      .filter(
        ({ kind, cardinality, indicates }) =>
          ["number", "integer", "boolean"].includes(kind) && !cardinality && !indicates,
      )
      .map(({ name }) => name);
    this.#items = world.contents.histories.items;
  }

  inputsOf({ person, date, context }: Asked, candidate: number): Row {
    const { user = "", item = "", time = "" } = this.roles;
    return this.plan.read({
      ...context,
      [user]: person.user ?? null,
      [item]: this.#items[candidate],
      [time]: new Date(date),
    });
  }

  signals(asked: Asked, candidates: readonly number[]): Signals {
    const rows = lazy(() => new Map(candidates.map((one) => [one, this.plan.run(this.inputsOf(asked, one))])));
    const signalOf = (name: string) => (one: number) => Number(rows().get(one)?.[name] ?? Number.NaN);
    return Object.fromEntries(this.#outputs.map((name) => [PLANNED + name, signalOf(name)]));
  }
}
