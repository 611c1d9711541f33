// The click task: a calibrated probability for each row.

import type { Arrays } from "../../base/arrays.ts";
import { UsageError } from "../../base/errors.ts";
import { mapValues } from "../../base/grouping.ts";
import { checkpoint, type NotingRun, quiet } from "../../base/run.ts";
import { continuedRoles } from "../../data/events.ts";
import { asLaterFile, labelForTraining } from "../../data/examples/label.ts";
import { packPool, poolOf } from "../../data/examples/negatives.ts";
import { readRows } from "../../data/examples/rows.ts";
import { type ExampleRules, inferExampleRules } from "../../data/examples/rules.ts";
import { splitExamples } from "../../data/examples/split.ts";
import { KIND_OF_MEANING } from "../../data/read/meanings.ts";
import { usableColumns } from "../../data/read/names.ts";
import { findColumn, hasColumn, type Sheet } from "../../data/read/sheets.ts";
import type { Holdout } from "../../data/splits.ts";
import type { Engine, Table } from "../../engine/engine.ts";
import type { Schema } from "../../expr/tree.ts";
import { isBarred } from "../../features/auto/judge.ts";
import { columnsIn } from "../../features/inputs.ts";
import { readJoins } from "../../features/joins.ts";
import { definition } from "../../features/plan.ts";
import { meanOf } from "../../metrics/classification.ts";
import { fitModel } from "../../models/fit.ts";
import { rankers } from "../../models/rankers.ts";
import type { ClickContents, ClickEvaluation } from "../../recommender/click/contents.ts";
import { SAMPLE_EXAMPLES } from "../../recommender/click/examples.ts";
import { narrow, suits } from "../../recommender/click/feeds.ts";
import { measureClicks } from "../../recommender/click/measure.ts";
import { Predictor } from "../../recommender/click/predictor.ts";
import { describeTrained } from "../../recommender/click/trained.ts";
import { chooseMetric } from "../contest.ts";
import type { Settled } from "../options.ts";
import { type Task, trainTask } from "../protocol.ts";
import { type Choice, CLICK_METRICS, chooseRankers, rankerNames } from "./choose.ts";
import { automaticFeatures, checkGivenFeatures } from "./features.ts";
import { type Context, prepareTraining } from "./fit.ts";
import { joinSides } from "./sides.ts";

export async function trainClicks(
  engine: Engine,
  sheets: readonly Sheet[],
  asked: Settled,
  run: NotingRun,
  reused?: ClickContents,
): Promise<ClickContents> {
  const options = reused ? withEarlierColumns(asked, reused, sheets[0]) : asked;
  if (chooseMetric(CLICK_METRICS, options.metric) !== "logLoss" && !options.trials && !reused)
    throw new UsageError("For clicks, --metric is what tuning serves. Turn tuning on with --trials N.");
  const given = options.features?.[definition];
  if (given && options.kinds)
    throw new UsageError("--kinds is for automatic features, and a config declares its own kinds.");
  const inputs = given && columnsIn(given.inputs, given.outputs);
  const isLogged = (name: string) => hasColumn(sheets[0], name) || Object.keys(options.tables).length === 0;
  const logKinds = Object.entries(options.kinds ?? {}).filter(([name]) => isLogged(name));
  const kinds = mapValues(Object.fromEntries(logKinds), (meaning) => KIND_OF_MEANING[meaning]);
  const rules = await inferExampleRules(
    engine,
    sheets,
    { ...options, kinds, inputs: given?.id ? { ...inputs, [given.id]: given.inputs[given.id] } : inputs },
    run,
  );
  const rows = await readRows(engine, sheets, rules, () => true, run);
  const { table, examples, positives } = await labelForTraining(engine, rows, rules, run);
  if (engine.cluster && examples > SAMPLE_EXAMPLES)
    run.onNote(
      `Features are fitted on all the examples. Rankers learn, and are measured, on samples of about ${SAMPLE_EXAMPLES.toLocaleString("en-US")}.`,
    );
  const split = await splitExamples(engine, table, rules, options.split, run);
  const parts = {
    ...split,
    validation: [] as Holdout<Table>[],
    test: await asLaterFile(engine, split.test, rules, run),
  };
  for (const holdout of split.validation) parts.validation.push(await asLaterFile(engine, holdout, rules, run));
  const sideKinds = Object.fromEntries(Object.entries(options.kinds ?? {}).filter(([name]) => !isLogged(name)));
  const sides = given
    ? { joins: [], tables: await readJoins(engine, given.joins, options.tables, {}, run) }
    : await joinSides(engine, rows, rules, { ...options, kinds: sideKinds }, run);
  const unjoined = reused?.plan.settings.joins.find(({ name }) => !(name in sides.tables));
  if (unjoined) throw new UsageError(`The earlier model was trained with --${unjoined.name}. Give it again.`);
  const context: Context = {
    engine,
    rules,
    habits: rows.habits,
    tables: sides.tables,
  };

  const task: Task<Table, Choice, ClickContents, ClickEvaluation> = {
    async choose(validation) {
      await checkpoint(run, { stage: "Judging the columns" });
      const [{ known }] = validation;
      const setting = {
        rules,
        families: (reused?.settings.members.map(({ model }) => model) ?? rankerNames(options)).map(
          (model) => rankers[model].family,
        ),
        overTime: parts.split.by === "time",
      };
      const told = logKinds.map(
        ([name, meaning]) => [usableColumns(sheets)[findColumn(sheets[0], name)].name, meaning] as const,
      );
      const features = given
        ? await checkGivenFeatures(engine, known, rules, given, run)
        : await automaticFeatures(engine, known, setting, new Map(told), sides, run);
      if (reused?.report) {
        const { model, members } = reused.report;
        const kept = reused.plan.settings.ledgers.length > 0 ? features : (features.plainer ?? features);
        return { model, members, bias: reused.settings.bias, features: kept, validation: [], tuning: [] };
      }
      return chooseRankers(context, features, options, validation, run);
    },
    async fit(part, { features, members, bias }, stage) {
      const { plan, feeds, training } = await prepareTraining(context, features.plan, part, stage);
      const fitted: Arrays[] = [];
      for (const member of members) {
        const { feeds: fields, pick } = narrow(feeds, suits(rankers[member.model].family));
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
        feeds,
        members,
        bias,
        baseRate: meanOf(training.labels),
      };
      return { task: "click", settings, plan, rankers: fitted };
    },
    measure: (contents, part, stage) => measureClicks(engine, new Predictor(contents), part, undefined, quiet(stage)),
  };

  const { choice, test, fitted } = await trainTask(task, parts, run);
  const { model, members, validation, tuning, features } = choice;
  const { labelling } = rules;
  return {
    ...fitted,
    ...(labelling.by === "negatives" && {
      negatives: packPool(await poolOf(engine, table, fitted.settings.rules, labelling.negatives)),
    }),
    settings: { ...fitted.settings, trained: await describeTrained(engine, rows, fitted.settings.rules) },
    report: {
      task: "click",
      model,
      members,
      examples,
      positives,
      seed: run.seed,
      split: parts.split,
      validation,
      tuning,
      test,
      importances: new Predictor(fitted).importances,
      columns: features.columns,
      features: features.source,
      notes: run.notes,
    },
  };
}

/** The earlier model's roles, and the columns that it left out: one may have been what gives the label away. */
function withEarlierColumns(options: Settled, { settings, report }: ClickContents, sheet: Sheet): Settled {
  if (Boolean(report?.features) === Boolean(options.features))
    throw new UsageError(
      `The earlier model was trained ${options.features ? "without" : "with"} --config, and so must this one be.`,
    );
  const barred = Object.entries(report?.columns ?? {}).filter(
    ([name, verdict]) => isBarred(verdict) && hasColumn(sheet, name),
  );
  const kinds = { ...Object.fromEntries(barred.map(([name]) => [name, "useless" as const])), ...options.kinds };
  const columns = { ...continuedRoles(settings.rules.roles, sheet.names), ...options.columns };
  return { ...options, columns, kinds: options.features ? undefined : kinds };
}

/** Later files need only the columns that the plan reads. */
function onlyInputs(rules: ExampleRules, inputs: Schema): ExampleRules {
  const kept = <Value>(all: Readonly<Record<string, Value>>) =>
    Object.fromEntries(Object.entries(all).filter(([name]) => Object.hasOwn(inputs, name)));
  return { ...rules, schema: kept(rules.schema), from: kept(rules.from) };
}
