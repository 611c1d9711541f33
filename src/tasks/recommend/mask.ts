import { nest } from "../../base/arrays.ts";
import { packConfig, unpackConfig } from "../../pipeline/config.ts";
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
  return {
    ...contents,
    histories: { ...histories, users: maskIds(masks, histories.users, roles) },
    ...(users && { users: { ...users, ids: maskIds(masks, users.ids, roles) } }),
    ...(config && {
      ranker: { ...ranker, ...nest({ config: packConfig(maskPlan(masks, config.state, roles), config.roles) }) },
    }),
    report: report && { ...report, showcase },
  };
}
