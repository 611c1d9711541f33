// Which events count as hits: the most valuable type that enough users have.

import type { Run } from "../../../base/run.ts";
import { listed, quoted } from "../../../base/words.ts";
import type { LabelRules } from "../../../dataset/labels.ts";
import type { ListSettings } from "../../../pipeline/model.ts";

export const typesFrom = ({ events = {} }: LabelRules, least: number): string[] =>
  Object.keys(events).filter((type) => events[type] >= least);

/** The least event weight of a hit, or undefined for every positive. `isMeasurable` is asked from the most valuable type down. */
export function chooseTarget(
  rules: LabelRules,
  isMeasurable: (targetWeight: number) => boolean,
  run: Run,
): number | undefined {
  const eventWeights = [...new Set(Object.values(rules.events ?? {}))]
    .filter((eventWeight) => eventWeight > 0)
    .sort((a, b) => b - a);
  if (eventWeights.length < 2) return undefined;
  const targetWeight = eventWeights.slice(0, -1).find(isMeasurable);
  const named = (least: number) => listed(typesFrom(rules, least).map(quoted));
  const described =
    targetWeight === undefined
      ? "Every positive counts as a hit"
      : `Lists aim at ${named(targetWeight)}, and only such events count as hits`;
  run.onNote(
    `${described}${targetWeight === eventWeights[0] ? "" : `: too few of the measured users have ${named(eventWeights[0])} to aim at that alone`}.`,
  );
  return targetWeight;
}

/** The same types of event as before, whatever they weigh now. */
export function targetAsBefore(rules: LabelRules, earlier: ListSettings, run: Run): number | undefined {
  const types = typesFrom(earlier.rules, earlier.targetWeight ?? Number.MIN_VALUE);
  const least = Math.min(...types.map((type) => rules.events?.[type] ?? 0).filter((eventWeight) => eventWeight > 0));
  return chooseTarget(rules, (targetWeight) => targetWeight <= least, run);
}
