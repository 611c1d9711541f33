// The columns of the ranker's training table.

import { nameGiver } from "../../../io/names.ts";

/** Those that are no features. */
export const CANDIDATE_SCHEMA = {
  part: "text",
  request: "integer",
  user: "id",
  item: "id",
  label: "integer",
  gain: "number",
} as const;

/** The features' columns, from their ids. LightGBM and XGBoost refuse some signs in a name. */
export function featureNames(ids: readonly string[]): string[] {
  const give = nameGiver(Object.keys(CANDIDATE_SCHEMA));
  return ids.map((id) => give(id.replace(/[\s",:[\]{}<]+/g, "_")));
}

/** Both libraries take a whole number as the label, and 2^label − 1 as its gain. So those gains are about in proportion to ours. */
export const gradeOf = (gain: number): number => (gain > 0 ? Math.max(1, Math.round(Math.log2(1 + 15 * gain))) : 0);
