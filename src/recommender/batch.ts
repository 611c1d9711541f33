import { z } from "zod";
import { parseOptions } from "../base/options.ts";
import { checkpoint, type RunOptions, runFields } from "../base/run.ts";
import { outputFormat, writeTable } from "../data/write.ts";
import { withEngine } from "../engine/open.ts";
import { batchOf } from "../engine/query.ts";
import type { Batch, Schema } from "../expr/tree.ts";
import type { Recommendation } from "./lists/lists.ts";
import type { Recommender } from "./recommender.ts";

type Entries = Recommendation | readonly Recommendation[];

const BATCH_ROWS = 8192;
const USERS_PER_CHECKPOINT = 500;

/** Each known user's list in turn. */
export async function* recommendAll(
  recommender: Recommender,
  options: RunOptions & { readonly n?: number } = {},
): AsyncGenerator<Recommendation[]> {
  const { n, ...run } = parseOptions(z.strictObject({ ...runFields, n: z.number().optional() }), options, "options");
  const { users } = recommender;
  for (const [done, user] of users.entries()) {
    if (done % USERS_PER_CHECKPOINT === 0) await checkpoint(run, { stage: "Recommending", done, total: users.length });
    yield recommender.recommend({ user, n });
  }
}

/** Writes one list or many as CSV, JSON Lines or Parquet, by the path's extension. Gives the number of rows. */
export async function writeLists(
  lists: AsyncIterable<Entries> | Iterable<Entries>,
  path: string,
  options: RunOptions = {},
): Promise<number> {
  const run = parseOptions(z.strictObject(runFields), options, "options");
  outputFormat(path);
  const anonymous: Schema = { item: "id", rank: "integer", score: "number", fallback: "boolean" };
  const schema: Schema = { user: "id", ...anonymous };
  let rows = 0;
  let named = false;
  async function* batches(): AsyncGenerator<Batch> {
    const pending: Recommendation[] = [];
    for await (const entries of lists) {
      const list = [entries].flat();
      for (const entry of list) pending.push(entry);
      rows += list.length;
      named ||= list[0]?.user !== undefined;
      if (pending.length >= BATCH_ROWS) yield batchOf(pending.splice(0), schema);
    }
    yield batchOf(pending, schema);
  }
  await withEngine(run, async (engine) => {
    const table = await engine.load(schema, batches());
    await writeTable(engine, { ...table, schema: named || rows === 0 ? schema : anonymous }, path);
  });
  return rows;
}
