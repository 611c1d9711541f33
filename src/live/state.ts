// What a folder and the log up to one position come to. It depends on nothing else, so replicas agree, and a new model
// catches up by replay. A user's own events are not here: each request reads them from the store.

import { setImmediate } from "node:timers/promises";
import { LivePlan } from "../features/live.ts";
import { type EventEntry, isEvent, type Logged, topics } from "../store/entries.ts";
import { type Page, pagesOf, type Store } from "../store/store.ts";
import type { Clock } from "./clock.ts";
import { People } from "./people.ts";
import { LiveRanking } from "./ranking.ts";
import { Seam } from "./seam.ts";
import type { Served } from "./served.ts";

export class LiveState {
  readonly served: Served;
  readonly store: string;
  readonly seam: Seam;
  readonly people: People;
  readonly plan: LivePlan | undefined;
  readonly ranking: LiveRanking | undefined;
  /** The model has every event up to here. */
  start = 0;
  position = 0;
  /** The time of the last event that counted. */
  latest = Number.NEGATIVE_INFINITY;
  /** Why the log must be gone through again, if it must: it has lost entries, or the counts so far are out of date. */
  stale: "entries" | "counts" | undefined;
  /** Changes up to here were taken before any event. */
  #changed = 0;

  constructor(served: Served, store: string, clock?: Clock) {
    this.served = served;
    this.store = store;
    this.seam = new Seam(served.files, served.intake, store);
    this.people = new People(served);
    this.plan = served.feed && new LivePlan(served.feed.state);
    this.ranking = served.ranking && new LiveRanking(served.ranking, this.plan, clock);
  }

  /** Goes through the log, and lets requests be answered meanwhile. `clock` has heard the times of the events already. */
  static async replay(served: Served, store: Store, signal: AbortSignal, clock?: Clock): Promise<LiveState> {
    const state = new LiveState(served, (await store.since(0, 0)).store, clock);
    state.start = state.position = await state.seam.start(store);
    for (const change of await store.about(topics.changes, 0)) state.#take(change);
    state.stale = undefined;
    for await (const page of pagesOf(store, state.start)) {
      state.follow(page);
      await setImmediate(undefined, { signal });
    }
    return state;
  }

  /** Whether the page is of the log that it has followed, and not of one that was emptied or restored from a backup. */
  continuesIn({ store, head }: Page, after: number): boolean {
    return store === this.store && (head >= after || after === this.start);
  }

  /** Gives the entries that were new to it. */
  follow({ entries, until }: Page): Logged[] {
    const fresh = entries.filter(({ position }) => position > this.position);
    for (const entry of fresh) this.#take(entry);
    this.position = Math.max(this.position, until);
    return fresh;
  }

  #take(entry: Logged): void {
    if (isEvent(entry)) {
      if (this.seam.admit(entry)) this.#count(entry);
      return;
    }
    if (entry.position <= this.#changed) return;
    this.#changed = entry.position;
    if (entry.type !== "item") this.people.apply(entry);
    else if (this.ranking?.edit(entry)) this.stale ??= "counts";
    if (entry.type === "deletion" && Number.isFinite(this.latest)) this.stale = "entries";
  }

  #count(event: EventEntry): void {
    this.latest = Math.max(this.latest, event.time);
    if (this.ranking?.count(event)) this.stale ??= "counts";
    const row = this.served.feed?.eventOf(event, this.seam.until, this.people.alias);
    if (row) this.plan?.add(row);
  }
}
