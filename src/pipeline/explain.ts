// Why an item is in a list.

import { z } from "zod";
import type { Scores } from "../models/retrieval/scores/scores.ts";
import { weighHistory, weightingFields } from "../models/retrieval/weighting.ts";
import type { Dataset } from "./dataset.ts";
import type { ListRequest } from "./request.ts";
import type { ListEntry } from "./rules/list.ts";
import type { UserContext } from "./user.ts";

export interface Reason {
  readonly feature: string;
  /** Null where the item has none. */
  readonly value: number | null;
  /** What it added to the item's log-odds. */
  readonly effect: number;
}

export interface Explanation {
  /** Up to three of the user's own items, the one that counted most first. */
  readonly because: readonly { readonly item: string; readonly title?: string }[];
  /** Up to three, the largest effect first. Empty without a ranker. */
  readonly features: readonly Reason[];
  /** There if a rule put the item where it is, or lifted it. */
  readonly rule?: "pinned" | "boosted";
}

export const MOST_REASONS = 3;
/** Of a long history, only so many of the weightiest positives are looked at. */
const MOST_POSITIVES = 300;
/** A positive that counts for less than this part of the strongest is not named. */
const LEAST_PART = 0.25;

/** A plugin may mean something else by these options. */
const weighting = z.object(weightingFields(0)).catch({ emphasis: 0 });

/** For each of the items, the positives whose weight times their similarity to it is greatest. An item that they have had names itself first. */
function ledBy(
  dataset: Dataset,
  { history }: UserContext,
  items: readonly number[],
  similarTo: (positive: number) => Scores | undefined,
): Explanation["because"][] {
  const positives = weighHistory(history, weighting.parse(dataset.contents.settings.options));
  // What the model may never list, such as postage, makes no sense as a reason either.
  const denied = new Set(dataset.indicesOf(dataset.contents.settings.listRules?.deny ?? []));
  const looked = [...positives.items.keys()]
    .filter((entry) => !denied.has(positives.items[entry]))
    .sort((a, b) => positives.weights[b] - positives.weights[a])
    .slice(0, MOST_POSITIVES);
  const pulls = looked.map((entry) => {
    const positive = positives.items[entry];
    const scores = similarTo(positives.items[entry]);
    return {
      positive,
      on: items.map((item) => (item === positive ? 0 : positives.weights[entry] * (scores?.of(item) ?? 0))),
    };
  });
  return items.map((item, place) => {
    const least = LEAST_PART * Math.max(0, ...pulls.map(({ on }) => on[place]));
    const others = pulls.filter(({ on }) => on[place] > least).sort((a, b) => b.on[place] - a.on[place]);
    const named = [...(positives.items.includes(item) ? [item] : []), ...others.map(({ positive }) => positive)];
    return named.slice(0, MOST_REASONS).map((positive) => dataset.named(positive));
  });
}

interface Explainers {
  similarTo(item: number): Scores | undefined;
  /** Undefined without a ranker. */
  reasons(items: readonly number[]): Reason[][] | undefined;
}

export function explained(
  dataset: Dataset,
  list: readonly ListEntry[],
  { userContext, rules }: ListRequest,
  { similarTo, reasons }: Explainers,
): (ListEntry & Explanation)[] {
  const items = dataset.indicesOf(list.map(({ item }) => item));
  const because = ledBy(dataset, userContext, items, similarTo);
  const features = reasons(items);
  return list.map((entry, place) => {
    if (rules.pins.includes(items[place])) return { ...entry, because: [], features: [], rule: "pinned" };
    const own = entry.fallback
      ? { because: [], features: [] }
      : { because: because[place], features: features?.[place] ?? [] };
    return { ...entry, ...own, ...((rules.boosts?.of(items[place]) ?? 1) > 1 && { rule: "boosted" }) };
  });
}

/** An explanation as two lines of text. Nothing for an item that has none. */
export function describeExplanation({
  because,
  features,
  rule,
  fallback,
}: Partial<Explanation> & { fallback: boolean }): {
  because?: string;
  features?: string;
} {
  if (!because || !features) return {};
  const own = because.map(({ item, title }) => (title ? `${title} (${item})` : item));
  const moved = ({ feature, value, effect }: Reason) =>
    `${feature}: ${value ?? "none"} (${effect > 0 ? "+" : ""}${effect})`;
  return {
    because: [...(rule ? [rule] : []), ...(fallback && rule !== "pinned" ? ["popular"] : own)].join("; "),
    features: features.map(moved).join("; "),
  };
}
