// Simulated visits, through a server's routes: those of past days at once, and then one after another.

import { setImmediate, setTimeout } from "node:timers/promises";
import { DAY, HOUR } from "../../base/durations.ts";
import { RecsmithError } from "../../base/errors.ts";
import { type Random, seededRandom } from "../../base/random.ts";
import type { ShopItem } from "../../dataset/simulate.ts";
import { ListLog } from "../../online/lists/log.ts";
import { newListId, ownerKey } from "../../store/lists/list.ts";
import type { Store } from "../../store/store.ts";
import type { DemoShop } from "./shop.ts";
import { browse, type Visitor } from "./visitor.ts";

type Send = (path: string, request: RequestInit) => Promise<Response>;

interface Page {
  readonly variant: string;
  readonly position: number;
  readonly shelves: readonly { id: string; shelf: string; kind: string; items: readonly { item: string }[] }[];
}

const VISITS_A_DAY = 120;
/** In milliseconds, between live visits. */
const PAUSE = 1500;

export class Traffic {
  readonly #shop: DemoShop;
  readonly #signal: AbortSignal;
  readonly #random: Random = seededRandom(1);

  constructor(shop: DemoShop, signal: AbortSignal) {
    this.#shop = shop;
    this.#signal = signal;
  }

  /** A server logs a list at the present time, so these are asked for as previews, and logged here at theirs. */
  async fillPast(send: Send, store: Store, experiment: string, from: number): Promise<void> {
    const log = new ListLog(store, { attributionWindow: DAY, keepLists: 30 * DAY });
    const { store: storeId } = await store.since(0, 0);
    const now = Date.now();
    for (let day = from; day < now; day += DAY) {
      const events: object[] = [];
      for (const time of this.#arrivals(day, Math.min(day + DAY, now))) {
        const { visitor, page } = await this.#open(send, true);
        const shelves = page.shelves.map((shelf) => ({ ...shelf, id: newListId(time) }));
        const { variant, position } = page;
        const shared = { time, until: time + DAY, owner: ownerKey(storeId, visitor.user), offset: 0 };
        for (const { items, ...shelf } of shelves.filter(({ items }) => items.length > 0))
          log.add({ ...shelf, ...shared, variant, position, experiment, items: items.map(({ item }) => item) });
        events.push(...this.#eventsOf(visitor, shelves).map((event) => ({ ...event, time: time + 1000 })));
      }
      await log.settle();
      await post(send, "/v1/events", { events });
      await setImmediate(undefined, { signal: this.#signal });
    }
    await log.settle();
  }

  /** Until the signal. */
  async run(send: Send): Promise<void> {
    while (!this.#signal.aborted) {
      const { visitor, page } = await this.#open(send, false);
      const events = this.#eventsOf(visitor, page.shelves);
      if (events.length > 0) await post(send, "/v1/events", { events });
      await setTimeout(PAUSE, undefined, { signal: this.#signal }).catch(() => {});
    }
  }

  /** In order. Afternoons and weekends are the busiest. */
  #arrivals(from: number, to: number): number[] {
    const isKept = (time: number) => {
      const byHour = 0.6 + 0.4 * Math.cos((2 * Math.PI * (time - 16 * HOUR)) / DAY);
      return this.#random() < byHour * ([0, 6].includes(new Date(time).getUTCDay()) ? 1 : 0.75);
    };
    const tries = Math.round((2 * VISITS_A_DAY * (to - from)) / DAY);
    const times = Array.from({ length: tries }, () => Math.floor(from + this.#random() * (to - from)));
    return times.filter(isKept).sort((a, b) => a - b);
  }

  /** The home page, or that of any product. */
  async #open(send: Send, preview: boolean): Promise<{ visitor: Visitor; page: Page }> {
    const any = <Choice>(choices: readonly Choice[]) => choices[Math.floor(this.#random() * choices.length)];
    const visitor = any(this.#shop.visitors);
    const asked =
      this.#random() < 0.65
        ? { shelves: ["for-you", "trending"] }
        : { shelves: ["similar", "together"], item: any(this.#shop.events).item_id };
    return { visitor, page: (await post(send, "/v1/page", { ...asked, user: visitor.user, n: 6, preview })) as Page };
  }

  #eventsOf(visitor: Visitor, shelves: Page["shelves"]): object[] {
    return shelves.flatMap(({ id, items }) => {
      const shown = items.map(({ item }) => this.#shop.catalogue.get(item) as ShopItem).filter(Boolean);
      const actions = browse(visitor, shown, this.#random);
      return actions.map((action) => ({ ...action, user: visitor.user, recommendation: id }));
    });
  }
}

async function post(send: Send, path: string, body: object): Promise<unknown> {
  const headers = { "Content-Type": "application/json" };
  const reply = await send(path, { method: "POST", headers, body: JSON.stringify(body) });
  const answer = await reply.json();
  if (!reply.ok) throw new RecsmithError(`A simulated visitor's request failed. ${answer.error}`);
  return answer;
}
