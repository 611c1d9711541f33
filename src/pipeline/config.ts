// The user's own plan, as a top-N model stores it for its ranker.

import { type Arrays, nest, unnest } from "../base/arrays.ts";
import { type PackedState, type PlanState, packState, unpackState } from "../features/state.ts";
import type { ModelContext } from "./context.ts";
import type { ListContents } from "./model.ts";

/** The plan's inputs that stand for the request's user and time, and for the candidate. */
export type PlanRoles = { readonly [Role in "user" | "item" | "time"]?: string };

export function packConfig(state: PlanState, roles: PlanRoles): Arrays {
  const { content, arrays } = packState(state);
  return { described: [content, roles], ...nest({ plan: arrays }) };
}

export interface StoredConfig {
  readonly state: PlanState;
  readonly roles: PlanRoles;
}

export function unpackConfig({ ranker }: ListContents): StoredConfig | undefined {
  if (!ranker?.["config.described"]) return undefined;
  const arrays = unnest(ranker, "config");
  const [content, roles] = arrays.described as [PackedState, PlanRoles];
  return { state: unpackState({ content, arrays: unnest(arrays, "plan") }), roles };
}

export const configOf = ({ once, dataset }: ModelContext): StoredConfig | undefined =>
  once("config", () => unpackConfig(dataset.contents));
