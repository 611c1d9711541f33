// Rules, as tests of one model's items. An item is tested only when it is in line for a list.

import { RecsmithError } from "../../base/errors.ts";
import { listed, quoted } from "../../base/words.ts";
import type { Scalar } from "../../expr/tree.ts";
import type { Blocked } from "../../models/retrieval/scores/top.ts";
import { allBut, eitherOf } from "../../models/retrieval/scores/top.ts";
import type { Dataset } from "../dataset.ts";
import { attributeOf, matcher } from "./conditions.ts";
import type { ParsedRules } from "./rules.ts";

export interface ResolvedRules {
  /** What may not be listed. Absent if all may. */
  readonly barred?: Blocked;
  /** What each item's score is multiplied by, and the most that this can be. */
  readonly boosts?: { of(item: number): number; readonly most: number };
  readonly pins: readonly number[];
  readonly caps: readonly { readonly most: number; valuesOf(item: number): Scalar[] }[];
  readonly diversity: number;
  readonly novelty: number;
}

export const NO_RULES: ResolvedRules = { pins: [], caps: [], diversity: 0, novelty: 0 };

/** More rules can only take items away. Their pins come first, and their dials replace the earlier ones. */
export function narrowed(dataset: Dataset, earlier: ResolvedRules, rules: ParsedRules): ResolvedRules {
  const { allow, deny, where = [], boost = [], pin = [], atMost = {}, diversity, novelty } = rules;
  const bars: Blocked[] = [
    ...(earlier === NO_RULES ? unlisted(dataset) : []),
    ...(earlier.barred ? [earlier.barred] : []),
    ...(allow ? [allBut(new Set(dataset.indicesOf(allow)))] : []),
    ...(deny ? [new Set(dataset.indicesOf(deny))] : []),
    ...where.map((one) => matcher(dataset, one)).map((matches) => ({ has: (item: number) => !matches(item) })),
  ];
  const boosts = boost.reduce((sofar, { where: which, by }) => {
    const matches = matcher(dataset, which);
    return {
      of: (item) => Math.fround((sofar?.of(item) ?? 1) * (matches(item) ? by : 1)),
      most: Math.fround((sofar?.most ?? 1) * Math.max(by, 1)),
    };
  }, earlier.boosts);
  const caps = Object.entries(atMost).map(([name, most]) => ({ most, valuesOf: attributeOf(dataset, name).valuesOf }));
  return {
    barred: bars.length > 0 ? bars.reduce(eitherOf) : undefined,
    boosts,
    pins: [...new Set([...dataset.indicesOf(pin), ...earlier.pins])],
    caps: [...earlier.caps, ...caps],
    diversity: diversity ?? earlier.diversity,
    novelty: novelty ?? earlier.novelty,
  };
}

/** Spare numbers, which are no item's yet, and the log's items that the catalogue lacks, which may be sold no longer. */
function unlisted({ catalogue, rows, itemIndex, itemCount }: Dataset): Blocked[] {
  const places = catalogue && rows();
  if (places) return [{ has: (item) => item >= itemIndex.size || places[item] < 0 }];
  return itemIndex.size < itemCount ? [{ has: (item) => item >= itemIndex.size }] : [];
}

export const withoutItems = ({ barred }: ResolvedRules, items: ReadonlySet<number>): Blocked =>
  barred ? { has: (item) => items.has(item) || barred.has(item), allBut: barred.allBut } : items;

/** A pin that cannot be kept is a mistake, where an allowed or denied item may just have left the shop. */
export function checkPins(dataset: Dataset, { pin = [] }: ParsedRules): void {
  const unknown = dataset.unknownAmong(pin);
  if (unknown.length > 0) throw new RecsmithError(`The model has no item ${listed(unknown.map(quoted))} to pin.`);
}
