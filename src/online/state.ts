// What a folder and the log up to one position come to. It is built from the model's snapshot, if the store has one, and the
// log after that. It depends on nothing else, so replicas agree. A user's own events are not here: each request reads them
// from the store.

import { HOUR } from "../base/durations.ts";
import type { SavedBy } from "../base/restorable.ts";
import { type Changes, editsOf, hiddenUsers } from "../dataset/intake/changes.ts";
import { Deduplicator } from "../dataset/intake/deduplicator.ts";
import { LivePlan } from "../features/execute/live.ts";
import { maskedPlan } from "../features/masking.ts";
import type { PlanState } from "../features/state.ts";
import type { Clock } from "../pipeline/clock.ts";
import type { LabelledEvent } from "../pipeline/live.ts";
import { LiveModel } from "../pipeline/live.ts";
import { type Deletion, type Edit, type EventEntry, isEvent, type Logged, topics, topicsOf } from "../store/entries.ts";
import type { SnapshotHeader } from "../store/snapshots.ts";
import type { Page } from "../store/store.ts";
import { UserMasks } from "./masks.ts";
import { placed } from "./owner.ts";
import { inheritedBy, type Served } from "./served.ts";

/** Histories are compacted after so many events or, if they are larger, as many as they hold. Every replica does it at the same one. */
const COMPACT_AFTER = 50_000;
/** A compacted plan still gives the features of a row from so long before its latest event. */
const READABLE_PAST = HOUR;

export interface StateSnapshot {
  readonly header: SnapshotHeader;
  readonly saved: SavedBy<LiveState>;
}

export interface StateStart {
  readonly snapshot?: StateSnapshot;
  /** Those after the snapshot, or else all. */
  readonly changes: readonly Logged<Edit | Deletion>[];
  /** It has heard the times of the events to come. */
  readonly clock?: Clock;
}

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
  /** Why it must be built again, if it must: the log has lost entries, or the counts so far are out of date. */
  stale: "entries" | "counts" | undefined;
  /** The position of the last edit of an item, hiding or deletion. Those that the log had at the start were taken before any event. */
  changed: number;
  /**
   * Empty if it equals a replay of the whole log. Otherwise a deletion, a late event or an edit has come that changes what its
   * snapshot had counted, and this says which. States at one position with one lineage are equal.
   */
  lineage = "";
  /** It has nothing of a user who was deleted up to this position. Of a later one, what it has is masked. */
  readonly heeded: number;
  #compactAt = COMPACT_AFTER;

  constructor(served: Served, store: string, { snapshot, changes, clock }: StateStart) {
    const inherited = inheritedBy(served, store);
    const { ranking } = served;
    const saved = snapshot?.saved;
    this.served = served;
    this.store = store;
    this.deduplicator = new Deduplicator(served.rows, served.intake?.store, store);
    this.position = snapshot?.header.position ?? this.deduplicator.start;
    this.changed = changes.at(-1)?.position ?? saved?.changed ?? 0;
    this.masks = new UserMasks(served, inherited);
    if (saved) this.masks.restore(saved.masks);
    for (const change of changes) if (change.type !== "item") this.masks.apply(change);
    this.heeded = snapshot?.header.heeded ?? this.changed;
    this.#plan = this.#openPlan(saved?.plan);
    const edits = changes.flatMap((change) => (change.type === "item" ? change : []));
    this.ranking =
      ranking &&
      new LiveModel(ranking.pipeline.context, {
        plan: this.#plan,
        edits: saved ? [] : [...editsOf(inherited, "item"), ...edits],
        clock,
      });
    if (snapshot) this.#restore(snapshot, edits);
  }

  get plan(): LivePlan | undefined {
    return this.ranking?.plan ?? this.#plan;
  }

  /** Whether it is what a replay of the whole log gives. */
  get isExact(): boolean {
    return !this.stale && this.lineage === "";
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

  save() {
    const { events, latest, changed } = this;
    return {
      events,
      latest,
      changed,
      compactAt: this.#compactAt,
      deduplicator: this.deduplicator.save(),
      masks: this.masks.save(),
      plan: this.#plan?.snapshots(),
      ranking: this.ranking?.save(),
    };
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
    const { eventWeight, quantity } = (this.served.ranking as Required<Served>["ranking"]).labelOf(event.row);
    const { owner, isGuests, item, session, time } = placed(this.served, event, this.masks.alias);
    return { owner, isGuests, item, session, time, eventWeight, quantity };
  }

  #openPlan(snapshots: PlanState["snapshots"] | undefined): LivePlan | undefined {
    const { inputMapping, eventSchema } = this.served;
    if (!inputMapping) return undefined;
    const { masks, heeded } = this;
    const { state } = maskedPlan(inputMapping.state, eventSchema, masks.isUnheeded);
    if (!snapshots) return new LivePlan(state);
    const isHeld = masks.lastDeletion > heeded ? (user: string) => masks.deletedAt(user) > heeded : undefined;
    return new LivePlan(maskedPlan({ ...state, snapshots }, eventSchema, isHeld).state);
  }

  #restore({ header, saved }: StateSnapshot, edits: readonly Logged<Edit>[]): void {
    const { ranking } = this;
    this.events = saved.events;
    this.latest = saved.latest;
    this.#compactAt = saved.compactAt;
    this.deduplicator.restore(saved.deduplicator);
    if (saved.ranking) ranking?.restore(saved.ranking);
    const lastEdit = edits.filter((edit) => ranking?.edit(edit)).at(-1)?.position ?? 0;
    const lastChange = Math.max(lastEdit, this.masks.lastDeletion);
    const busy = saved.ranking?.busy ?? [];
    const latePeriods = (ranking?.clock.busy.indexOf(busy[busy.length - 1]) ?? -1) + 1 - busy.length;
    const isOutdated = lastChange > header.position || latePeriods > 0;
    this.lineage = isOutdated ? `${header.id} ${lastChange} ${latePeriods}` : header.lineage;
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
    if (this.events >= this.#compactAt) this.#compact();
  }

  #compact(): void {
    const time = this.served.eventSchema.inputOf("time") ?? "";
    const sizes = [this.plan?.compact(time, this.latest - READABLE_PAST) ?? 0, this.ranking?.compact(this.latest) ?? 0];
    this.#compactAt = this.events + Math.max(COMPACT_AFTER, ...sizes);
  }
}
