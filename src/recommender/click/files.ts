// A click model on later files, which are read by the rules of its training.

import { RecsmithError, UsageError } from "../../base/errors.ts";
import { mapValues } from "../../base/grouping.ts";
import { checkpoint, quiet, type Run } from "../../base/run.ts";
import { counted, listed, quoted } from "../../base/words.ts";
import { countExamples, labelRows } from "../../data/examples/label.ts";
import { unpackPool } from "../../data/examples/negatives.ts";
import { isExample, readRows, roleName } from "../../data/examples/rows.ts";
import { type ExampleRules, neededRoles } from "../../data/examples/rules.ts";
import { type ColumnRef, describeReading, labelOf, rowCount, type Sheet } from "../../data/read/sheets.ts";
import type { Source } from "../../data/read/source.ts";
import { openWithRoles, ROLES, type Role } from "../../data/roles.ts";
import { type Engine, ORDINAL, type Table } from "../../engine/engine.ts";
import { countWhere, filter } from "../../engine/query.ts";
import { not } from "../../expr/conditions.ts";
import { literal } from "../../expr/tree.ts";
import { ownRowColumns } from "../../features/inputs.ts";
import { columnExprs } from "../../features/outputs.ts";
import { overlapsTraining } from "../../features/overlap.ts";
import { layoutOf, runnable } from "../../features/state.ts";
import { sigmoid } from "../../metrics/classification.ts";
import type { ClickContents, ClickEvaluation } from "./contents.ts";
import { type Continuing, featuresOf, planInput, streamFeeds } from "./examples.ts";
import { inputsOf } from "./feeds.ts";
import { measureClicks } from "./measure.ts";
import type { Predictor } from "./predictor.ts";
import { findTrained } from "./trained.ts";

export interface LaterOptions {
  /** Where a role or a feature's column is, if not where it was in training. */
  readonly columns?: Readonly<Record<string, ColumnRef | null | undefined>>;
  readonly header?: boolean;
  /** Rows between the end of training and these, for history features to see. */
  readonly history?: Source;
}

/** If training had no header, a file has the columns of training in their order, with or without the label. */
async function openLater(
  engine: Engine,
  source: Source,
  { rules }: ClickContents["settings"],
  { header, columns }: LaterOptions,
  run: Run,
): Promise<Sheet[]> {
  const { positions, roles, from } = rules;
  const names = [...Object.values(roles), ...Object.values(from)].map(String);
  const sheets = await openWithRoles(engine, source, { columns, header }, run, names);
  return sheets.map((sheet) => {
    if (!positions) return sheet;
    const fitting = [positions, positions.filter((name) => name !== roles.label)].find(
      ({ length }) => length === sheet.names.length,
    );
    if (fitting) return { ...sheet, names: fitting };
    throw new RecsmithError(
      `${sheet.label} has ${counted(sheet.names.length, "column")}, and the model was trained on ${positions.length} with no header.`,
    );
  });
}

function movedRules(rules: ExampleRules, columns: LaterOptions["columns"] = {}): ExampleRules {
  const unknown = Object.keys(columns).find(
    (name) => !Object.hasOwn(rules.from, name) && !ROLES.includes(name as Role),
  );
  if (unknown)
    throw new UsageError(
      `${quoted(unknown)} is neither a role nor one of the model's columns: ${listed(Object.keys(rules.from).map(quoted))}.`,
    );
  const ofRole = (place: ColumnRef) => columns[ROLES.find((role) => rules.roles[role] === place) ?? ""];
  const roles = ROLES.flatMap((role) => {
    const place = columns[role] === undefined ? rules.roles[role] : columns[role];
    return place ? [[role, `${place}`]] : [];
  });
  return {
    ...rules,
    roles: Object.fromEntries(roles),
    from: mapValues(
      rules.from,
      (place, name) => (Object.hasOwn(columns, name) ? columns[name] : null) ?? ofRole(place) ?? place,
    ),
  };
}

/** To be evaluated, a file must also have what labels are made from. Otherwise labels matter only to histories. */
async function readLater(
  engine: Engine,
  contents: ClickContents,
  source: Source,
  options: LaterOptions,
  use: "predict" | "evaluate",
  run: Run,
) {
  const { plan, settings } = contents;
  await checkpoint(run, { stage: "Reading" });
  const sheets = await openLater(engine, source, settings, options, run);
  run.onNote(describeReading(sheets));
  const lacksLabel = settings.rules.positions?.length === sheets[0].names.length + 1;
  const unlabelled = lacksLabel || (use === "predict" && plan.settings.ledgers.length === 0);
  const rules = movedRules(settings.rules, { ...options.columns, ...(unlabelled && { label: null }) });
  const outputs = columnExprs(layoutOf(plan), runnable(plan.exprs, plan.settings.joins, plan.tables, "new"));
  const needed = [
    ...Object.keys(
      ownRowColumns(
        rules.schema,
        settings.feeds.map(({ name }) => outputs[name]),
      ),
    ),
    ...(use === "evaluate" ? neededRoles(rules).map(roleName) : []),
  ];
  const rows = await readRows(engine, sheets, rules, (name) => needed.includes(name), run, plan.settings.habits);
  return { sheets, rules, rows };
}

async function readHistory(
  engine: Engine,
  contents: ClickContents,
  options: LaterOptions,
  run: Run,
): Promise<Table | undefined> {
  if (!options.history) return undefined;
  if (contents.plan.settings.ledgers.length === 0) {
    run.onNote("The model has no history features, so it does not need the given history.");
    return undefined;
  }
  const { rows, rules } = await readLater(engine, contents, options.history, options, "predict", run);
  return labelRows(engine, rows, rules, quiet(run));
}

/** A probability for every row, by its ordinal. */
export async function predictClicks(
  engine: Engine,
  predictor: Predictor,
  source: Source,
  options: LaterOptions,
  run: Run,
): Promise<{ sheets: Sheet[]; predictions: Float64Array }> {
  const { contents } = predictor;
  const { feeds } = contents.settings;
  const { sheets, rules, rows } = await readLater(engine, contents, source, options, "predict", run);
  const isTrained = await findTrained(engine, rows, rules, contents.settings.trained);
  const history = await readHistory(engine, contents, options, run);
  const predictions = new Float64Array(rowCount(sheets));
  let done = 0;
  async function score(table: Table, how: Continuing, heard: Run): Promise<void> {
    const features = await featuresOf(
      engine,
      { plan: contents.plan, rules },
      table,
      { ...how, own: literal(true, "boolean") },
      heard,
    );
    for await (const batch of streamFeeds(engine, features, feeds)) {
      await checkpoint(run, { stage: "Predicting", done, total: predictions.length });
      const ordinals = batch.columns[ORDINAL] as Float64Array;
      for (const [row, margin] of predictor.margins(inputsOf(batch, feeds)).entries())
        predictions[ordinals[row]] = sigmoid(margin);
      done += batch.length;
    }
  }

  const { trained } = await countWhere(engine, rows, { trained: isTrained });
  if (trained > 0) {
    run.onNote(
      `The model was trained on ${counted(trained, "row")} of these, so their predictions look better than new rows' will.`,
    );
    const old = filter(engine, rows, isTrained);
    const labelled = rules.labelling.by === "funnel" ? await labelRows(engine, old, rules, quiet(run)) : old;
    await score(labelled, { labels: true, afresh: true }, quiet(run));
  }
  if (done < predictions.length) await score(filter(engine, rows, not(isTrained)), { labels: false, history }, run);
  return { sheets, predictions };
}

export async function evaluateClicks(
  engine: Engine,
  predictor: Predictor,
  source: Source,
  options: LaterOptions,
  run: Run,
): Promise<ClickEvaluation> {
  const { sheets, rules, rows } = await readLater(engine, predictor.contents, source, options, "evaluate", run);
  const isTrained = await findTrained(engine, rows, rules, predictor.contents.settings.trained);
  const { trained } = await countWhere(engine, rows, { trained: isTrained });
  if (trained === rowCount(sheets))
    throw new RecsmithError(`The model was trained on every row of ${labelOf(sheets)}. Give other rows.`);
  if (trained > 0) run.onNote(`Skipped ${counted(trained, "row")} that the model was trained on.`);
  const { plan, negatives } = predictor.contents;
  const table = await labelRows(
    engine,
    filter(engine, rows, not(isTrained)),
    rules,
    run,
    negatives && unpackPool(negatives),
  );
  const examples = planInput(engine, filter(engine, table, isExample), rules, plan.settings.inputs, { labels: true });
  if (await overlapsTraining(engine, plan, examples, run))
    throw new RecsmithError(
      `The model was trained on many rows of ${labelOf(sheets)}, so the figures would be better than new rows will give. Leave those out, or give all the training rows first, in their order.`,
    );
  if ((await countExamples(engine, table)).examples === 0)
    throw new RecsmithError(`There is no new example with a label in ${labelOf(sheets)}.`);
  return measureClicks(engine, predictor, table, await readHistory(engine, predictor.contents, options, run), run);
}
