// What a folder and the log up to one position come to. It depends on nothing else, so replicas agree, and a new model
// catches up by replay. A user's own events are not here: each request reads them from the store.

import { setImmediate } from "node:timers/promises";
import { LivePlan } from "../features/live.ts";
import { maskedPlan } from "../features/people.ts";
import type { Changes } from "../intake/changes.ts";
import { editsOf, hiddenUsers } from "../intake/changes.ts";
import { Seam } from "../intake/seam.ts";
import type { Deletion, Edit } from "../store/entries.ts";
import { type EventEntry, isEvent, type Logged, topics, topicsOf } from "../store/entries.ts";
import { type Page, pagesOf, readChanges, type Store } from "../store/store.ts";
import type { Clock } from "./clock.ts";
import { hasGuestUsers } from "./owner.ts";
import { People } from "./people.ts";
import { LiveRanking } from "./ranking.ts";
import type { Served } from "./served.ts";
import { inheritedBy } from "./served.ts";

export class LiveState {
  readonly served: Served;
  readonly store: string;
  readonly seam: Seam;
  readonly people: People;
  readonly plan: LivePlan | undefined;
  readonly ranking: LiveRanking | undefined;
  position: number;
  /** The time of the last event that counted. */
  latest = Number.NEGATIVE_INFINITY;
  /** Why the log must be gone through again, if it must: it has lost entries, or the counts so far are out of date. */
  stale: "entries" | "counts" | undefined;
  /** The position of the last edit of an item, hiding or deletion. Those that the log had at the start were taken before any event. */
  changed: number;

  constructor(served: Served, store: string, changes: readonly Logged<Edit | Deletion>[], clock?: Clock) {
    const [inherited, { feed, form, ranking }] = [inheritedBy(served, store), served];
    this.served = served;
    this.store = store;
    this.seam = new Seam(served.rows, served.intake?.store, store);
    this.position = this.seam.start;
    this.changed = changes.at(-1)?.position ?? 0;
    this.people = new People(served, inherited);
    for (const change of changes) if (change.type !== "item") this.people.apply(change);
    this.plan = feed && new LivePlan(maskedPlan(feed.state, form, this.people.isUnheeded).state);
    const edits = [
      ...editsOf(inherited, "item"),
      ...changes.flatMap((change) => (change.type === "item" ? change : [])),
    ];
    this.ranking = ranking && new LiveRanking(ranking, this.plan, edits, hasGuestUsers(served), clock);
  }

  /** The model has every event up to here. */
  get start(): number {
    return this.seam.start;
  }

  /** What stands, with one edit for each item or user, for the model's folder. */
  get changes(): Changes {
    const [{ people, ranking, store, changed: position }, inherited] = [this, inheritedBy(this.served, this.store)];
    const users = [...new Set([...hiddenUsers(inherited), ...people.hidden])].flatMap((id): Edit[] =>
      people.hidden.has(id) || people.deletedAt(id) === 0
        ? [{ type: "user", id, hidden: people.hidden.has(id), attributes: {}, replaces: {} }]
        : [],
    );
    const items =
      ranking?.catalogue.standing(editsOf(inherited, "item").flatMap(({ id, hidden }) => (hidden ? id : []))) ?? [];
    return { deleted: people.logged, stores: [{ store, position, edits: [...items, ...users] }] };
  }

  /** Goes through the log, and lets requests be answered meanwhile. `clock` has heard the times of the events already. */
  static async replay(served: Served, store: Store, signal: AbortSignal, clock?: Clock): Promise<LiveState> {
    const { id, changes } = await readChanges(store);
    const state = new LiveState(served, id, changes, clock);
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
    if (entry.position <= this.changed || !topicsOf(entry).includes(topics.changes)) return;
    this.changed = entry.position;
    if (entry.type !== "item") this.people.apply(entry);
    else if (this.ranking?.edit(entry)) this.stale ??= "counts";
    if (entry.type === "deletion" && (this.plan || Number.isFinite(this.latest))) this.stale = "entries";
  }

  #count(event: EventEntry): void {
    this.latest = Math.max(this.latest, event.time);
    if (this.ranking?.count(event)) this.stale ??= "counts";
    const row = this.served.feed?.eventOf(event, this.people.alias);
    if (row) this.plan?.add(row);
  }
}
