// Snapshots of servers' states, in the store's table of keys and values: one for each model, in parts.
//
// A writer claims the model's snapshot, writes the parts, and then swaps the header. Each of those writes depends on the claim
// still being its own, so writers never mix, and a crash leaves the old snapshot whole. The next claim removes what was left.

import { hash, randomUUID } from "node:crypto";
import { z } from "zod";
import { DAY } from "../base/durations.ts";
import { range } from "../base/grouping.ts";
import { type KeyValues, type KeyValueWrite, under } from "./key-values.ts";
import { readChanges, type Store } from "./store.ts";

const PART_BYTES = 3 << 16;
const PARTS_AT_ONCE = 8;
/** A writer that has written nothing for so many milliseconds is taken to be dead. */
const LEASE = 5000;
const MOST_LISTED = 1000;

const headerSchema = z.object({
  id: z.string(),
  /** It has the log up to here, and nothing of a user who was deleted up to `heeded`. */
  position: z.number(),
  heeded: z.number(),
  /** Whether it has a copy of a fitted plan's histories, from before a deletion that the fit did not know of. */
  isFitOutdated: z.boolean().optional(),
  /** See `LiveState.lineage`. */
  lineage: z.string(),
  bytes: z
    .int()
    .min(0)
    .max(2 ** 32),
  checksum: z.string(),
  /** When it was last written to. */
  time: z.number(),
});
export type SnapshotHeader = z.output<typeof headerSchema>;
export type SnapshotContent = Pick<SnapshotHeader, "position" | "heeded" | "isFitOutdated" | "lineage"> & {
  readonly data: Buffer;
};

/** Empty if there is none, and without `data` if it is damaged. */
export interface StoredSnapshot {
  readonly header?: SnapshotHeader;
  readonly data?: Buffer;
}

const keys = {
  header: (name = "") => `snapshot/${name}`,
  /** The header of one that is being written. */
  claim: (name = "") => `snapshotClaim/${name}`,
  part: (id: string, part: number) => `snapshotPart/${id}/${part}`,
  /** When the log is next to be counted from its start. */
  recount: (name: string) => `recount/${name}`,
  /** The model whose coming last set off a scrub. */
  scrubbedFor: "scrubbedFor",
};

function headerOf(text: string | null): SnapshotHeader | undefined {
  try {
    return headerSchema.parse(JSON.parse(`${text}`));
  } catch {
    return undefined;
  }
}

const partsOf = (header: SnapshotHeader | undefined): string[] =>
  header ? Array.from(range(Math.ceil(header.bytes / PART_BYTES)), (part) => keys.part(header.id, part)) : [];

const removing = (all: readonly string[]): KeyValueWrite["changes"] => all.map((key) => [key, null]);

/** The snapshot of one model. */
export class SnapshotSlot {
  readonly #table: KeyValues;
  readonly #name: string;

  constructor(store: Store, name: string) {
    this.#table = store.lists;
    this.#name = name;
  }

  async header(): Promise<SnapshotHeader | undefined> {
    const [text] = await this.#table.get([keys.header(this.#name)]);
    return headerOf(text);
  }

  async read(): Promise<StoredSnapshot> {
    const header = await this.header();
    if (!header) return {};
    const parts = partsOf(header);
    const data = Buffer.alloc(header.bytes);
    for (let from = 0; from < parts.length; from += PARTS_AT_ONCE)
      for (const [place, text] of (await this.#table.get(parts.slice(from, from + PARTS_AT_ONCE))).entries())
        data.write(text ?? "", (from + place) * PART_BYTES, "base64");
    if (hash("sha256", data) === header.checksum) return { header, data };
    return (await this.header())?.id === header.id ? { header } : this.read();
  }

  /**
   * Once no other process is writing one, asks for the content that is to replace the snapshot with this header. Gives the new
   * header, unless there was no content or another writer came between.
   */
  async write(
    contentFor: (current: SnapshotHeader | undefined) => SnapshotContent | undefined,
    signal: AbortSignal,
  ): Promise<SnapshotHeader | undefined> {
    const claimKey = keys.claim(this.#name);
    let [claim] = await this.#table.get([claimKey]);
    const abandoned = headerOf(claim);
    if (abandoned && Math.abs(Date.now() - abandoned.time) < LEASE) return undefined;
    const step = async (header: SnapshotHeader | undefined, changes: KeyValueWrite["changes"]) => {
      const expected = [claimKey, claim] as const;
      claim = header ? JSON.stringify({ ...header, time: Date.now() }) : null;
      return this.#table.write({ expected, changes: [...changes, [claimKey, claim]] });
    };

    const blank = { id: randomUUID(), position: 0, heeded: 0, lineage: "", bytes: 0, checksum: "", time: 0 };
    if (!(await step(blank, removing(partsOf(abandoned))))) return undefined;
    const current = await this.header();
    const content = contentFor(current);
    if (!content) return void (await step(undefined, []));
    const { data, ...about } = content;
    const header = { ...blank, ...about, bytes: data.length, checksum: hash("sha256", data), time: Date.now() };
    const parts = partsOf(header);
    for (let from = 0; from < parts.length; from += PARTS_AT_ONCE) {
      if (signal.aborted) return void (await step(undefined, removing(parts)));
      const changes = parts.slice(from, from + PARTS_AT_ONCE).map((key, place) => {
        const start = (from + place) * PART_BYTES;
        return [key, data.toString("base64", start, start + PART_BYTES)] as const;
      });
      if (!(await step(header, changes))) return undefined;
    }
    const swap = [...removing(partsOf(current)), [keys.header(this.#name), JSON.stringify(header)] as const];
    if (header.lineage === "") swap.push([keys.recount(this.#name), null]);
    if (!(await step(undefined, swap))) return undefined;
    // They are of models that are no longer served. One that still is writes its own again.
    await dropSnapshots(this.#table, ({ time }) => time < Date.now() - DAY, false);
    return header;
  }

  /** Of all who ask, one gets true, `wait` milliseconds after the first asked. Should it crash, another does after as long again. */
  async claimRecount(wait: number): Promise<boolean> {
    const key = keys.recount(this.#name);
    const [due] = await this.#table.get([key]);
    if (due !== null && Date.now() < Number(due)) return false;
    const isTaken = await this.#table.write({ expected: [key, due], changes: [[key, `${Date.now() + wait}`]] });
    return isTaken && due !== null;
  }
}

/** Those that are being written first, so that none becomes a snapshot in between. */
async function dropSnapshots(
  table: KeyValues,
  isUnwanted: (header: SnapshotHeader) => boolean,
  erases: boolean,
): Promise<void> {
  for (const prefix of [keys.claim(), keys.header()])
    for (const [key, text] of await table.range(under(prefix, MOST_LISTED))) {
      const header = headerOf(text);
      if (!header || !isUnwanted(header)) continue;
      const isDropped = await table.write({
        expected: [key, text],
        changes: removing([key, ...partsOf(header)]),
        erases,
      });
      if (!isDropped) return dropSnapshots(table, isUnwanted, erases);
    }
}

/** True for only one of the servers that take up a model. A scrub rewrites the whole store, so once is enough. */
export async function claimScrub({ lists }: Store, model: string): Promise<boolean> {
  const [last] = await lists.get([keys.scrubbedFor]);
  return last !== model && lists.write({ expected: [keys.scrubbedFor, last], changes: [[keys.scrubbedFor, model]] });
}

/** Drops every snapshot that may have something of a deleted user, and takes the bytes of all that was deleted out of the store's files. */
export async function scrubStore(store: Store, signal: AbortSignal): Promise<void> {
  const last = (await readChanges(store)).changes.findLast(({ type }) => type === "deletion")?.position ?? 0;
  await dropSnapshots(store.lists, ({ heeded, isFitOutdated = false }) => heeded < last || isFitOutdated, true);
  await store.scrub(signal);
}
