// From a model's snapshot and the log after it to a state, and from a state to a snapshot.

import { hash, randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { deserialize, serialize } from "node:v8";
import { manifest } from "../base/package.ts";
import type { Clock } from "../pipeline/clock.ts";
import { type SnapshotContent, type SnapshotHeader, SnapshotSlot, type StoredSnapshot } from "../store/snapshots.ts";
import { pagesOf, readChanges, type Store } from "../store/store.ts";
import { SNAPSHOT_EVERY } from "./limits.ts";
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
  const { position, stale } = state;
  // What made it stale is left to the next recount.
  const lineage = stale ? randomUUID() : state.lineage;
  return {
    position,
    lineage,
    heeded: lineage === "" ? position : state.heeded,
    isFitOutdated: Boolean(state.plan && state.masks.isUnheeded),
    data: serialize(state.save()),
  };
}

/** A newer Node writes what an older cannot read. */
function opened(header: SnapshotHeader, data: Buffer): StateSnapshot | undefined {
  try {
    return { header, saved: deserialize(data) };
  } catch {
    return undefined;
  }
}

/** From the model's snapshot, if there is one. It lets requests be answered meanwhile. */
export async function replay(served: Served, store: Store, signal: AbortSignal): Promise<Replayed> {
  const slot = slotOf(served, store, (await store.since(0, 0)).store);
  const stored = await slot.read();
  const replayed = await replayFrom(stored, served, store, signal);
  const { state, header, isDamaged } = replayed;
  const from = header && !isDamaged ? header.position : state.start;
  // Or a long replay would start over for each deletion that came during it, and might never end.
  if (state.stale && state.position - from > 2 * SNAPSHOT_EVERY)
    await slot.write((current) => (current?.id === header?.id ? snapshotOf(state) : undefined), signal);
  return replayed;
}

/** From the start of the log. */
export const replayAll = async (served: Served, store: Store, signal: AbortSignal): Promise<LiveState> =>
  (await replayFrom({}, served, store, signal)).state;

async function replayFrom(
  { header, data }: StoredSnapshot,
  served: Served,
  store: Store,
  signal: AbortSignal,
): Promise<Replayed> {
  const { store: id, head } = await store.since(0, 0);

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
