import { type Engine, ORDINAL } from "../engine/engine.ts";
import { fetchBatch } from "../engine/query.ts";
import type { EventTable } from "./events.ts";

/** One user's events, oldest first. Items are indices into a catalogue. */
export type History = {
  readonly item: Int32Array;
  /** NaN where the log has no times. */
  readonly time: Float64Array;
  readonly worth: Float32Array;
  readonly amount: Float32Array;
};

/** Every user's events, end to end. Users and items are numbered in the order in which the source first has them. */
export type Histories = History & {
  readonly users: readonly string[];
  readonly items: readonly string[];
  /** User u's events are at offsets[u] up to offsets[u + 1]. */
  readonly offsets: Int32Array;
};

export function historyOf({ offsets, item, time, worth, amount }: Histories, user: number): History {
  const [from, to] = [offsets[user], offsets[user + 1]];
  return {
    item: item.subarray(from, to),
    time: time.subarray(from, to),
    worth: worth.subarray(from, to),
    amount: amount.subarray(from, to),
  };
}

export async function loadHistories(engine: Engine, events: EventTable): Promise<Histories> {
  const users = await numberIds(engine, events, "user");
  const items = await numberIds(engine, events, "item");
  const offsets = new Int32Array(users.ids.length + 1);
  users.counts.forEach((count, user) => {
    offsets[user + 1] = offsets[user] + count;
  });
  const length = offsets[users.ids.length];
  const all: History = {
    item: new Int32Array(length),
    time: new Float64Array(length),
    worth: new Float32Array(length),
    amount: new Float32Array(length),
  };
  const query = `SELECT items.code AS item, time, worth, amount FROM ${events.sql} AS events
    JOIN ${users.table} AS users ON users.id = events.user
    JOIN ${items.table} AS items ON items.id = events.item
    ORDER BY users.code, time, ${ORDINAL}`;
  let filled = 0;
  for await (const batch of engine.stream(query)) {
    for (const [name, array] of Object.entries(all)) array.set(batch.columns[name] as Float64Array, filled);
    filled += batch.length;
  }
  return { users: users.ids, items: items.ids, offsets, ...all };
}

async function numberIds(
  engine: Engine,
  events: EventTable,
  role: "user" | "item",
): Promise<{ table: string; ids: string[]; counts: Float64Array }> {
  const table =
    await engine.store(`SELECT events.${role} AS id, count(*) AS n, row_number() OVER (ORDER BY min(${ORDINAL})) - 1 AS code
    FROM ${events.sql} AS events GROUP BY events.${role}`);
  const { columns } = await fetchBatch(engine, `SELECT id, n FROM ${table} ORDER BY code`, { id: "id", n: "integer" });
  return { table, ids: columns.id as string[], counts: columns.n as Float64Array };
}
