import { nest } from "../../base/arrays.ts";
import { packConfig, unpackConfig } from "../../pipeline/config.ts";
import { packRankerPlan, unpackRankerPlan } from "../../pipeline/rank/plan.ts";
import { isMasked, type Masks, maskIds, maskPlan } from "../shared/masks.ts";
import type { RecommendContents } from "./report.ts";

export function maskLists(contents: RecommendContents, masks: Masks): RecommendContents {
  const {
    settings: { roles },
    histories,
    users,
    report,
    ranker,
  } = contents;
  const showcase = report?.showcase && {
    ...report.showcase,
    samples: report.showcase.samples.filter(({ user }) => !isMasked(masks, user, roles)),
  };
  const config = unpackConfig(contents);
  // The automatic features hold nothing of any user.
  const own = ranker && contents.settings.ranking?.hasOwnFeatures && unpackRankerPlan(ranker);
  return {
    ...contents,
    histories: { ...histories, users: maskIds(masks, histories.users, roles) },
    ...(users && { users: { ...users, ids: maskIds(masks, users.ids, roles) } }),
    ...(ranker && {
      ranker: {
        ...ranker,
        ...(own && packRankerPlan({ ...own, state: maskPlan(masks, own.state, { ...roles, user: "user" }) })),
        ...(config && nest({ config: packConfig(maskPlan(masks, config.state, roles), config.roles) })),
      },
    }),
    report: report && { ...report, showcase },
  };
}
