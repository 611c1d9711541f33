// From a model's snapshot and the log after it to a state, and from a state to a snapshot.

import { hash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { deserialize, serialize } from "node:v8";
import { manifest } from "../base/package.ts";
import type { Clock } from "../pipeline/clock.ts";
import { type SnapshotContent, type SnapshotHeader, SnapshotSlot } from "../store/snapshots.ts";
import { pagesOf, readChanges, type Store } from "../store/store.ts";
import { inheritedBy, type Served } from "./served.ts";
import { LiveState, type StateSnapshot } from "./state.ts";

export interface Replayed {
  readonly state: LiveState;
  /** The snapshot that the store had, and whether that was of no use. */
  readonly header?: SnapshotHeader;
  readonly isDamaged: boolean;
  /** How far the log went. */
  readonly until: number;
}

/** Its name stands for all but the log that a state depends on, so no other model or release reads it. */
export function slotOf(served: Served, store: Store, storeId: string): SnapshotSlot {
  const { deleted, stores } = inheritedBy(served, storeId);
  const basis = [manifest.version, storeId, stores, deleted.filter(([salt]) => salt !== storeId)];
  return new SnapshotSlot(store, `${served.id}-${hash("sha256", JSON.stringify(basis)).slice(0, 12)}`);
}

export function snapshotOf(state: LiveState): SnapshotContent {
  const { position, lineage } = state;
  return { position, lineage, heeded: lineage === "" ? position : state.heeded, data: serialize(state.save()) };
}

/** A newer Node writes what an older cannot read. */
function opened(header: SnapshotHeader, data: Buffer): StateSnapshot | undefined {
  try {
    return { header, saved: deserialize(data) };
  } catch {
    return undefined;
  }
}

/** Lets requests be answered meanwhile. With `isWhole`, it goes through the whole log, and reads no snapshot. */
export async function replay(served: Served, store: Store, signal: AbortSignal, isWhole = false): Promise<Replayed> {
  const { store: id } = await store.since(0, 0);
  const { header, data } = isWhole ? {} : await slotOf(served, store, id).read();
  const { head } = await store.since(0, 0);

  async function pass(clock?: Clock): Promise<Replayed> {
    const snapshot = header && data && header.position <= head ? opened(header, data) : undefined;
    const { changes } = await readChanges(store, snapshot?.header.position);
    await setImmediate(undefined, { signal });
    const state = new LiveState(served, id, { snapshot, changes, clock });
    for await (const page of pagesOf(store, state.position)) {
      state.follow(page);
      await setImmediate(undefined, { signal });
    }
    return { state, header, isDamaged: Boolean(header && !snapshot), until: state.position };
  }

  const first = await pass();
  if (first.state.stale !== "counts") return first;
  // A late event has moved the times of those before it.
  const second = await pass(first.state.ranking?.clock.copy());
  // That clock may have heard events that were deleted between the two.
  if (second.state.masks.lastDeletion > first.state.masks.lastDeletion) second.state.stale = "entries";
  return second;
}
