// Why an item is in a list.

import { type Weighting, weighHistory } from "../../models/retrieval/weighting.ts";
import type { Person, World } from "./world.ts";

export interface Reason {
  readonly feature: string;
  /** Null where the item has none. */
  readonly value: number | null;
  /** What it added to the item's log-odds. */
  readonly effect: number;
}

export interface Explanation {
  /** Up to three of the person's own items, the one that counted most first. */
  readonly because: readonly { readonly item: string; readonly title?: string }[];
  /** Up to three, the largest effect first. Empty without a ranker. */
  readonly features: readonly Reason[];
  /** There if a rule put the item where it is, or lifted it. */
  readonly rule?: "pinned" | "boosted";
}

export const MOST_REASONS = 3;
/** Of a long history, only so many of the weightiest likes are looked at. */
const MOST_LIKES = 300;
/** A like that counts for less than this part of the strongest is not named. */
const LEAST_PART = 0.25;

/** For each of the items, the likes whose weight times their likeness to it is greatest. An item that they have had names itself first. */
export function ledBy(
  world: World,
  { history }: Person,
  items: readonly number[],
  alike: (liked: number) => Float32Array | undefined,
): Explanation["because"][] {
  const likes = weighHistory(history, { emphasis: 0, ...(world.contents.settings.options as Partial<Weighting>) });
  // What the model may never list, such as postage, makes no sense as a reason either.
  const denied = new Set(world.indicesOf(world.contents.settings.listRules?.deny ?? []));
  const looked = [...likes.items.keys()]
    .filter((like) => !denied.has(likes.items[like]))
    .sort((a, b) => likes.weights[b] - likes.weights[a])
    .slice(0, MOST_LIKES);
  const pulls = looked.map((like) => {
    const [liked, scores] = [likes.items[like], alike(likes.items[like])];
    return { liked, on: items.map((item) => (item === liked ? 0 : likes.weights[like] * (scores?.[item] ?? 0))) };
  });
  return items.map((item, place) => {
    const least = LEAST_PART * Math.max(0, ...pulls.map(({ on }) => on[place]));
    const others = pulls.filter(({ on }) => on[place] > least).sort((a, b) => b.on[place] - a.on[place]);
    const named = [...(likes.items.includes(item) ? [item] : []), ...others.map(({ liked }) => liked)];
    return named.slice(0, MOST_REASONS).map((liked) => world.named(liked));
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
