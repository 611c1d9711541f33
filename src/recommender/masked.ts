// A model without the users who were deleted since its training, or are hidden.

import { nest, unnest } from "../base/arrays.ts";
import { NOBODY } from "../base/ids.ts";
import { Form } from "../data/form.ts";
import type { FoundRoles } from "../data/roles.ts";
import { maskedPlan } from "../features/people.ts";
import type { State } from "../features/state.ts";
import type { Deleted } from "../intake/deleted.ts";
import { unheeded } from "../intake/deleted.ts";
import { namesOf } from "../intake/intake.ts";
import type { Contents } from "./folder.ts";
import { packPlan, unpackPlan } from "./lists/ranking/planned.ts";

/** Their rows lose their ids, and so are never found again. */
export function masked(contents: Contents, deleted: Deleted, hidden: ReadonlySet<string> = new Set()): Contents {
  const isDeleted = unheeded(deleted, contents.settings.intake?.deleted);
  if (!isDeleted && hidden.size === 0) return contents;
  const ofPlan = (plan: State, roles: FoundRoles) =>
    maskedPlan(plan, new Form(roles, plan.settings), isDeleted, hidden).state;
  if (contents.task === "click") return { ...contents, plan: ofPlan(contents.plan, contents.settings.rules.roles) };
  const { roles } = contents.settings;
  const isMasked = (user: string) => namesOf(user, roles).some((name) => hidden.has(name) || isDeleted?.(name));
  const withoutThem = (ids: readonly string[]) => ids.map((id) => (isMasked(id) ? NOBODY : id));
  const histories = { ...contents.histories, users: withoutThem(contents.histories.users) };
  if (contents.task === "rating") return { ...contents, histories };
  const { users, report, ranker } = contents;
  const showcase = report?.showcase && {
    ...report.showcase,
    samples: report.showcase.samples.filter(({ user }) => !isMasked(user)),
  };
  const config = ranker?.["config.described"] && unpackPlan(unnest(ranker, "config"));
  return {
    ...contents,
    histories,
    ...(users && { users: { ...users, ids: withoutThem(users.ids) } }),
    ...(config && { ranker: { ...ranker, ...nest({ config: packPlan(ofPlan(config.state, roles), config.roles) }) } }),
    report: report && { ...report, showcase },
  };
}
