// Which events make an item seen, and so keep it out of that user's lists.

import { RecsmithError } from "../../../base/errors.ts";
import { columnOption, option } from "../../../base/option-names.ts";
import type { Run } from "../../../base/run.ts";
import { listed, quoted } from "../../../base/words.ts";
import { knownEventWeight, PURCHASE } from "../../../dataset/event-types.ts";
import { type LabelRules, topWeight } from "../../../dataset/labels.ts";

/** Their weights, since a model keeps no more of an event's type. People buy what they have just viewed, but seldom read what they have just opened. */
export function seenWeights(rules: LabelRules, named: readonly string[] | undefined, run: Run): number[] | undefined {
  const { events } = rules;
  if (!events) {
    if (!named) return undefined;
    throw new RecsmithError(
      `${option("seen")} was given, but no event column was found. Name it with ${columnOption("event")}.`,
    );
  }
  const positives = Object.keys(events).filter((type) => events[type] > 0);
  const unknown = named?.find((type) => !positives.includes(type));
  if (unknown !== undefined)
    throw new RecsmithError(
      `${option("seen")} names ${quoted(unknown)}, which is none of the log's positive types: ${listed(positives.map(quoted))}.`,
    );
  const isShop = positives.some((type) => knownEventWeight(type) === PURCHASE);
  const types = named ?? positives.filter((type) => !isShop || events[type] === topWeight(rules));
  const weights = [...new Set(types.map((type) => events[type]))];
  const alike = positives.find((type) => !types.includes(type) && weights.includes(events[type]));
  if (alike !== undefined)
    throw new RecsmithError(
      `${quoted(alike)} weighs as much as a type in ${option("seen")}, so the model could not tell them apart. Name it too, or give it another weight with ${option("events", { [alike]: "N" })}.`,
    );
  if (positives.length > 1)
    run.onNote(`An item is seen after ${listed(types.map(quoted))}. Change with ${option("seen")}.`);
  return weights.map(Math.fround);
}
