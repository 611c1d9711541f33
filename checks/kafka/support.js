import { afterAll, beforeAll } from "vitest";
import { withStore } from "../../src/store/open.ts";
import { pagesOf } from "../../src/store/store.ts";
import { useFolder } from "../../test/support/harness.js";
import { killAll } from "../serving/processes.js";
import { startKafka } from "./broker.js";

/** One broker for a file's tests. */
export function useKafka(options) {
  const { fresh } = useFolder();
  const kafka = {};
  beforeAll(async () => void Object.assign(kafka, await startKafka(fresh("kafka"), options)));
  afterAll(async () => {
    await kafka.stop?.();
    killAll();
  });
  return { kafka, fresh };
}

export const entriesIn = (store, type = "event") =>
  withStore(store, async (opened) => {
    const all = [];
    for await (const { entries } of pagesOf(opened, 0)) all.push(...entries.filter((entry) => entry.type === type));
    return all;
  });

export const logOf = (server) => server.log().split("\n").slice(0, -1).map(JSON.parse);

/** The sum of the offsets that a group has committed. */
export async function committedBy(kafka, groupId) {
  const [{ topics }] = await kafka.admin.listConsumerGroupOffsets({ groups: [groupId] });
  const offsets = topics.flatMap(({ partitions }) => partitions.map(({ committedOffset }) => Number(committedOffset)));
  return offsets.reduce((sum, offset) => sum + Math.max(0, offset), 0);
}
