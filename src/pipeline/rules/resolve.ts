// Rules, worked out for every item of one model.

import { RecsmithError } from "../../base/errors.ts";
import { listed, quoted } from "../../base/words.ts";
import type { Scalar } from "../../expr/tree.ts";
import type { Blocked } from "../../models/retrieval/scores/top.ts";
import type { Dataset } from "../dataset.ts";
import { attributeOf, matcher } from "./conditions.ts";
import type { ParsedRules } from "./rules.ts";

export interface ResolvedRules {
  /** 1 for each item that may not be listed. Absent if all may. */
  readonly barred?: Uint8Array;
  /** The numbers from here on are no item's yet. Absent if all are. */
  readonly spareFrom?: number;
  /** What each item's score is multiplied by. */
  readonly boosts?: Float32Array;
  readonly pins: readonly number[];
  readonly caps: readonly { readonly most: number; valuesOf(item: number): Scalar[] }[];
  readonly diversity: number;
  readonly novelty: number;
}

export const NO_RULES: ResolvedRules = { pins: [], caps: [], diversity: 0, novelty: 0 };

/** More rules can only take items away. Their pins come first, and their dials replace the earlier ones. */
export function narrowed(dataset: Dataset, earlier: ResolvedRules, rules: ParsedRules): ResolvedRules {
  const { allow, deny, where = [], boost = [], pin = [], atMost = {}, diversity, novelty } = rules;
  const count = dataset.itemCount;
  const [allowed, denied] = [allow, deny].map((ids) => ids && new Set(dataset.indicesOf(ids)));
  const tests = [
    // The log's other items may be sold no longer.
    ...(earlier === NO_RULES && dataset.catalogue ? [(item: number) => dataset.rows()[item] >= 0] : []),
    ...(allowed ? [(item: number) => allowed.has(item)] : []),
    ...(denied ? [(item: number) => !denied.has(item)] : []),
    ...where.map((one) => matcher(dataset, one)),
  ];
  const bar = (_: number, item: number) => earlier.barred?.[item] || Number(!tests.every((test) => test(item)));
  const boosts = boost.reduce((sofar, { where: which, by }) => {
    const matches = matcher(dataset, which);
    return (sofar ?? new Float32Array(count).fill(1)).map((factor, item) => (matches(item) ? factor * by : factor));
  }, earlier.boosts);
  const caps = Object.entries(atMost).map(([name, most]) => ({ most, valuesOf: attributeOf(dataset, name).valuesOf }));
  return {
    barred: tests.length > 0 ? new Uint8Array(count).map(bar) : earlier.barred,
    spareFrom: dataset.itemIndex.size < count ? dataset.itemIndex.size : undefined,
    boosts,
    pins: [...new Set([...dataset.indicesOf(pin), ...earlier.pins])],
    caps: [...earlier.caps, ...caps],
    diversity: diversity ?? earlier.diversity,
    novelty: novelty ?? earlier.novelty,
  };
}

export function withoutItems({ barred, spareFrom }: ResolvedRules, items: ReadonlySet<number>): Blocked {
  if (spareFrom !== undefined) return { has: (item) => item >= spareFrom || barred?.[item] === 1 || items.has(item) };
  return barred ? { has: (item) => barred[item] === 1 || items.has(item) } : items;
}

/** A pin that cannot be kept is a mistake, where an allowed or denied item may just have left the shop. */
export function checkPins(dataset: Dataset, { pin = [] }: ParsedRules): void {
  const unknown = dataset.unknownAmong(pin);
  if (unknown.length > 0) throw new RecsmithError(`The model has no item ${listed(unknown.map(quoted))} to pin.`);
}
