// Tracked events, sent in order and one batch at a time. An event leaves when it is stored or reported to `onError`.

import { sleep } from "./abort.ts";
import { ClientError } from "./error.ts";
import { idsOf, stamped } from "./events.ts";
import { LONGEST_TIMER, SERVER_LIMITS, type Settings } from "./options.ts";
import type { Receipt } from "./replies.ts";
import type { UserEvent } from "./requests.ts";
import { isTransient, send } from "./transport.ts";

interface Queued {
  /** Counts up from 1. */
  readonly serial: number;
  readonly json: string;
  /** With its comma. */
  readonly bytes: number;
  readonly ids: readonly string[];
}

/** Someone who waits for the events up to `serial` to leave. */
interface Waiter {
  readonly serial: number;
  /** Whether they wait through retries. */
  readonly isPatient: boolean;
  done(failure?: ClientError): void;
}

const bodyOf = (batch: readonly Queued[]): string => `{"events":[${batch.map(({ json }) => json).join(",")}]}`;
const BATCH_BYTES = SERVER_LIMITS.bodyBytes - bodyOf([]).length;
/** Those that one event may have brought on its whole batch. */
const EVENT_FAULTS = [400, 413, 500];
const UTF8 = new TextEncoder();

export class EventQueue {
  readonly #settings: Settings;
  readonly #queued: Queued[] = [];
  #waiters: Waiter[] = [];
  #bytes = 0;
  #serial = 0;
  /** Events up to this serial go without waiting for a full batch. */
  #due = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #isSending = false;
  /** Since the last attempt failed. Only the timer and `flush` then send. */
  #isFailing = false;
  #closing: Promise<void> | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  add(given: UserEvent): void {
    const { maxQueued, batchDelay } = this.#settings;
    const event = stamped(given);
    let json: string;
    try {
      json = JSON.stringify(event);
    } catch (cause) {
      this.#report(new ClientError(`The event cannot be written as JSON. ${cause}`, { cause }), [event]);
      return;
    }
    if (this.#closing || this.#queued.length >= maxQueued) {
      const reason = this.#closing ? "The client is closed." : `The queue is full: "maxQueued" is ${maxQueued}.`;
      this.#report(new ClientError(reason), [event]);
      return;
    }
    const bytes = UTF8.encode(json).length + 1;
    this.#queued.push({ serial: ++this.#serial, json, bytes, ids: idsOf(event) });
    this.#bytes += bytes;
    this.#sendIn(batchDelay);
    if (!this.#isFailing) void this.#drain();
  }

  /** Rejects if the server cannot be reached. The events then stay. */
  async flush(): Promise<void> {
    const failure = await this.#waitFor(this.#serial, true);
    if (failure) throw failure;
  }

  /** Sends these visitors' events. A read is still of use without them, so it waits through no retry, and `ms` at most. */
  async flushFor(ids: readonly string[], ms: number): Promise<void> {
    if (this.#isFailing) return;
    const last = this.#queued.findLast((event) => event.ids.some((id) => ids.includes(id)));
    if (!last) return;
    const waiting = new AbortController();
    await Promise.race([this.#waitFor(last.serial, false), sleep(ms, waiting.signal)]);
    waiting.abort();
  }

  close(): Promise<void> {
    this.#closing ??= this.flush().catch((error: ClientError) => this.#giveUp(error, this.#queued.length));
    return this.#closing;
  }

  async #waitFor(serial: number, isPatient: boolean): Promise<ClientError | undefined> {
    if (!this.#holds(serial)) return undefined;
    return new Promise((done) => {
      this.#waiters.push({ serial, isPatient, done });
      this.#sendUpTo(serial);
    });
  }

  #holds(serial: number): boolean {
    return this.#queued.length > 0 && this.#queued[0].serial <= serial;
  }

  #release(isOver: (waiter: Waiter) => boolean, failure?: ClientError): void {
    for (const { done } of this.#waiters.filter(isOver)) done(failure);
    this.#waiters = this.#waiters.filter((waiter) => !isOver(waiter));
  }

  #sendIn(ms: number): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#sendUpTo(this.#serial);
    }, ms);
  }

  #stopTimer(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #sendUpTo(serial: number): void {
    this.#due = Math.max(this.#due, serial);
    void this.#drain();
  }

  async #drain(): Promise<void> {
    if (this.#isSending) return;
    const { batchSize, batchDelay, backoff } = this.#settings;
    this.#isSending = true;
    try {
      while (this.#holds(this.#due) || this.#queued.length >= batchSize || this.#bytes > BATCH_BYTES)
        await this.#sendFirst(this.#batchLength());
    } catch (error) {
      const failure = error as ClientError;
      this.#isFailing = true;
      this.#stopTimer();
      this.#sendIn(Math.max(batchDelay, backoff, Math.min(failure.retryAfter ?? 0, LONGEST_TIMER)));
      this.#note(`Tracked events are waiting for the server. ${failure.message}`);
      this.#release(() => true, failure);
    }
    this.#isSending = false;
  }

  /** An event that is too large goes by itself, for the server to refuse. */
  #batchLength(): number {
    let bytes = 0;
    const batch = this.#queued.slice(0, this.#settings.batchSize);
    const overflow = batch.findIndex((event) => {
      bytes += event.bytes;
      return bytes > BATCH_BYTES;
    });
    return overflow === -1 ? batch.length : Math.max(1, overflow);
  }

  /** A batch is stored whole or not at all, so a refused one is halved until the events at fault stand alone. */
  async #sendFirst(count: number): Promise<void> {
    const onRetry = () => {
      this.#isFailing = true;
      this.#release(({ isPatient }) => !isPatient);
    };
    try {
      const body = bodyOf(this.#queued.slice(0, count));
      const { notes = [] } = await send<Receipt>(this.#settings, { method: "POST", path: "/v1/events", body, onRetry });
      this.#remove(count);
      for (const note of notes) this.#note(note);
    } catch (cause) {
      const error = cause instanceof ClientError ? cause : new ClientError(`${cause}`, { cause });
      if (error === cause && isTransient(error)) throw error;
      if (count === 1 || !EVENT_FAULTS.includes(error.status ?? 0)) return this.#giveUp(error, count);
      const half = Math.ceil(count / 2);
      await this.#sendFirst(half);
      await this.#sendFirst(count - half);
    }
  }

  #remove(count: number): Queued[] {
    const removed = this.#queued.splice(0, count);
    for (const { bytes } of removed) this.#bytes -= bytes;
    this.#isFailing = false;
    if (this.#queued.length === 0) this.#stopTimer();
    this.#release(({ serial }) => !this.#holds(serial));
    return removed;
  }

  #giveUp(error: ClientError, count: number): void {
    const events = this.#remove(count).map(({ json }) => JSON.parse(json));
    this.#report(error, events);
  }

  #report(error: ClientError, events: readonly UserEvent[]): void {
    shielded(() => this.#settings.onError(error, events));
  }

  #note(note: string): void {
    shielded(() => this.#settings.onNote(note));
  }
}

/** A callback that throws or rejects must not stop the queue. */
async function shielded(callback: () => unknown): Promise<void> {
  try {
    await callback();
  } catch (error) {
    console.error(error);
  }
}
