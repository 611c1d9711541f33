// A server's side of logging lists. An answer only joins a buffer, which is written between requests.

import { MINUTE } from "../../base/durations.ts";
import { keys, type LoggedList, newListId } from "../../store/lists/list.ts";
import { processLists } from "../../store/lists/process.ts";
import { listsOf } from "../../store/lists/read.ts";
import { Transaction } from "../../store/lists/transaction.ts";
import type { Store } from "../../store/store.ts";

export interface ListLogSettings {
  /** In milliseconds. */
  readonly attributionWindow: number;
  /** In milliseconds. With 0, nothing is logged. */
  readonly keepLists: number;
}

/** While the store is down, so many lists wait for it. Later ones are lost. */
const MOST_BUFFERED = 100_000;
const BATCH_LISTS = 250;
/** Of one person's lists, so many are read for a request. */
const MOST_READ = 200;
/** A next page is asked for within so long. */
const PAGING = 30 * MINUTE;

export class ListLog {
  /** How many lists found no room in the buffer. */
  lost = 0;
  readonly settings: ListLogSettings;
  readonly #store: Store;
  #buffered: LoggedList[] = [];
  /** Written, and perhaps not filed yet. */
  #queued: LoggedList[] = [];
  #flushing: Promise<unknown> = Promise.resolve();
  #settling: Promise<unknown> = Promise.resolve();
  #waiting: Promise<void> | undefined;
  /** The store that is known to be ready for lists. One that was emptied has another id. */
  #ready: string | undefined;

  constructor(store: Store, settings: ListLogSettings) {
    this.#store = store;
    this.settings = settings;
  }

  get isOn(): boolean {
    return this.settings.keepLists > 0;
  }

  add(list: LoggedList): void {
    if (this.#buffered.length < MOST_BUFFERED) this.#buffered.push(list);
    else this.lost++;
  }

  /** Those whose windows have ended, the latest first. */
  async endedFor(owner: string, now: number): Promise<LoggedList[]> {
    const { attributionWindow, keepLists } = this.settings;
    return listsOf(this.#store, owner, { from: now - keepLists, to: now - attributionWindow }, MOST_READ);
  }

  /** Those that may be earlier pages, the latest first. */
  async recentFor(owner: string, now: number): Promise<LoggedList[]> {
    const unfiled = [...this.#queued, ...this.#buffered].filter((list) => list.owner === owner);
    const filed = await listsOf(this.#store, owner, { from: now - PAGING }, MOST_READ);
    return [...unfiled, ...filed].sort((a, b) => (a.id < b.id ? 1 : -1));
  }

  /** Writes the buffer, and brings the store's counts up to date. Those who come while one is waiting its turn share it. */
  settle(signal?: AbortSignal): Promise<void> {
    this.#waiting ??= this.#settling.then(async () => {
      this.#waiting = undefined;
      await this.flush();
      const queued = this.#queued.length;
      // A server that logs none leaves those of the others as they are.
      await processLists(this.#store, this.isOn ? Date.now() - this.settings.keepLists : 0, signal);
      this.#queued.splice(0, queued);
    });
    this.#settling = this.#waiting.catch(() => {});
    return this.#waiting;
  }

  /** Only writes the buffer, so it never waits for counts that have fallen behind the log. */
  flush(): Promise<void> {
    const written = this.#flushing.then(() => this.#write());
    this.#flushing = written.catch(() => {});
    return written;
  }

  async #write(): Promise<void> {
    const lists = this.#buffered.slice();
    if (lists.length === 0) return;
    const { store } = await this.#store.since(0, 0);
    // What came before the first list is of no account, and a list that comes late sends for the events that it has missed.
    if (this.#ready !== store) await Transaction.initialize(this.#store.lists, lists[0].position);
    this.#ready = store;
    const changes = Array.from({ length: Math.ceil(lists.length / BATCH_LISTS) }, (_, batch) => {
      const text = JSON.stringify(lists.slice(batch * BATCH_LISTS, (batch + 1) * BATCH_LISTS));
      return [keys.queued(newListId(Date.now())), text] as const;
    });
    await this.#store.lists.write({ changes });
    this.#queued = this.#queued.concat(this.#buffered.splice(0, lists.length));
  }
}
