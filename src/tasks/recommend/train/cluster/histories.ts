// Every user's events, on their way from the cluster to the model's folder.

import { appendFile, mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { encodeArray, NUMERIC } from "../../../../base/arrays.ts";
import { openFileArray } from "../../../../base/file-array.ts";
import { keysOf, mapValues } from "../../../../base/grouping.ts";
import { checkpoint, type Run } from "../../../../base/run.ts";
import { explainFullScratch } from "../../../../base/scratch.ts";
import { counted } from "../../../../base/words.ts";
import { type HeldHistories, listOwners } from "../../../../dataset/histories.ts";
import { type EventTables, inPages } from "./tables.ts";

const TYPES = { item: "int32", time: "float64", eventWeight: "float32", quantity: "float32" } as const;

export async function fetchHistories(
  { engine, numbered, size, events }: EventTables,
  run: Run,
): Promise<Omit<HeldHistories, "items">> {
  const { owners, offsets } = await listOwners(engine, numbered);
  const folder = await mkdtemp(join(engine.scratch, "histories-"));
  const total = size.events;
  let done = 0;
  try {
    for await (const { length, columns } of inPages(engine, await events(), { key: "owner", order: "step", offsets })) {
      await checkpoint(run, { stage: `Fetching ${counted(total, "event")}`, done, total });
      for (const name of keysOf(TYPES))
        await appendFile(
          join(folder, name),
          encodeArray(new NUMERIC[TYPES[name]](columns[name] as Float64Array)).bytes,
        );
      done += length;
    }
  } catch (error) {
    throw explainFullScratch(error);
  }
  const files = mapValues(TYPES, (type, name) => openFileArray(join(folder, name), type));
  return {
    ...(files as Pick<HeldHistories, keyof typeof TYPES>),
    users: owners as string[],
    offsets,
    span: Float64Array.of(size.first, size.last),
  };
}
