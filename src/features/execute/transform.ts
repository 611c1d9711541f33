import { RecsmithError, UsageError } from "../../base/errors.ts";
import { option } from "../../base/option-names.ts";
import { checkpoint, type Run } from "../../base/run.ts";
import { counted, listed, quoted } from "../../base/words.ts";
import type { Engine } from "../../engine/engine.ts";
import { nodesOf } from "../../expr/rewrite.ts";
import type { Condition, Schema } from "../../expr/tree.ts";
import type { HistorySqlOptions } from "../../io/queries.ts";
import type { Source } from "../../io/source.ts";
import { checkPlaced, columnsIn, keyColumns, neededColumns, readInput, type TableOptions } from "../inputs.ts";
import { readJoins } from "../joins.ts";
import { overlapsTraining } from "../leakage/overlap.ts";
import { isTrainingTable } from "../leakage/recognition.ts";
import { isFitted, isHistory } from "../nodes.ts";
import { columnExprs, type Layout } from "../outputs.ts";
import { type PlanState, type RowsAre, runnable, TRAINED } from "../state.ts";
import { relationOf } from "./executors.ts";
import { withGivenHistory, withoutGiven, withoutObserved } from "./given-history.ts";
import type { Outputs } from "./relation.ts";
import { counts } from "./relation.ts";
import { type Resolved, resolve } from "./resolve.ts";

export interface Applying extends TableOptions, HistorySqlOptions {
  /** Other rows that these rows' histories should see, such as the validation period before a test table. */
  readonly history?: Source;
  /** Takes the rows as new even if they look like the training table. */
  readonly newRows?: boolean;
}

export const OUT_OF_FOLD = "This is the table that the plan was fitted on, so target encodings are out of fold.";

/** The output columns for a source, which have not yet been worked out. */
export async function transformSource(
  engine: Engine,
  state: PlanState,
  layout: readonly Layout[],
  source: Source,
  options: Applying,
  run: Run,
): Promise<Outputs & { rows: number }> {
  const { inputs, joins, stateSpecs, id, columns: earlier } = state.settings;
  if (options.history && stateSpecs.length === 0)
    throw new UsageError("A history was given, but the plan has no history features.");
  checkPlaced(options.columns ?? {}, { ...earlier, ...inputs } as Schema);
  await checkpoint(run, { stage: "Reading" });
  const tables = await readJoins(engine, joins, options.tables ?? {}, state.tables, run);
  const treesFor = (rows: RowsAre) => runnable(state.exprs, joins, tables, rows);
  const forNewRows = treesFor("new");
  const read = (rows: Source, needed: Schema) =>
    readInput(
      engine,
      rows,
      {
        ...options,
        schema: inputs,
        needed,
        keys: keyColumns(inputs, state.exprs),
        earlier,
        columnFormats: state.settings.columnFormats,
      },
      run,
    );

  const input = await read(source, neededColumns(inputs, forNewRows));
  // Without ids, folds are worked out again from the statistics that were left unfitted.
  const unfitted = nodesOf(state.exprs).filter(isFitted);
  const forFolds = id === undefined ? Object.keys(columnsIn(inputs, unfitted)) : [id];
  const training = !options.newRows && (await isTrainingTable(state.settings.training, input, forFolds));
  const isNamed = id !== undefined && !input.absent.includes(id);
  if (!training && !options.newRows && !isNamed && (await overlapsTraining({ ...state, tables }, input, run)))
    throw new RecsmithError(
      `${input.label} shares many rows with the training table, and is not that table, so their own labels would leak into their target encodings. Transform the whole training table and then filter or extend the result, or name each row's id in the plan: features(schema, { id }). If these are all new rows, say ${option("newRows", true)}.`,
    );
  const missed = Object.keys(columnsIn(inputs, forNewRows)).filter((name) => input.absent.includes(name));
  if (missed.length > 0)
    run.onNote(
      `${input.label} has no ${listed(missed.map(quoted))}, taken as null: it passes through empty, and adds nothing to histories.`,
    );
  if (unfitted.length > 0)
    run.onNote(
      training
        ? OUT_OF_FOLD
        : "This is not the table that the plan was fitted on, so target encodings use all the training rows.",
    );
  if (training && stateSpecs.length > 0)
    run.onNote("This is the table that the plan was fitted on, so histories start again from its first row.");

  const given =
    options.history && (await read(options.history, columnsIn(inputs, nodesOf(forNewRows).filter(isHistory))));
  const all = given ? await withGivenHistory(engine, input, given, run) : input;
  const rows = training ? all : await withoutObserved(engine, all, state, run);
  const context = { run, specs: stateSpecs, snapshots: training ? undefined : state.snapshots };
  const resolved = await resolve(
    context,
    rows === input ? input.relation : relationOf(engine, rows, run),
    options.newRows ? forNewRows : treesFor(training ? "training" : "other"),
  );
  if (id !== undefined) await noteTrainingRows(resolved, id, run);
  return { ...ownFeatures(resolved, layout), rows: input.rows };
}

/** The output columns of the rows that were not given only as history. */
export const ownFeatures = ({ relation, outputs }: Resolved, layout: readonly Layout[]): Outputs => ({
  relation: withoutGiven(relation),
  exprs: columnExprs(layout, outputs),
});

async function noteTrainingRows({ relation, outputs }: Resolved, id: string, run: Run): Promise<void> {
  const { trained } = await counts(withoutGiven(relation), { trained: outputs[TRAINED] as Condition });
  run.onNote(
    `Target encodings are out of fold for ${counted(trained, "row")} whose ${quoted(id)} was in training, and use all the training rows for the rest.`,
  );
}
