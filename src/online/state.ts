// What a folder and the log up to one position come to. It depends on nothing else, so replicas agree, and a new model
// catches up by replay. A user's own events are not here: each request reads them from the store.

import { setImmediate } from "node:timers/promises";
import { type Changes, editsOf, hiddenUsers } from "../dataset/intake/changes.ts";
import { Deduplicator } from "../dataset/intake/deduplicator.ts";
import { LivePlan } from "../features/execute/live.ts";
import { maskedPlan } from "../features/masking.ts";
import type { Clock } from "../pipeline/clock.ts";
import type { LabelledEvent } from "../pipeline/live.ts";
import { LiveModel } from "../pipeline/live.ts";
import { type Deletion, type Edit, type EventEntry, isEvent, type Logged, topics, topicsOf } from "../store/entries.ts";
import { type Page, pagesOf, readChanges, type Store } from "../store/store.ts";
import { UserMasks } from "./masks.ts";
import { placed } from "./owner.ts";
import { inheritedBy, type Served } from "./served.ts";

export class LiveState {
  readonly served: Served;
  readonly store: string;
  readonly deduplicator: Deduplicator;
  readonly masks: UserMasks;
  readonly #plan: LivePlan | undefined;
  readonly ranking: LiveModel | undefined;
  position: number;
  /** How many events have counted, and the time of the last. */
  events = 0;
  latest = Number.NEGATIVE_INFINITY;
  /** Why the log must be gone through again, if it must: it has lost entries, or the counts so far are out of date. */
  stale: "entries" | "counts" | undefined;
  /** The position of the last edit of an item, hiding or deletion. Those that the log had at the start were taken before any event. */
  changed: number;

  constructor(served: Served, store: string, changes: readonly Logged<Edit | Deletion>[], clock?: Clock) {
    const inherited = inheritedBy(served, store);
    const { inputMapping, eventSchema, ranking } = served;
    this.served = served;
    this.store = store;
    this.deduplicator = new Deduplicator(served.rows, served.intake?.store, store);
    this.position = this.deduplicator.start;
    this.changed = changes.at(-1)?.position ?? 0;
    this.masks = new UserMasks(served, inherited);
    for (const change of changes) if (change.type !== "item") this.masks.apply(change);
    this.#plan = inputMapping && new LivePlan(maskedPlan(inputMapping.state, eventSchema, this.masks.isUnheeded).state);
    const edits = [
      ...editsOf(inherited, "item"),
      ...changes.flatMap((change) => (change.type === "item" ? change : [])),
    ];
    this.ranking = ranking && new LiveModel(ranking.pipeline.context, { plan: this.#plan, edits, clock });
  }

  get plan(): LivePlan | undefined {
    return this.ranking?.plan ?? this.#plan;
  }

  /** The model has every event up to here. */
  get start(): number {
    return this.deduplicator.start;
  }

  /** What stands, with one edit for each item or user, for the model's folder. */
  get changes(): Changes {
    const { masks, ranking, store, changed: position } = this;
    const inherited = inheritedBy(this.served, this.store);
    const users = [...new Set([...hiddenUsers(inherited), ...masks.hidden])].flatMap((id): Edit[] =>
      masks.hidden.has(id) || masks.deletedAt(id) === 0
        ? [{ type: "user", id, hidden: masks.hidden.has(id), attributes: {}, replaces: {} }]
        : [],
    );
    const items =
      ranking?.catalogue.standing(editsOf(inherited, "item").flatMap(({ id, hidden }) => (hidden ? id : []))) ?? [];
    return { deleted: masks.logged, stores: [{ store, position, edits: [...items, ...users] }] };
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

  /** For a list model. */
  labelled(event: EventEntry): LabelledEvent {
    const label = (this.served.ranking as Required<Served>["ranking"]).labelOf(event.row);
    return { ...placed(this.served, event, this.masks.alias), ...label };
  }

  #take(entry: Logged): void {
    if (isEvent(entry)) {
      if (this.deduplicator.admit(entry)) this.#count(entry);
      return;
    }
    if (entry.type === "link" || entry.position <= this.changed || !topicsOf(entry).includes(topics.changes)) return;
    this.changed = entry.position;
    if (entry.type !== "item") this.masks.apply(entry);
    else if (this.ranking?.edit(entry)) this.stale ??= "counts";
    if (entry.type === "deletion" && (this.#plan || Number.isFinite(this.latest))) this.stale = "entries";
  }

  #count(event: EventEntry): void {
    this.events++;
    this.latest = Math.max(this.latest, event.time);
    if (this.ranking?.observe(this.labelled(event))) this.stale ??= "counts";
    const row = this.served.inputMapping?.eventOf(event, this.masks.alias);
    if (row) this.plan?.add(row);
  }
}
