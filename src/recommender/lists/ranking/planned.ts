// The features of the user's own config, for a request and a candidate.

import { type Arrays, nest, unnest } from "../../../base/arrays.ts";
import { lazy } from "../../../base/lazy.ts";
import type { Row } from "../../../expr/tree.ts";
import { FittedPlan } from "../../../features/fitted.ts";
import { type PackedState, packState, type State, unpackState } from "../../../features/state.ts";
import type { Asked } from "./candidates.ts";
import type { Signals } from "./signals.ts";

/** The plan's inputs that stand for the request's user and time, and for the candidate. */
export type PlanRoles = { readonly [Role in "user" | "item" | "time"]?: string };

export function packPlan(state: State, roles: PlanRoles): Arrays {
  const { content, arrays } = packState(state);
  return { described: [content, roles], ...nest({ plan: arrays }) };
}

export class Planned {
  readonly plan: FittedPlan;
  readonly roles: PlanRoles;
  readonly inputs: readonly string[];
  /** An index would mean another value after each fit, so only plain numbers are used. */
  readonly #outputs: readonly string[];
  readonly #items: readonly string[];

  constructor(arrays: Arrays, items: readonly string[]) {
    const [content, roles] = arrays.described as [PackedState, PlanRoles];
    this.plan = new FittedPlan(unpackState({ content, arrays: unnest(arrays, "plan") }));
    this.roles = roles;
    this.inputs = Object.keys(content.settings.inputs);
    this.#outputs = this.plan.schema
      .filter(
        ({ kind, cardinality, indicates }) =>
          ["number", "integer", "boolean"].includes(kind) && !cardinality && !indicates,
      )
      .map(({ name }) => name);
    this.#items = items;
  }

  signals({ person, at, context }: Asked, candidates: readonly number[]): Signals {
    const { user = "", item = "", time = "" } = this.roles;
    const rowFor = (id: string) => ({ ...context, [user]: person.user ?? null, [item]: id, [time]: new Date(at) });
    const rows = lazy(
      () => new Map(candidates.map((one) => [one, this.plan.transformRow(rowFor(this.#items[one])) as Row])),
    );
    const signalOf = (name: string) => (one: number) => Number(rows().get(one)?.[name] ?? Number.NaN);
    return Object.fromEntries(this.#outputs.map((name) => [`config: ${name}`, signalOf(name)]));
  }
}
