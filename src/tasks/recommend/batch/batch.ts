import { z } from "zod";
import { groupBy } from "../../../base/grouping.ts";
import { parseOptions } from "../../../base/options.ts";
import { type Run, type RunOptions, runFields } from "../../../base/run.ts";
import { counted } from "../../../base/words.ts";
import { type ReadOptions, readFields } from "../../../dataset/events.ts";
import { editsOf } from "../../../dataset/intake/changes.ts";
import { type FoundRoles, findRoles, openWithRoles } from "../../../dataset/roles.ts";
import type { Engine } from "../../../engine/engine.ts";
import { withEngine } from "../../../engine/open.ts";
import { batchOf, fetchBatch, inOrder } from "../../../engine/query.ts";
import type { Batch, Schema } from "../../../expr/tree.ts";
import { readColumns } from "../../../io/columns.ts";
import { isHeaderless, labelOf } from "../../../io/input-files.ts";
import type { Source } from "../../../io/source.ts";
import { outputFormat, writeTable } from "../../../io/write.ts";
import { BUILT_IN } from "../../../models/registry.ts";
import { describeExplanation } from "../../../pipeline/explain.ts";
import { type ListOptions, listFields, type ParsedListOptions } from "../../../pipeline/options.ts";
import type { Recommendation } from "../../../pipeline/pipeline.ts";
import { checkRequest, noteUnknown } from "../../../pipeline/request.ts";
import { itemsNamed } from "../../../pipeline/rules/rules.ts";
import { missingFrom } from "../../contents.ts";
import { type Able, internalsOf, pipelineOf } from "../../recommender.ts";
import type { TaskName } from "../../table.ts";
import type { RecommendContents } from "../report.ts";
import { searchedOnGpu } from "./gpu.ts";
import type { BatchUser } from "./lists.ts";
import { BatchThreads } from "./threads.ts";

export interface BatchOptions extends ListOptions, RunOptions, Pick<ReadOptions, "columns" | "header"> {
  /** A table with a column of users, who need not be known. Default: every known user. */
  readonly for?: Source;
  /** A table of users and items, such as last week's lists. No user gets their own of these. */
  readonly exclude?: Source;
}

type Entries = Recommendation | readonly Recommendation[];

const BATCH_ROWS = 8192;

const batchOptions = z.strictObject({
  ...runFields,
  ...listFields,
  columns: readFields.columns,
  header: readFields.header,
  for: z.custom<Source>().optional(),
  exclude: z.custom<Source>().optional(),
});

/** Each user's list in turn. */
export async function* recommendAll<Name extends TaskName>(
  recommender: Able<Name, "recommend">,
  given: BatchOptions = {},
): AsyncGenerator<Recommendation[]> {
  const options = parseOptions(batchOptions, given, "options");
  const pipeline = pipelineOf(recommender);
  const { contents, changes, registry } = internalsOf(recommender);
  const { dataset } = pipeline;
  const read = (source: Source, needed: readonly ("user" | "item")[]) =>
    withEngine(options, (engine) => readIds(engine, source, needed, pipeline.contents.settings.roles, options));

  const users = options.for
    ? [...new Set((await read(options.for, ["user"])).map(([user]) => user))]
    : recommender.users;
  const strangers = users.filter((user) => !dataset.userIndex.has(user)).length;
  if (options.for)
    options.onNote(
      `Lists for ${counted(users.length, "user")}, of whom ${strangers.toLocaleString("en-US")} have no events in the model.`,
    );
  const pairs = options.exclude ? await read(options.exclude, ["user", "item"]) : [];
  const excluded = groupBy(
    pairs.filter(([, item]) => dataset.itemIndex.has(item)),
    ([user]) => user,
  );
  const applied = users.reduce((sum, user) => sum + (excluded.get(user)?.length ?? 0), 0);
  if (options.exclude)
    options.onNote(
      `Of ${counted(pairs.length, "pair")} to exclude, ${applied.toLocaleString("en-US")} name one of these users and a known item.`,
    );

  noteUnknown(dataset, itemsNamed({ ...options, pin: [] }), options);
  const batch = users.map((user): BatchUser => ({ user, exclude: excluded.get(user)?.map(([, item]) => item) }));
  const request = Object.fromEntries(Object.entries(options).filter(([name]) => name in listFields));
  const needsPlugins = missingFrom(BUILT_IN, contents).length > 0;
  const isOnOneThread = needsPlugins && registry.configFile === undefined && options.threads > 1;
  if (isOnOneThread)
    options.onNote("This batch has one thread. Others can get a model's plugins only if they came from `loadConfig`.");
  const setup = {
    configFile: needsPlugins ? registry.configFile : undefined,
    contents: { ...contents, exported: undefined } as RecommendContents,
    edits: editsOf(changes, "item"),
    options: request as ParsedListOptions,
  };
  checkRequest(pipeline.context, setup.options);
  const threads = new BatchThreads(pipeline, setup, batch.length, isOnOneThread ? { ...options, threads: 1 } : options);
  try {
    let done = 0;
    for await (const searched of searchedOnGpu(pipeline, setup.options, batch, threads, options)) {
      yield* threads.take("list", searched);
      done += searched.length;
    }
    yield* threads.take("list", batch.slice(done));
  } finally {
    await threads.close();
  }
}

/** The ids in each row that has them all. A table of one column is that column, whatever its name. */
async function readIds(
  engine: Engine,
  source: Source,
  needed: readonly ("user" | "item")[],
  trained: FoundRoles,
  options: Pick<ReadOptions, "columns" | "header"> & Run,
): Promise<string[][]> {
  const files = await openWithRoles(engine, source, { ...options, mayBeEmpty: needed.includes("item") }, options, [
    ...Object.values(trained),
    "id",
    "email",
  ]);
  const [first] = files;
  if (!first) return [];
  const usual = (role: "user" | "item", place: number) =>
    isHeaderless(first) || first.names.length === 1
      ? first.names[place]
      : first.names.find((name) => name === trained[role]);
  const given = Object.fromEntries(needed.map((role, place) => [role, options.columns?.[role] ?? usual(role, place)]));
  const roles = await findRoles(engine, files, given, { needed, optional: [] });
  const schema: Schema = Object.fromEntries(needed.map((role) => [role, "id"]));
  const table = await readColumns(engine, files, schema, roles, options);
  const { length, columns } = await fetchBatch(engine, inOrder(table, needed.map(engine.dialect.name)), schema);
  const rows = Array.from({ length }, (_, row) => needed.map((role) => columns[role][row] as string)).filter((ids) =>
    ids.every(Boolean),
  );
  if (rows.length < length)
    options.onNote(
      `Skipped ${counted(length - rows.length, "row")} of ${labelOf(files)} with no ${needed.join(" or ")}.`,
    );
  return rows;
}

const COLUMNS: Schema = {
  user: "id",
  item: "id",
  title: "text",
  rank: "integer",
  score: "number",
  fallback: "boolean",
  because: "text",
  features: "text",
};
const OPTIONAL = ["user", "title", "because", "features"];

/** Writes one list or many as CSV, JSON Lines or Parquet, by the path's extension. Gives the number of rows. */
export async function writeLists(
  lists: AsyncIterable<Entries> | Iterable<Entries>,
  path: string,
  options: RunOptions = {},
): Promise<number> {
  const run = parseOptions(z.strictObject(runFields), options, "options");
  outputFormat(path);
  let rows = 0;
  const met = new Set<string>();
  async function* batches(): AsyncGenerator<Batch> {
    const pending: object[] = [];
    for await (const entries of lists) {
      for (const entry of [entries].flat()) {
        pending.push({ ...entry, ...describeExplanation(entry) });
        for (const name of OPTIONAL) if (name in entry) met.add(name);
        rows++;
      }
      if (pending.length >= BATCH_ROWS) yield batchOf(pending.splice(0), COLUMNS);
    }
    yield batchOf(pending, COLUMNS);
  }
  await withEngine(run, async (engine) => {
    const table = await engine.load(COLUMNS, batches());
    if (rows === 0) met.add("user");
    const written = Object.entries(COLUMNS).filter(([name]) => met.has(name) || !OPTIONAL.includes(name));
    await writeTable(engine, { ...table, schema: Object.fromEntries(written) }, path);
  });
  return rows;
}
