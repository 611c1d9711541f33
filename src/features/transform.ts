import { RecsmithError, UsageError } from "../base/errors.ts";
import { checkpoint, type Run } from "../base/run.ts";
import { counted, listed, quoted } from "../base/words.ts";
import type { Source } from "../data/read/source.ts";
import { type Engine, ORDINAL, type Table } from "../engine/engine.ts";
import { project } from "../engine/project.ts";
import { countWhere, filter, ordinal, select, union } from "../engine/query.ts";
import { subtract } from "../expr/arithmetic.ts";
import { atLeast } from "../expr/conditions.ts";
import { type Exprs, nodesOf } from "../expr/rewrite.ts";
import { column, columnsOf, retyped, type Schema } from "../expr/tree.ts";
import { fingerprints } from "./fingerprint.ts";
import { checkPlaced, columnsIn, type Input, neededColumns, readInput, type TableOptions } from "./inputs.ts";
import { readJoins } from "./joins.ts";
import { isHistory } from "./nodes.ts";
import { columnExprs, type Layout } from "./outputs.ts";
import { resolve } from "./resolve.ts";
import { runnable, type State, TRAINED } from "./state.ts";

export interface Applying extends TableOptions {
  /** Other rows that these rows' histories should see, such as the validation period before a test table. */
  readonly history?: Source;
  /** Takes the rows as new even if they look like the training table. */
  readonly newRows?: boolean;
}

export const OUT_OF_FOLD = "This is the table that the plan was fitted on, so target encodings are out of fold.";

/** With fewer rows than this, new rows can match the training table's keys by chance. */
const TELLING_ROWS = 1000;

/** The output columns for a source, as a table that has not yet been run. */
export async function transformSource(
  engine: Engine,
  state: State,
  layout: readonly Layout[],
  source: Source,
  options: Applying,
  run: Run,
): Promise<{ table: Table; rows: number }> {
  const { inputs, joins, ledgers, id, columns: earlier } = state.settings;
  if (options.history && ledgers.length === 0)
    throw new UsageError("A history was given, but the plan has no history features.");
  checkPlaced(options.columns ?? {}, { ...earlier, ...inputs } as Schema);
  await checkpoint(run, { stage: "Reading" });
  const tables = await readJoins(engine, joins, options.tables ?? {}, state.tables, run);
  const forNewRows = runnable(state.exprs, joins, tables, false);
  const read = (rows: Source, needed: Schema) =>
    readInput(engine, rows, { ...options, schema: inputs, needed, earlier }, run);

  const needed = neededColumns(inputs, forNewRows);
  const input = await read(source, Object.fromEntries(Object.entries(needed).filter(([name]) => name !== id)));
  const byFolds = nodesOf(state.exprs).some(({ op }) => op === "isTrainingTable");
  const training = !options.newRows && (await isTrainingTable(engine, state, input, needed, byFolds));
  const missed = input.absent.filter((name) => Object.hasOwn(columnsIn(inputs, forNewRows), name));
  if (missed.length > 0)
    run.onNote(
      `${input.label} has no ${listed(missed.map(quoted))}, taken as null: it passes through empty, and adds nothing to histories.`,
    );
  if (byFolds)
    run.onNote(
      training
        ? OUT_OF_FOLD
        : "This is not the table that the plan was fitted on, so target encodings use all the training rows.",
    );
  if (training && ledgers.length > 0)
    run.onNote("This is the table that the plan was fitted on, so histories start again from its first row.");

  let rows: Table = input;
  if (options.history) {
    const given = await read(options.history, columnsIn(inputs, nodesOf(forNewRows).filter(isHistory)));
    rows = union([
      select(engine, given, { ...columnsOf(inputs), [ORDINAL]: retyped(subtract(ordinal, given.rows), "integer") }),
      input,
    ]);
  }
  const context = { engine, run, specs: ledgers, snapshots: training ? undefined : state.snapshots };
  const { table, outputs } = await resolve(
    context,
    rows,
    training ? runnable(state.exprs, joins, tables, true) : forNewRows,
  );
  const own = options.history ? filter(engine, table, atLeast(ordinal, 0)) : table;
  if (id !== undefined) await noteTrainingRows(engine, own, outputs, id, run);
  return { table: await project(engine, own, columnExprs(layout, outputs)), rows: input.rows };
}

async function isTrainingTable(
  engine: Engine,
  { settings: { inputs, training } }: State,
  input: Input,
  needed: Schema,
  byFolds: boolean,
): Promise<boolean> {
  if (training?.rows !== input.rows) return false;
  const lacking = input.absent.length > 0;
  const [found] = await fingerprints(engine, input, input.rows, [Object.keys(lacking ? needed : inputs)]);
  if (found !== (lacking ? training.known : training.whole)) return false;
  if (!lacking) return true;
  if (!byFolds || input.rows < TELLING_ROWS) return false;
  throw new RecsmithError(
    `${input.label} looks like the training table without ${listed(input.absent.map(quoted))}, and its own labels would leak into its encodings. Add what it lacks or, if these are new rows, say --new-rows.`,
  );
}

async function noteTrainingRows(engine: Engine, table: Table, outputs: Exprs, id: string, run: Run): Promise<void> {
  const flags = await project(engine, table, { trained: outputs[TRAINED] });
  const { trained } = await countWhere(engine, flags, { trained: column("trained", "boolean") });
  run.onNote(
    `Target encodings are out of fold for ${counted(trained, "row")} whose ${quoted(id)} was in training, and use all the training rows for the rest.`,
  );
}
