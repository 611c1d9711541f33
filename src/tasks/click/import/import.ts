// Another library's trees as a click model.

import { RecsmithError } from "../../../base/errors.ts";
import { columnOption, option } from "../../../base/option-names.ts";
import type { NotingRun, Run } from "../../../base/run.ts";
import { quoted } from "../../../base/words.ts";
import type { ExampleRules } from "../../../dataset/examples/rules.ts";
import { usualNames } from "../../../dataset/role-names.ts";
import { describeRoles } from "../../../dataset/roles.ts";
import { ownRowColumns } from "../../../features/inputs.ts";
import { eventSchemaOf } from "../../../features/roles.ts";
import { type PlanState, runnable } from "../../../features/state.ts";
import { plainName } from "../../../io/input-files.ts";
import { toForest } from "../../../models/ranking/gbdt/import/convert.ts";
import type { ForeignModel } from "../../../models/ranking/gbdt/import/model.ts";
import type { Registry } from "../../../models/registry.ts";
import { describeImport } from "../../shared/imported.ts";
import type { ClickContents, ClickEvaluation, Member } from "../contents.ts";
import type { FeatureColumn } from "../feature-columns.ts";
import { ClickPredictor } from "../predictor.ts";
import { plainPlan, planFor } from "./plan.ts";

/** The columns that are known only afterwards. */
export interface OutcomeColumns {
  readonly label?: string;
  readonly known?: string;
}

const NO_METRICS = { logLoss: Number.NaN, auc: null, userAuc: null, calibrationError: Number.NaN };
const UNMEASURED: ClickEvaluation = {
  task: "click",
  examples: 0,
  positives: 0,
  baseRate: Number.NaN,
  meanPrediction: Number.NaN,
  users: 0,
  metrics: NO_METRICS,
  baseline: NO_METRICS,
  calibration: [],
};

/** Without a `base`, the model's features are a row's own columns. */
export function importClicks(
  model: ForeignModel,
  base: { readonly folder: string; readonly plan: PlanState } | undefined,
  given: OutcomeColumns,
  registry: Registry,
  run: NotingRun,
): ClickContents {
  if (!model.givesLogOdds)
    throw new RecsmithError(
      `A click model gives probabilities, and the objective ${quoted(model.objective)} does not. Train with "${model.library === "LightGBM" ? "binary" : "binary:logistic"}". For a second stage, give the two-stage model with ${option("base")}.`,
    );
  const state = base?.plan ?? plainPlan(model);
  const { plan, names } = planFor(model, state, `the plan in ${base?.folder}`, run);
  const rules = rulesOf(plan, names, given, run);
  const { isDouble } = model;
  const featureColumns = names.map((name): FeatureColumn => ({ name, type: "number", size: 1, offset: 0, isDouble }));
  const members: Member[] = [{ model: "gbdt", options: { iterations: model.trees.length }, weight: 1 }];
  const contents: ClickContents = {
    task: "click",
    settings: { rules, featureColumns, members, bias: 0, intake: state.settings.intake },
    plan,
    exported: state.exported,
    rankers: [toForest(model, featureColumns, [...names.keys()])],
  };
  return {
    ...contents,
    report: {
      task: "click",
      model: "gbdt",
      imported: describeImport(model),
      members,
      examples: 0,
      positives: 0,
      seed: run.seed,
      split: { by: "random", size: 0 },
      validation: [],
      tuning: [],
      test: UNMEASURED,
      importances: new ClickPredictor(contents, registry).importances,
      notes: run.notes,
    },
  };
}

/** Later files are labelled tables with the plan's inputs. `features` are the outputs that the model reads. */
function rulesOf(plan: PlanState, features: readonly string[], given: OutcomeColumns, run: Run): ExampleRules {
  const { inputs, columns, joins } = plan.settings;
  const placeOf = (input: string) => (Object.hasOwn(columns, input) ? columns[input] : input);
  const inputNamed = (wanted: string) =>
    Object.keys(inputs).find((input) => [input, `${placeOf(input)}`].map(plainName).includes(plainName(wanted)));
  const outputs = runnable(plan.exprs, joins, plan.tables, "new");
  const readerOf = (input: string) =>
    features.find((name) => Object.hasOwn(ownRowColumns(inputs, [outputs[name]]), input));
  // A feature may well be called "y" or "clicked".
  const usual = usualNames("label")
    .flatMap((name) => inputNamed(name) ?? [])
    .find((input) => plainName(input) === "label" || !readerOf(input));
  const [label, known] = [given.label ?? usual ?? "label", given.known ?? "known_at"].map(
    (name) => inputNamed(name) ?? name,
  );
  const leak = readerOf(label) ?? readerOf(known);
  if (leak)
    throw new RecsmithError(
      `The model's feature ${quoted(leak)} reads the row's own outcome, which is not known when it is served. Train without that feature, or name the true label with ${columnOption("label")}.`,
    );
  const roles = {
    ...eventSchemaOf(plan).roles,
    label: `${placeOf(label)}`,
    ...((given.known || Object.hasOwn(inputs, known)) && { known: `${placeOf(known)}` }),
  };
  run.onNote(describeRoles(roles));
  const others = Object.keys(inputs).filter((input) => input !== label && input !== known);
  return {
    labelling: { by: "column" },
    roles,
    schema: Object.fromEntries(others.map((input) => [input, inputs[input]])),
    from: Object.fromEntries(others.map((input) => [input, placeOf(input)])),
    label,
    known,
  };
}
