// A simulated visitor. Clicks follow the position-based model: P(click) = P(looks at that place) × P(wants the item).

import type { Random } from "../../base/random.ts";
import type { ShopItem } from "../../dataset/simulate.ts";

export interface Visitor {
  readonly user: string;
  /** The niches that they like. */
  readonly tastes: ReadonlySet<string>;
}

export interface Action {
  readonly item: string;
  readonly event: "view" | "purchase";
  readonly revenue?: number;
}

const CHANCES = { liked: { click: 0.3, purchase: 0.2 }, other: { click: 0.03, purchase: 0.06 } };

/** A niche of the simulated shop has two brands, such as "brand-7a" and "brand-7b". */
export const nicheOf = ({ brand }: ShopItem): string => brand.slice(0, -1);

/** What they do with a shelf. The first place is always looked at, and the nth with a chance of 1/n. */
export function browse({ tastes }: Visitor, shown: readonly ShopItem[], random: Random): Action[] {
  return shown.flatMap((product, place): Action[] => {
    const { click, purchase } = tastes.has(nicheOf(product)) ? CHANCES.liked : CHANCES.other;
    if (random() >= click / (place + 1)) return [];
    const view = { item: product.item_id, event: "view" } as const;
    return random() < purchase ? [view, { ...view, event: "purchase", revenue: product.price }] : [view];
  });
}
