// The simulated shop that `demo --serve` trains on, and its visitors.

import { groupBy } from "../../base/grouping.ts";
import { type ShopEvent, type ShopItem, simulateShop } from "../../dataset/simulate.ts";
import { pictureOf } from "./pictures.ts";
import { nicheOf, type Visitor } from "./visitor.ts";

export interface DemoShop {
  readonly catalogue: ReadonlyMap<string, ShopItem & { readonly image: string }>;
  readonly events: readonly ShopEvent[];
  readonly visitors: readonly Visitor[];
}

const SIZE = { users: 800, items: 480, sessions: 4000, days: 60 };
const TASTES = 2;

/** Its log ends at `until`. A visitor likes the niches that most of their events were in. */
export function demoShop(until: number): DemoShop {
  const shop = simulateShop(SIZE);
  const catalogue = new Map(shop.catalogue.map((item) => [item.item_id, { ...item, image: pictureOf(item) }]));
  const logged = [...shop.events];
  const shift = until - logged.reduce((last, { event_time }) => Math.max(last, event_time), 0);
  const events = logged.map((event) => ({ ...event, event_time: event.event_time + shift }));
  const visitors = [...groupBy(events, ({ user_id }) => user_id)].map(([user, own]) => {
    const niches = [...groupBy(own, ({ item_id }) => nicheOf(catalogue.get(item_id) as ShopItem))];
    niches.sort(([, a], [, b]) => b.length - a.length);
    return { user, tastes: new Set(niches.slice(0, TASTES).map(([niche]) => niche)) };
  });
  return { catalogue, events, visitors };
}
