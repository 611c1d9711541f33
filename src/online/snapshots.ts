// What a follower does about snapshots between requests. Any number of processes may do it at once.
//
// A deletion, a very late event and some edits change what was counted before. The log after the snapshot is then gone through
// again at once. What the snapshot itself had counted is put right by a recount: one process goes through the whole log, and
// writes a snapshot that all the others take. It waits the longer the longer the log is, so it takes a small share of one core
// however many such changes come.

import { setTimeout } from "node:timers/promises";
import type { SnapshotHeader } from "../store/snapshots.ts";
import { StoreDown } from "../store/store.ts";
import type { Follower } from "./follower.ts";
import { SNAPSHOT_EVERY } from "./limits.ts";
import { type Replayed, replayAll, slotOf, snapshotOf } from "./replay.ts";

/** A large snapshot waits for one entry for so many of its bytes, so that writing costs each event no more as it grows. */
const BYTES_AN_ENTRY = 500;
/** In milliseconds for each entry that is to be counted: many times what that takes. */
const RECOUNT_WAIT = 0.3;
const RETRY_AFTER = 100;

/** Whether the state is what this snapshot and the log after it come to. */
function agrees({ state, header: own, until }: Replayed, header: SnapshotHeader | undefined): boolean {
  if (!header) return state.lineage === "";
  return header.id === own?.id || (header.lineage === state.lineage && header.position >= until);
}

function unlessDown(error: unknown): void {
  if (!(error instanceof StoreDown)) throw error;
}

export class SnapshotKeeper {
  readonly #follower: Follower;
  readonly #every: number;
  readonly #stopping: AbortSignal;

  constructor(follower: Follower, every: number, stopping: AbortSignal) {
    this.#follower = follower;
    this.#every = every;
    this.#stopping = stopping;
  }

  /** Takes the store's snapshot if that differs from the state, and writes a new one when it is due. */
  async keep(): Promise<void> {
    if (!this.#follower.fault) await this.#keep().catch(unlessDown);
  }

  /** Counts the whole log again, if the state calls for that and it is this process's turn. */
  async recount(): Promise<void> {
    if (!this.#follower.fault && this.#follower.state.lineage !== "") await this.#recount().catch(unlessDown);
  }

  async #keep(): Promise<void> {
    const follower = this.#follower;
    const { replayed, state, store } = follower;
    const slot = slotOf(state.served, store, state.store);
    const header = await slot.header();
    if (state.stale || follower.replayed !== replayed) return;
    if (header && !agrees(replayed, header)) return follower.reload();
    const isDue = (current: SnapshotHeader | undefined) => {
      const base = replayed.isDamaged && current?.id === replayed.header?.id ? undefined : current;
      const every = this.#every * Math.max(1, (base?.bytes ?? 0) / BYTES_AN_ENTRY / SNAPSHOT_EVERY);
      return !state.stale && agrees(replayed, current) && state.position - (base?.position ?? state.start) >= every;
    };
    if (isDue(header)) await slot.write((current) => (isDue(current) ? snapshotOf(state) : undefined), this.#stopping);
  }

  async #recount(): Promise<void> {
    const { state, store } = this.#follower;
    const slot = slotOf(state.served, store, state.store);
    if (!(await slot.claimRecount(RECOUNT_WAIT * (state.position - state.start)))) return;
    const content = snapshotOf(await replayAll(state.served, store, this.#stopping));
    while (this.#follower.state.served === state.served && !(await slot.write(() => content, this.#stopping)))
      await setTimeout(RETRY_AFTER, undefined, { signal: this.#stopping });
  }
}
