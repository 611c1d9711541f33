// A click model on later files, which are read by the rules of its training.

import { RecsmithError, UsageError } from "../../base/errors.ts";
import { mapValues } from "../../base/grouping.ts";
import { columnOption } from "../../base/option-names.ts";
import { checkpoint, quiet, type Run } from "../../base/run.ts";
import { counted, listed, quoted } from "../../base/words.ts";
import { countExamples, labelRows } from "../../dataset/examples/label.ts";
import { unpackPool } from "../../dataset/examples/negatives.ts";
import { atRequestTime } from "../../dataset/examples/requests.ts";
import { isExample, readRows, roleName } from "../../dataset/examples/rows.ts";
import { type ExampleRules, neededRoles } from "../../dataset/examples/rules.ts";
import { openWithRoles, ROLES, type Role } from "../../dataset/roles.ts";
import type { Engine, Table } from "../../engine/engine.ts";
import { countWhere, filter } from "../../engine/query.ts";
import { not } from "../../expr/conditions.ts";
import { literal } from "../../expr/tree.ts";
import { ownRowColumns } from "../../features/inputs.ts";
import { overlapsTraining } from "../../features/leakage/overlap.ts";
import { columnExprs } from "../../features/outputs.ts";
import { layoutOf, runnable } from "../../features/state.ts";
import { type ColumnRef, describeReading, hasColumn, type InputFile, labelOf, rowCount } from "../../io/input-files.ts";
import type { Source } from "../../io/source.ts";
import type { LaterOptions } from "../shared/later-options.ts";
import type { Predicted } from "../task.ts";
import type { ClickContents, ClickEvaluation } from "./contents.ts";
import { type Continuing, featuresOf, planInput, streamInputs } from "./examples.ts";
import { planOutputs } from "./feature-columns.ts";
import { measureClicks } from "./measure.ts";
import type { ClickPredictor } from "./predictor.ts";
import { findTrained } from "./trained.ts";

/** If training had no header, a file has the columns of training in their order, with or without the label. */
async function openLater(
  engine: Engine,
  source: Source,
  { rules }: ClickContents["settings"],
  run: LaterOptions & Run,
): Promise<InputFile[]> {
  const { positions, roles, from, labelling } = rules;
  const names = Object.values(from).map(String);
  const files = await openWithRoles(engine, source, run, run, names, roles);
  return files.map((file) => {
    if (!positions) return file;
    const without = (...lacking: (string | undefined)[]) => positions.filter((name) => !lacking.includes(name));
    const afterwards = labelling.by === "column" ? [roles.position, roles.weight] : [];
    const fitting = [positions, without(roles.label), without(roles.label, ...afterwards)].find(
      ({ length }) => length === file.names.length,
    );
    if (fitting) return { ...file, names: fitting };
    throw new RecsmithError(
      `${file.label} has ${counted(file.names.length, "column")}, and the model was trained on ${positions.length} with no header.`,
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
  use: "predict" | "evaluate",
  run: LaterOptions & Run,
) {
  const { plan, settings } = contents;
  await checkpoint(run, { stage: "Reading" });
  const files = await openLater(engine, source, settings, run);
  run.onNote(describeReading(files));
  const lacksLabel = (settings.rules.positions?.length ?? 0) > files[0].names.length;
  const unlabelled = lacksLabel || (use === "predict" && plan.settings.stateSpecs.length === 0);
  const rules = movedRules(settings.rules, { ...run.columns, ...(unlabelled && { label: null }) });
  const outputs = columnExprs(layoutOf(plan), runnable(plan.exprs, plan.settings.joins, plan.tables, "new"));
  const needed = [
    ...Object.keys(
      ownRowColumns(
        rules.schema,
        planOutputs(settings.featureColumns).map(({ name }) => outputs[name]),
      ),
    ),
    ...(use === "evaluate" ? neededRoles(rules).map(roleName) : []),
  ];
  const rows = await readRows(engine, files, rules, (name) => needed.includes(name), run, plan.settings.columnFormats);
  if (!rules.hasRequests) return { files, rules, rows };
  if (!files.some((file) => rules.roles.query && hasColumn(file, rules.roles.query)))
    run.onNote(
      `${labelOf(files)} has no request id, so its rows${rules.roles.time ? " of each time" : ""} are taken as one list. Name the column with ${columnOption("query")}.`,
    );
  return { files, rules, rows: await atRequestTime(engine, rows, rules) };
}

async function readHistory(
  engine: Engine,
  contents: ClickContents,
  run: LaterOptions & Run,
): Promise<Table | undefined> {
  if (!run.history) return undefined;
  if (contents.plan.settings.stateSpecs.length === 0) {
    run.onNote("The model has no history features, so it does not need the given history.");
    return undefined;
  }
  const { rows, rules } = await readLater(engine, contents, run.history, "predict", run);
  return labelRows(engine, rows, rules, quiet(run));
}

/** A prediction for every row, by its ordinal. */
export async function predictClicks(
  engine: Engine,
  predictor: ClickPredictor,
  source: Source,
  run: LaterOptions & Run,
): Promise<Predicted> {
  const { contents } = predictor;
  const { featureColumns } = contents.settings;
  const { files, rules, rows } = await readLater(engine, contents, source, "predict", run);
  const isTrained = await findTrained(engine, rows, rules, contents.settings.trained, run);
  const history = await readHistory(engine, contents, run);
  const predictions = new Float64Array(rowCount(files));
  let done = 0;
  async function score(table: Table, how: Continuing, heard: Run): Promise<void> {
    const features = await featuresOf(
      engine,
      { plan: contents.plan, rules },
      table,
      { ...how, own: literal(true, "boolean") },
      heard,
    );
    for await (const { inputs, ordinals } of streamInputs(engine, table, features, featureColumns)) {
      await checkpoint(run, { stage: "Predicting", done, total: predictions.length });
      for (const [row, prediction] of predictor.predictions(inputs).entries()) predictions[ordinals[row]] = prediction;
      done += inputs.length;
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
  return { files, predictions };
}

/** The labelled rows that the model was not trained on, and any given history. */
export async function readHeldOut(
  engine: Engine,
  predictor: ClickPredictor,
  source: Source,
  run: LaterOptions & Run,
): Promise<{ table: Table; history?: Table }> {
  const { files, rules, rows } = await readLater(engine, predictor.contents, source, "evaluate", run);
  const isTrained = await findTrained(engine, rows, rules, predictor.contents.settings.trained, run);
  const { trained } = await countWhere(engine, rows, { trained: isTrained });
  if (trained === rowCount(files))
    throw new RecsmithError(`The model was trained on every row of ${labelOf(files)}. Give other rows.`);
  if (trained > 0) run.onNote(`Skipped ${counted(trained, "row")} that the model was trained on.`);
  const { plan, negatives } = predictor.contents;
  const table = await labelRows(
    engine,
    filter(engine, rows, not(isTrained)),
    rules,
    run,
    negatives && unpackPool(negatives),
  );
  const examples = planInput(
    engine,
    filter(engine, table, isExample),
    rules,
    plan.settings.inputs,
    { labels: true },
    run,
  );
  if (await overlapsTraining(plan, examples, run))
    throw new RecsmithError(
      `The model was trained on many rows of ${labelOf(files)}, so the figures would be better than new rows will give. Leave those out, or give all the training rows first, in their order.`,
    );
  if ((await countExamples(engine, table)).examples === 0)
    throw new RecsmithError(`There is no new example with a label in ${labelOf(files)}.`);
  return { table, history: await readHistory(engine, predictor.contents, run) };
}

export async function evaluateClicks(
  engine: Engine,
  predictor: ClickPredictor,
  source: Source,
  run: LaterOptions & Run,
): Promise<ClickEvaluation> {
  const { table, history } = await readHeldOut(engine, predictor, source, run);
  return measureClicks(engine, predictor, table, history, run);
}
