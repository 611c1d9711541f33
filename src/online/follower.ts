// Keeps a state up with its store, and answers from it even while the store is down.

import { setTimeout } from "node:timers/promises";
import { sessionOf } from "../base/ids.ts";
import { madeOnce } from "../base/lazy.ts";
import {
  type Edit,
  type Entry,
  type Erasure,
  eventTopics,
  isEvent,
  type Logged,
  ownerOf,
  topics,
  topicsOf,
} from "../store/entries.ts";
import { firstLinks, isLink } from "../store/links.ts";
import { PAGE_ENTRIES, type Receipt, type Store, StoreDown } from "../store/store.ts";
import { LIMITS } from "./limits.ts";
import type { Identities } from "./owner.ts";
import { type Owner, ownersOf, readOwner } from "./owner.ts";
import { type Replayed, replay } from "./replay.ts";
import type { Served } from "./served.ts";
import type { LiveState } from "./state.ts";

/** One moment of the log. It holds until the next await. */
export interface View {
  readonly state: LiveState;
  /** With its ids as a file would have them. */
  readonly owner: Owner;
  /** The owner's own, and those of the ids that have joined them, up to the state's position, in order. */
  readonly entries: readonly Logged[];
  readonly identities: Identities;
  /** There while the store is down: the owner's entries are missing, and the state may lag. */
  readonly outage?: string;
}

/** Requests wait so many milliseconds for a replay. Past that, they get the counters as they were until it ends. */
const PATIENCE = 250;
/** After so many milliseconds without a write, an empty one finds out whether the store would take any. */
const PROBE_AFTER = 5000;

/** A replay that is under way. `brief` ends with it, or when requests have waited long enough. */
interface Repair {
  readonly done: Promise<unknown>;
  readonly brief: Promise<unknown>;
}

export class Follower {
  readonly store: Store;
  /** The state, and how it was built. */
  replayed: Replayed;
  /** Hears that the store has gone, and why, or that it is back. */
  onOutage: (reason: string | undefined) => void = () => {};
  /** Hears that writes have begun to fail, and why, or that they go through again. */
  onWriteFault: (reason: string | undefined) => void = () => {};
  #outage: string | undefined;
  #writeFault: string | undefined;
  #writtenAt = performance.now();
  readonly #closing: AbortController;
  /** The requests that are waiting for the store. Each hears of its owner's entries that the state takes meanwhile. */
  readonly #listeners = new Set<(entry: Logged) => void>();
  /** Replays go one at a time. */
  #replays: Promise<unknown> = Promise.resolve();
  #reading: Promise<void> | undefined;
  #nextReading: Promise<void> | undefined;
  #records: Promise<unknown> = Promise.resolve();
  #repair: Repair | undefined;

  private constructor(store: Store, replayed: Replayed, closing: AbortController) {
    this.store = store;
    this.replayed = replayed;
    this.#closing = closing;
  }

  static async start(served: Served, store: Store): Promise<Follower> {
    const closing = new AbortController();
    const follower = new Follower(store, await replay(served, store, closing.signal), closing);
    await follower.settle();
    return follower;
  }

  get state(): LiveState {
    return this.replayed.state;
  }

  get outage(): string | undefined {
    return this.#outage;
  }

  /** Why the store is down or, though it may be read, took no write when last tried. */
  get fault(): string | undefined {
    return this.#outage ?? this.#writeFault;
  }

  /** Sees every write that any replica has acknowledged. With `isWhole`, the entries have those events too that the model has. */
  async read<Result>(given: Owner, use: (view: View) => Result, isWhole = false): Promise<Result> {
    const { state } = this;
    const owner = readOwner(state.served, given);
    const start = isWhole ? 0 : state.start;
    // No longer id is ever stored, and a store need not take one as a key.
    const ids = ownersOf(state.served, owner).filter((one) => (sessionOf(one) ?? one).length <= LIMITS.idLength);
    const asked = new Set<string>();
    const found = new Map<number, Logged>();
    const listener = (entry: Logged) =>
      topicsOf(entry).some((topic) => asked.has(topic)) && found.set(entry.position, entry);
    const fetch = async (wanted: readonly string[], after: number) => {
      const fresh = wanted.filter((topic) => !asked.has(topic));
      for (const topic of fresh) asked.add(topic);
      if (fresh.length > 0) for (const entry of await this.store.about(fresh, after)) found.set(entry.position, entry);
    };
    // A model holds a guest's history only at times, so all of that is read.
    const fetchAll = (people: readonly string[], others: readonly string[]) => {
      const users = people.filter((id) => sessionOf(id) === undefined);
      const guests = people.filter((id) => sessionOf(id) !== undefined);
      return [
        fetch(
          users.flatMap((id) => [...eventTopics(id), topics.joins(id)]),
          start,
        ),
        fetch([...guests.flatMap(eventTopics), ...others], 0),
      ];
    };
    this.#listeners.add(listener);
    let { outage } = this;
    try {
      // While the store is down, only `catchUp` tries it, so that no request waits.
      if (!outage) {
        const sessions = owner.user === undefined ? [] : ids.filter((id) => sessionOf(id) !== undefined);
        await Promise.all([
          this.catchUp(),
          ...fetchAll(ids, [...ids.map(topics.userEdits), ...sessions.map(topics.links)]),
        ]);
      }
      if (!outage && this.state.stale) await this.#repaired()?.brief;
      for (let known = 0; known < asked.size; ) {
        known = asked.size;
        const linked = [...found.values()].flatMap((entry) =>
          isLink(entry) && asked.has(topics.joins(entry.into)) && entry.position > start ? entry.from : [],
        );
        if (linked.length > 0) await Promise.all(fetchAll(linked, linked.map(topics.links)));
      }
    } catch (error) {
      if (!(error instanceof StoreDown)) throw error;
      outage = error.message;
      this.setOutage(outage);
    } finally {
      this.#listeners.delete(listener);
    }
    if (this.state !== state) return this.read(given, use, isWhole);
    const deletions = new Map<string, number>();
    const deletedAt = (id: string) => madeOnce(deletions, id, () => state.masks.deletedAt(id));
    const whose = (entry: Logged) =>
      `${isEvent(entry) ? ownerOf(entry) : isLink(entry) ? entry.into : (entry as Edit).id}`;
    const entries = [...found.values()]
      .filter((entry) => entry.position > deletedAt(whose(entry)) && entry.position <= state.position)
      .sort((a, b) => a.position - b.position);
    return use({ state, owner, entries, identities: { links: firstLinks(entries), start }, outage });
  }

  async append(entries: readonly (Entry | Erasure)[]): Promise<Receipt> {
    if (this.outage) throw new StoreDown(this.outage);
    this.#writtenAt = performance.now();
    try {
      const receipt = await this.store.append(entries);
      this.#setWriteFault(undefined);
      return receipt;
    } catch (error) {
      if (error instanceof StoreDown) this.#setWriteFault(error.message);
      throw error;
    }
  }

  /** Keeps `fault` true while no events come. */
  async probe(): Promise<void> {
    if (performance.now() < this.#writtenAt + PROBE_AFTER) return;
    await this.append([]).catch((error) => {
      if (!(error instanceof StoreDown)) throw error;
    });
  }

  /** Reads the log as far as it went at the call. Those who come during one reading share the next, or its failure. */
  catchUp(): Promise<void> {
    if (!this.#reading) {
      this.#reading = this.#readOn().finally(() => (this.#reading = undefined));
      return this.#reading;
    }
    this.#nextReading ??= this.#reading.finally(() => (this.#nextReading = undefined)).then(() => this.catchUp());
    return this.#nextReading;
  }

  async #readOn(): Promise<void> {
    try {
      for (let end = Number.POSITIVE_INFINITY; this.state.position < end; ) {
        const { state } = this;
        const after = state.position;
        const page = await this.store.since(after, PAGE_ENTRIES);
        end = Math.min(end, page.head);
        if (!state.continuesIn(page, after)) {
          state.stale = "entries";
          break;
        }
        for (const entry of state.follow(page)) for (const listener of this.#listeners) listener(entry);
      }
      this.setOutage(undefined);
    } catch (error) {
      if (error instanceof StoreDown) this.setOutage(error.message);
      throw error;
    }
  }

  /** Catches up, and waits for any replay that this calls for. */
  async settle(): Promise<void> {
    await this.catchUp();
    await this.#repaired()?.done;
  }

  /** The old model serves until the new one has caught up. */
  adopt(served: Served): Promise<void> {
    return this.#inTurn(async () => {
      this.replayed = await replay(served, this.store, this.#closing.signal);
    });
  }

  /** Builds the state again, from the snapshot that the store has now. */
  reload(): Promise<void> {
    return this.#inTurn(() => this.#rebuild());
  }

  record(text: string, users: readonly string[]): Promise<void> {
    const done = this.store.record(text, users);
    this.#records = Promise.allSettled([this.#records, done]).then(() => {});
    return done;
  }

  /** Ends any replay. */
  stop(): void {
    this.#closing.abort();
  }

  /** Waits until it has no more use for the store. */
  async finish(): Promise<void> {
    await Promise.all([this.#replays, this.#records]);
  }

  setOutage(reason: string | undefined): void {
    if (Boolean(reason) !== Boolean(this.#outage)) this.onOutage(reason);
    this.#outage = reason;
  }

  #setWriteFault(reason: string | undefined): void {
    if (Boolean(reason) !== Boolean(this.#writeFault)) this.onWriteFault(reason);
    this.#writeFault = reason;
  }

  /** Starts to mend a stale state. A write leaves that to the next read or `settle`, so that its own reply does not wait. */
  #repaired(): Repair | undefined {
    if (!this.state.stale || this.#repair || this.#closing.signal.aborted) return this.#repair;
    const done = this.#inTurn(async () => {
      while (this.state.stale) await this.#rebuild();
    });
    const ended = done.catch(() => {}).finally(() => (this.#repair = undefined));
    this.#repair = { done, brief: Promise.race([ended, setTimeout(PATIENCE, undefined, { ref: false })]) };
    return this.#repair;
  }

  async #rebuild(): Promise<void> {
    this.replayed = await replay(this.state.served, this.store, this.#closing.signal);
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.#replays.then(work);
    this.#replays = done.catch(() => {});
    return done;
  }
}
