// Which events count as hits: the most valuable type that enough users have.

import type { Run } from "../../base/run.ts";
import { listed, quoted } from "../../base/words.ts";
import type { LabelRules } from "../../data/labels.ts";
import type { ListSettings } from "../../recommender/lists/contents.ts";

export const typesFrom = ({ events = {} }: LabelRules, least: number): string[] =>
  Object.keys(events).filter((type) => events[type] >= least);

/** The least worth of a hit, or undefined for every like. `isMeasurable` is asked from the most valuable type down. */
export function chooseAim(rules: LabelRules, isMeasurable: (aim: number) => boolean, run: Run): number | undefined {
  const worths = [...new Set(Object.values(rules.events ?? {}))].filter((worth) => worth > 0).sort((a, b) => b - a);
  if (worths.length < 2) return undefined;
  const aim = worths.slice(0, -1).find(isMeasurable);
  const named = (least: number) => listed(typesFrom(rules, least).map(quoted));
  const aiming =
    aim === undefined ? "Every like counts as a hit" : `Lists aim at ${named(aim)}, and only such events count as hits`;
  run.onNote(
    `${aiming}${aim === worths[0] ? "" : `: too few of the measured users have ${named(worths[0])} to aim at that alone`}.`,
  );
  return aim;
}

/** The same types of event as before, whatever they weigh now. */
export function aimAsBefore(rules: LabelRules, earlier: ListSettings, run: Run): number | undefined {
  const types = typesFrom(earlier.rules, earlier.aim ?? Number.MIN_VALUE);
  const least = Math.min(...types.map((type) => rules.events?.[type] ?? 0).filter((worth) => worth > 0));
  return chooseAim(rules, (aim) => aim <= least, run);
}
