// A simulated shop, for the demo, the tests and the benchmarks. Nothing here is real data.

import { normal, type Random, seededRandom, weightedSampler } from "../base/random.ts";

export interface ShopSize {
  readonly users?: number;
  readonly items?: number;
  /** A session has about six events. */
  readonly sessions?: number;
  readonly days?: number;
  readonly seed?: number;
}

export interface ShopItem {
  readonly item_id: string;
  readonly title: string;
  readonly category: string;
  readonly brand: string;
  readonly price: number;
}

export interface ShopEvent {
  /** Unix milliseconds. */
  readonly event_time: number;
  readonly event_type: "view" | "cart" | "purchase";
  readonly user_id: string;
  readonly item_id: string;
  readonly session_id: string;
  readonly price: number;
}

export interface SimulatedShop {
  readonly catalogue: readonly ShopItem[];
  /** Made as they are read, and the same each time. */
  readonly events: Iterable<ShopEvent>;
}

const RANGES = {
  kitchen: ["mug", "teapot", "skillet", "bowl"],
  garden: ["planter", "trowel", "lantern", "bird feeder"],
  outdoors: ["tent", "flask", "backpack", "hammock"],
  office: ["notebook", "pen", "desk lamp", "planner"],
  audio: ["speaker", "headphones", "turntable", "radio"],
  bedroom: ["quilt", "pillow", "throw", "alarm clock"],
  toys: ["puzzle", "kite", "train set", "puppet"],
  sports: ["yoga mat", "racket", "water bottle", "skipping rope"],
};
const DEPARTMENTS = Object.entries(RANGES);
const STYLES = ["Rustic", "Modern", "Vintage", "Bright", "Nordic"];
const COLOURS = ["red", "blue", "green", "white", "black", "yellow", "grey"];
const START = Date.UTC(2025, 0, 1);
const SECONDS_A_DAY = 86_400;
const ITEMS_PER_NICHE = 40;

/**
 * Items belong to niches (a department in a style), and each user has a few favourite niches: those are the tastes.
 * Each item also has a day on which it is in fashion: those are the trends. A visitor is likelier to buy within
 * their taste, and carts are checked out when the session ends.
 */
export function simulateShop({
  users = 2000,
  items = 600,
  sessions = 12_000,
  days = 90,
  seed = 0,
}: ShopSize = {}): SimulatedShop {
  const setup = seededRandom(seed);
  const niches = Math.ceil(items / ITEMS_PER_NICHE);
  const catalogue = Array.from({ length: items }, (_, item) => makeItem(item, item % niches, setup));
  const appeal = catalogue.map(() => Math.exp(1.1 * normal(setup)));
  const peakDay = catalogue.map(() => setup() * days);
  const activity = Array.from({ length: users }, () => Math.exp(0.8 * normal(setup)));
  const tastes = activity.map(() =>
    Array.from({ length: 2 + Math.floor(setup() * 3) }, () => Math.floor(setup() * niches)),
  );
  const shelves = Array.from({ length: niches }, (_, niche) =>
    Array.from({ length: Math.ceil((items - niche) / niches) }, (_, place) => appeal[niche + place * niches]),
  );

  function* events(): Generator<ShopEvent> {
    const random = seededRandom(seed + 1);
    const anyUser = weightedSampler(activity, random);
    const anyItem = weightedSampler(appeal, random);
    const fromShelf = shelves.map((shelf) => weightedSampler(shelf, random));
    const inFashion = (item: number, day: number) => 0.25 + 0.75 * Math.exp(-(((day - peakDay[item]) / 12) ** 2));
    const browse = (niche: number, day: number): number => {
      const item = random() < 0.75 ? fromShelf[niche]() * niches + niche : anyItem();
      return random() < inFashion(item, day) ? item : browse(niche, day);
    };

    for (let session = 0; session < sessions; session++) {
      const user = anyUser();
      const day = ((session + random()) / sessions) * days;
      const niche = random() < 0.85 ? pick(tastes[user], random) : Math.floor(random() * niches);
      let time = START + Math.floor(day * SECONDS_A_DAY) * 1000;
      const event = (event_type: ShopEvent["event_type"], item: number): ShopEvent => {
        const { item_id, price } = catalogue[item];
        return { event_time: time, event_type, user_id: `u${user + 1}`, item_id, session_id: `s${session + 1}`, price };
      };
      const cart = new Set<number>();
      do {
        const item = browse(niche, day);
        yield event("view", item);
        time += 1000 * Math.ceil(5 + random() * 90);
        if (cart.has(item) || random() >= (tastes[user].includes(item % niches) ? 0.18 : 0.04)) continue;
        cart.add(item);
        yield event("cart", item);
        time += 1000 * Math.ceil(2 + random() * 20);
      } while (random() < 0.8);
      for (const item of cart)
        if (random() < 0.85 - Math.min(0.6, catalogue[item].price / 150)) yield event("purchase", item);
    }
  }
  return { catalogue, events: { [Symbol.iterator]: events } };
}

function makeItem(item: number, niche: number, random: Random): ShopItem {
  const [department, products] = DEPARTMENTS[niche % DEPARTMENTS.length];
  const style = STYLES[niche % STYLES.length];
  const product = pick(products, random);
  return {
    item_id: `p${item + 1}`,
    title: `${style} ${pick(COLOURS, random)} ${product}`,
    category: `${department}.${product.replace(" ", "_")}`,
    brand: `brand-${niche + 1}${pick(["a", "b"], random)}`,
    price: Math.round(100 * Math.exp(3.2 + 0.7 * normal(random))) / 100,
  };
}

function pick<Choice>(choices: readonly Choice[], random: Random): Choice {
  return choices[Math.floor(random() * choices.length)];
}
