// A masked user's rows lose their ids, and so are never found again.

import { NOBODY } from "../../base/ids.ts";
import { EventSchema } from "../../dataset/event-schema.ts";
import { namesOf } from "../../dataset/intake/intake.ts";
import type { FoundRoles } from "../../dataset/roles.ts";
import { maskedPlan } from "../../features/masking.ts";
import type { PlanState } from "../../features/state.ts";

export interface Masks {
  readonly isDeleted?: (user: string) => boolean;
  readonly hidden: ReadonlySet<string>;
}

export const isMasked = ({ isDeleted, hidden }: Masks, user: string, roles: FoundRoles): boolean =>
  namesOf(user, roles).some((name) => hidden.has(name) || isDeleted?.(name));

export const maskIds = (masks: Masks, ids: readonly string[], roles: FoundRoles): string[] =>
  ids.map((id) => (isMasked(masks, id, roles) ? NOBODY : id));

export const maskPlan = ({ isDeleted, hidden }: Masks, plan: PlanState, roles: FoundRoles): PlanState =>
  maskedPlan(plan, new EventSchema(roles, plan.settings), isDeleted, hidden).state;
