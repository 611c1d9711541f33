// The split of a top-N training, and the utility matrices that its retrievers are fitted to, as files.

import { join } from "node:path";
import { z } from "zod";
import { Draft } from "../../base/atomic.ts";
import { indexIds } from "../../base/ids.ts";
import { option } from "../../base/option-names.ts";
import { parseOptions } from "../../base/options.ts";
import { checkpoint, noting, quiet, type Run, type RunOptions, runFields } from "../../base/run.ts";
import { type Events, type EventTable, eventColumns, type ReadOptions, readFields } from "../../dataset/events.ts";
import { type Histories, loadHistories } from "../../dataset/histories.ts";
import { interactionMatrix } from "../../dataset/interactions.ts";
import { openWithRoles, ROLE_KINDS } from "../../dataset/roles.ts";
import { type ParsedSplit, splitEvents, splitField } from "../../dataset/splits.ts";
import { type Engine, ORDINAL, type Table } from "../../engine/engine.ts";
import { withEngine } from "../../engine/open.ts";
import { countWhere } from "../../engine/query.ts";
import { greater } from "../../expr/conditions.ts";
import { type Batch, literal } from "../../expr/tree.ts";
import { checkOutputPath } from "../../features/outputs.ts";
import { readColumns } from "../../io/columns.ts";
import type { InputFile } from "../../io/input-files.ts";
import { queried } from "../../io/queries.ts";
import type { Source } from "../../io/source.ts";
import { draftTable } from "../../io/write.ts";
import type { CommonOptions } from "../shared/options.ts";
import { readEventLog, readListEvents } from "./read.ts";

export interface PrepareListsOptions
  extends ReadOptions,
    Pick<CommonOptions, "split" | "repeats" | "keepBots" | "store">,
    RunOptions {
  readonly task: "recommend";
  /** The folder for train.parquet, validation.parquet, test.parquet and matrix/. */
  readonly out: string;
  /** Goes on even if the users or the times look wrong. */
  readonly force?: boolean;
}

const PARTS = ["train", "validation", "test"] as const;
/** What a model is fitted on: to be validated, to be tested, and to be served. */
const MATRICES = ["train", "train-validation", "all"] as const;

interface PartFile {
  readonly file: string;
  readonly events: number;
  readonly positives: number;
}

interface MatrixFile {
  readonly file: string;
  readonly pairs: number;
}

export interface PreparedLists {
  readonly split: ParsedSplit;
  /** The shape of every matrix. */
  readonly users: number;
  readonly items: number;
  readonly parts: Readonly<Record<(typeof PARTS)[number], PartFile>>;
  readonly matrices: Readonly<Record<(typeof MATRICES)[number], MatrixFile>>;
  /** Everything that was inferred or skipped. */
  readonly notes: readonly string[];
}

const prepareOptions = z.strictObject({
  ...readFields,
  ...runFields,
  task: z.literal("recommend"),
  out: z.string().min(1),
  split: splitField,
  repeats: z.boolean().default(false),
  keepBots: z.boolean().optional(),
  force: z.boolean().optional(),
  store: z.string().min(1).optional(),
});

export async function prepareLists(source: Source, given: PrepareListsOptions): Promise<PreparedLists> {
  const options = parseOptions(prepareOptions, given, 'options for the task "recommend"');
  const partFile = (name: string) => join(options.out, `${name}.parquet`);
  const matrixFile = (name: string) => partFile(join("matrix", name));
  for (const file of [...PARTS.map(partFile), ...MATRICES.map(matrixFile)]) checkOutputPath(file, [source]);
  const run = noting(options);
  return withEngine(run, async (engine) => {
    await checkpoint(run, { stage: "Reading" });
    const opened = await openWithRoles(engine, queried(source, options), options, run);
    const data = await readEventLog({ engine, options, run }, opened);
    const events = await readListEvents(engine, data, { ...options, columns: data.columns }, run);
    const { split, all, validation, test } = await splitEvents(engine, events, options, run);
    const partTables = { train: validation[0].known, validation: validation[0].unseen, test: test.unseen };
    const matrixTables = { train: validation[0].known, "train-validation": test.known, all };
    const withRoles = await roleJoiner(engine, data.files, events, run);
    const log = await loadHistories(engine, all);

    const parts: Record<string, PartFile> = {};
    const matrices: Record<string, MatrixFile> = {};
    await Draft.with(async (draft) => {
      for (const [done, name] of PARTS.entries()) {
        await checkpoint(run, { stage: "Writing the parts", done, total: PARTS.length });
        await draftTable(draft, engine, withRoles(partTables[name]), partFile(name));
        const tests = { events: literal(true, "boolean"), positives: greater(eventColumns.quantity, 0) };
        parts[name] = { file: partFile(name), ...(await countWhere(engine, partTables[name], tests)) };
        if (parts[name].events === 0) run.onNote(`The ${name} part has no events. Change with ${option("split")}.`);
      }
      for (const [done, name] of MATRICES.entries()) {
        await checkpoint(run, { stage: "Writing the matrices", done, total: MATRICES.length });
        const entries = entriesOf(name === "all" ? log : await loadHistories(engine, matrixTables[name]), log);
        await draftTable(draft, engine, await engine.load(MATRIX_SCHEMA, [entries]), matrixFile(name));
        matrices[name] = { file: matrixFile(name), pairs: entries.length };
      }
    }, run.signal);
    return {
      split,
      users: log.users.length,
      items: log.items.length,
      parts,
      matrices,
      notes: run.notes,
    } as PreparedLists;
  });
}

/** Gives the function from some events to a table of their roles, which reads back as those same events. */
async function roleJoiner(
  engine: Engine,
  files: readonly InputFile[],
  { roles }: Events,
  run: Run,
): Promise<(part: EventTable) => Table> {
  const kindsOf = (...names: (keyof typeof ROLE_KINDS)[]) =>
    Object.fromEntries(names.filter((role) => role in roles).map((role) => [role, ROLE_KINDS[role]]));
  // Events have their users as sign-ins leave them, and only a weight and a quantity in place of the other roles.
  const kept = kindsOf("user", "item", "time", "session");
  const folded = kindsOf("event", "rating", "weight");
  const read = await readColumns(engine, files, { item: "id", ...folded }, roles, quiet(run));
  const listed = (table: string, schema: typeof kept) =>
    Object.keys(schema).map((role) => `${table}.${engine.dialect.name(role)}`);
  const list = [`l.${ORDINAL}`, ...listed("l", kept), ...listed("r", folded)];
  return ({ sql }) => ({
    sql: `(SELECT ${list} FROM ${sql} AS l JOIN ${read.sql} AS r ON l.${ORDINAL} = r.${ORDINAL})`,
    schema: { ...kept, ...folded },
  });
}

const MATRIX_SCHEMA = { user: "id", item: "id", row: "integer", column: "integer", strength: "number" } as const;

/** The positive interactions, with their users and items numbered as in the `whole` log. */
function entriesOf(part: Histories, whole: Histories): Batch {
  const { offsets, items, weights } = interactionMatrix(part);
  const owners = new Int32Array(items.length);
  for (const user of part.users.keys()) owners.fill(user, offsets[user], offsets[user + 1]);
  const named = (codes: Int32Array, ids: readonly string[]) => Array.from(codes, (code) => ids[code]);
  function numbered(codes: Int32Array, ids: readonly string[], all: readonly string[]): Float64Array {
    const places = indexIds(all);
    const numbers = ids.map((id) => places.get(id) as number);
    return new Float64Array(codes).map((code) => numbers[code]);
  }
  return {
    length: items.length,
    columns: {
      user: named(owners, part.users),
      item: named(items, part.items),
      row: numbered(owners, part.users, whole.users),
      column: numbered(items, part.items, whole.items),
      strength: new Float64Array(weights),
    },
  };
}
