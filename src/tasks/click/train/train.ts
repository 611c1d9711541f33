// Training a click model.

import type { Arrays } from "../../../base/arrays.ts";
import { UsageError } from "../../../base/errors.ts";
import { mapValues } from "../../../base/grouping.ts";
import { option } from "../../../base/option-names.ts";
import { checkpoint, quiet } from "../../../base/run.ts";
import { continuedRoles } from "../../../dataset/events.ts";
import { asLaterFile, labelForTraining } from "../../../dataset/examples/label.ts";
import { packPool, poolOf } from "../../../dataset/examples/negatives.ts";
import { findRequests } from "../../../dataset/examples/requests.ts";
import { readRows } from "../../../dataset/examples/rows.ts";
import { type ExampleRules, inferExampleRules } from "../../../dataset/examples/rules.ts";
import { splitExamples } from "../../../dataset/examples/split.ts";
import type { Holdout } from "../../../dataset/splits.ts";
import type { Table } from "../../../engine/engine.ts";
import type { Schema } from "../../../expr/tree.ts";
import { isBarred } from "../../../features/auto/classify.ts";
import { columnsIn } from "../../../features/inputs.ts";
import { readJoins } from "../../../features/joins.ts";
import { definition } from "../../../features/plan.ts";
import { findColumn, hasColumn, type InputFile } from "../../../io/input-files.ts";
import { KIND_OF_MEANING } from "../../../io/meanings.ts";
import { usableColumns } from "../../../io/names.ts";
import { meanOf } from "../../../metrics/classification.ts";
import { fitModel } from "../../../models/fit.ts";
import { chooseMetric } from "../../../tune/selection.ts";
import type { TrainingOptions } from "../../shared/options.ts";
import { runProtocol, type TrainingSteps } from "../../shared/protocol.ts";
import type { Training, TrainingData } from "../../task.ts";
import type { ClickContents, ClickEvaluation } from "../contents.ts";
import { narrow, suits } from "../feature-columns.ts";
import { measureClicks } from "../measure.ts";
import { ClickPredictor } from "../predictor.ts";
import { describeTrained } from "../trained.ts";
import { type ClickChoice, chooseRankers, lineUp } from "./choose.ts";
import { clickDistributions } from "./distributions.ts";
import { automaticFeatures, checkGivenFeatures } from "./features.ts";
import { type ClickTraining, prepareTraining } from "./fit.ts";
import { joinAttributes } from "./joins.ts";
import { findPositionBias } from "./positions.ts";
import { prunedAs } from "./prune.ts";

export async function trainClicks(
  { engine, registry, options: asked, run, reused }: Training<ClickContents>,
  { files, changes, exported }: TrainingData,
): Promise<ClickContents> {
  const { rankers } = registry;
  const options = reused ? withEarlierColumns(asked, reused, files[0]) : asked;
  if (chooseMetric(registry.clickMetrics, options.metric).name !== "logLoss" && !options.trials && !reused)
    throw new UsageError(
      `For clicks, ${option("metric")} is what tuning serves. Turn tuning on with ${option("trials")}.`,
    );
  const given = options.features?.[definition];
  if (given && options.kinds)
    throw new UsageError(`${option("kinds")} is for automatic features, and a config declares its own kinds.`);
  const inputs = given && columnsIn(given.inputs, given.outputs);
  const isLogged = (name: string) => hasColumn(files[0], name) || Object.keys(options.tables).length === 0;
  const logKinds = Object.entries(options.kinds ?? {}).filter(([name]) => isLogged(name));
  const kinds = mapValues(Object.fromEntries(logKinds), (meaning) => KIND_OF_MEANING[meaning]);
  const inferred = await inferExampleRules(
    engine,
    files,
    { ...options, kinds, inputs: given?.id ? { ...inputs, [given.id]: given.inputs[given.id] } : inputs },
    run,
  );
  const read = await readRows(engine, files, inferred, () => true, run);
  const { rules, rows } = await findRequests(engine, read, inferred, reused?.settings.rules, run);
  const { table, examples, positives } = await labelForTraining(engine, rows, rules, run);
  if (examples > engine.fetchLimit)
    run.onNote(
      `Features are fitted on all the examples. Rankers learn, and are measured, on samples of about ${engine.fetchLimit.toLocaleString("en-US")}.`,
    );
  const split = await splitExamples(engine, table, rules, options.split, run);
  const parts = {
    ...split,
    validation: [] as Holdout<Table>[],
    test: await asLaterFile(engine, split.test, rules, run),
  };
  for (const holdout of split.validation) parts.validation.push(await asLaterFile(engine, holdout, rules, run));
  const attributeKinds = Object.fromEntries(Object.entries(options.kinds ?? {}).filter(([name]) => !isLogged(name)));
  const attributeTables = given
    ? { joins: [], tables: await readJoins(engine, given.joins, options.tables, {}, run) }
    : await joinAttributes(engine, rows, rules, { ...options, kinds: attributeKinds, deleted: changes.deleted }, run);
  const unjoined = reused?.plan.settings.joins.find(({ name }) => !(name in attributeTables.tables));
  if (unjoined) throw new UsageError(`The earlier model was trained with --${unjoined.name}. Give it again.`);
  const context: ClickTraining = {
    engine,
    registry,
    rules,
    columnFormats: read.columnFormats,
    positionBias: await findPositionBias(engine, parts.validation[0].known, rules, run),
    tables: attributeTables.tables,
  };

  const steps: TrainingSteps<Table, ClickChoice, ClickContents, ClickEvaluation> = {
    async choose(validation) {
      await checkpoint(run, { stage: "Judging the columns" });
      const [{ known }] = validation;
      const setting = {
        rules,
        families: (reused?.settings.members ?? lineUp(registry, options, rules)).map(
          ({ model }) => rankers[model].family,
        ),
        positionBias: context.positionBias,
        overTime: parts.split.by === "time",
      };
      const declared = logKinds.map(
        ([name, meaning]) => [usableColumns(files)[findColumn(files[0], name)].name, meaning] as const,
      );
      const features = given
        ? await checkGivenFeatures(engine, known, rules, given, run)
        : await automaticFeatures(engine, known, setting, new Map(declared), attributeTables, run);
      if (reused?.report) {
        const { model, members } = reused.report;
        const kept = prunedAs(reused, features);
        return { model, members, bias: reused.settings.bias, features: kept, validation: [], tuning: [] };
      }
      return chooseRankers(context, features, options, validation, run);
    },
    async fit(part, { features, members, bias }, stage) {
      const prepared = await prepareTraining(context, features, part, stage);
      const { plan, featureColumns, training } = prepared;
      const fitted: Arrays[] = [];
      for (const member of members) {
        const { featureColumns: fields, pick } = narrow(featureColumns, suits(rankers[member.model].family));
        fitted.push(
          await fitModel(
            member.model,
            rankers[member.model],
            { fields, training: pick(training) },
            member.options,
            stage,
          ),
        );
      }
      const settings = {
        rules: onlyInputs(rules, plan.settings.inputs),
        featureColumns,
        members,
        bias,
        baseRate: meanOf(training.outcomes.labels, training.outcomes.weights),
      };
      const distributions = part === parts.all ? await clickDistributions(prepared, stage) : undefined;
      return { task: "click", settings, plan, rankers: fitted, distributions };
    },
    measure: (contents, part, stage) =>
      measureClicks(engine, new ClickPredictor(contents, registry), part, undefined, quiet(stage)),
  };

  const { choice, test, fitted } = await runProtocol(steps, parts, run);
  const { model, members, validation, tuning, features } = choice;
  const { labelling } = rules;
  return {
    ...fitted,
    // Only histories follow live events.
    ...(fitted.plan.settings.stateSpecs.length > 0 && { exported }),
    ...(labelling.by === "negatives" && {
      negatives: packPool(await poolOf(engine, table, fitted.settings.rules, labelling.negatives)),
    }),
    settings: { ...fitted.settings, trained: await describeTrained(engine, rows, fitted.settings.rules, run) },
    report: {
      task: "click",
      model,
      members,
      examples,
      positives,
      seed: run.seed,
      split: parts.split,
      validation,
      ...(context.positionBias.length > 0 && { positionBias: context.positionBias }),
      tuning,
      test,
      importances: new ClickPredictor(fitted, registry).importances,
      columns: features.columns,
      features: features.source,
      pruned: features.pruned,
      notes: run.notes,
    },
  };
}

/** The earlier model's roles, and the columns that it left out: one may have been what gives the label away. */
function withEarlierColumns(
  options: TrainingOptions,
  { settings, report }: ClickContents,
  file: InputFile,
): TrainingOptions {
  if (Boolean(report?.features) === Boolean(options.features))
    throw new UsageError(
      `The earlier model was trained ${options.features ? "without" : "with"} ${option("features")}, and so must this one be.`,
    );
  const barred = Object.entries(report?.columns ?? {}).filter(
    ([name, verdict]) => isBarred(verdict) && hasColumn(file, name),
  );
  const kinds = { ...Object.fromEntries(barred.map(([name]) => [name, "useless" as const])), ...options.kinds };
  const columns = { ...continuedRoles(settings.rules.roles, file.names), ...options.columns };
  return { ...options, columns, kinds: options.features ? undefined : kinds };
}

/** Later files need only the columns that the plan reads. */
function onlyInputs(rules: ExampleRules, inputs: Schema): ExampleRules {
  const kept = <Value>(all: Readonly<Record<string, Value>>) =>
    Object.fromEntries(Object.entries(all).filter(([name]) => Object.hasOwn(inputs, name)));
  return { ...rules, schema: kept(rules.schema), from: kept(rules.from) };
}
