// All that is chosen on validation data: whether histories pay, when each ranker stops, and how they are blended.

import { RecsmithError } from "../../../base/errors.ts";
import { keysOf } from "../../../base/grouping.ts";
import { type Run, within } from "../../../base/run.ts";
import type { Holdout } from "../../../dataset/splits.ts";
import type { Table } from "../../../engine/engine.ts";
import { auc, logLoss } from "../../../metrics/classification.ts";
import { fitModel } from "../../../models/fit.ts";
import { blendScores, fitBlend } from "../../../models/ranking/blend.ts";
import type { Examples, RankerData } from "../../../models/ranking/examples.ts";
import type { RankerName, Registry } from "../../../models/registry.ts";
import type { LeaderboardEntry } from "../../../tune/leaderboard.ts";
import { chooseMetric, compareModels, type ValidationSet } from "../../../tune/selection.ts";
import type { TrainingOptions } from "../../shared/options.ts";
import type { ClickReport, Member } from "../contents.ts";
import { type FeatureColumn, narrow, suits } from "../feature-columns.ts";
import type { FeaturePlan } from "./features.ts";
import { type ClickTraining, prepareTraining, prepareUnseen } from "./fit.ts";

type Entrant = Omit<Member, "weight">;

export interface ClickChoice extends Pick<ClickReport, "model" | "members" | "validation" | "tuning"> {
  readonly features: FeaturePlan;
  readonly bias: number;
}

interface ValidationFold {
  readonly featureColumns: readonly FeatureColumn[];
  readonly training: Examples;
  readonly validation: Examples;
}

/** An entrant with the iterations that did best, and its scores for the validation rows of every fold in turn. */
interface Validated extends Entrant {
  readonly scores: Float32Array;
}

/** Histories tie a model to the order of time, so they must take this share off the log loss. */
const HISTORY_GAIN = 0.002;

export async function chooseRankers(
  context: ClickTraining,
  proposed: FeaturePlan,
  options: TrainingOptions,
  holdouts: readonly Holdout<Table>[],
  run: Run,
): Promise<ClickChoice> {
  const { registry } = context;
  const { rankers } = registry;
  const preparing = within(run, "Making features");
  const all: ValidationFold[] = [];
  for (const { known, unseen } of holdouts) {
    const prepared = await prepareTraining(context, proposed.plan, known, preparing);
    all.push({
      featureColumns: prepared.featureColumns,
      training: prepared.training,
      validation: await prepareUnseen(context, prepared, unseen, preparing),
    });
  }
  const labels = joined(all.map(({ validation }) => validation.labels));
  const { features, folds } = await keepHistoriesIfTheyPay(registry, proposed, all, labels, run);

  const tuning = options.trials ? await tuneRankers(registry, folds, options, run) : [];
  const entrants = rankerNames(registry, options).map((model) => ({
    model,
    options: rankers[model].options.parse(
      tuning.find((entry) => entry.model === model)?.options ?? options.options ?? {},
    ),
  }));
  const trials: Validated[] = [];
  for (const [place, entrant] of entrants.entries()) {
    try {
      trials.push(await validate(registry, entrant, folds, within(run, `Validating ${entrant.model}`)));
    } catch (error) {
      if (!(error instanceof RecsmithError) || (trials.length === 0 && place === entrants.length - 1)) throw error;
      run.onNote(`Left out ${entrant.model}. ${error.message}`);
    }
  }
  const scores = trials.map((trial) => trial.scores);
  const blend = await fitBlend(
    scores,
    labels,
    trials.every((trial) => rankers[trial.model].givesLogOdds?.(trial.options) ?? true),
  );
  const members = trials
    .map(({ model, options: settings }, place) => ({ model, options: settings, weight: blend.weights[place] }))
    .filter(({ weight }) => weight > 0);
  const row = (model: RankerName | "blend", margins: Float32Array | Float64Array) => ({
    model,
    logLoss: logLoss(margins, labels),
    auc: auc(margins, labels),
  });
  const model = members.length > 1 ? "blend" : members[0].model;
  const others = trials.filter((trial) => trial.model !== model).map((trial) => row(trial.model, trial.scores));
  const validation = [row(model, blendScores(blend, scores)), ...others].sort((a, b) => a.logLoss - b.logLoss);
  return { model, members, bias: blend.bias, features, validation, tuning };
}

export const rankerNames = ({ rankers }: Registry, { model }: TrainingOptions): RankerName[] =>
  model ? [model as RankerName] : keysOf(rankers);

/** A trial is scored fold by fold, and may be pruned after each. */
function tuneRankers(
  registry: Registry,
  folds: readonly ValidationFold[],
  options: TrainingOptions,
  run: Run,
): Promise<LeaderboardEntry<RankerName>[]> {
  const { rankers, clickMetrics } = registry;
  const metric = chooseMetric(clickMetrics, options.metric);
  const validationSet: ValidationSet<RankerName, RankerData> = {
    cases: folds.reduce((sum, { validation }) => sum + validation.length, 0),
    dataFor(model) {
      const { featureColumns, ...examples } = narrowFold(folds[0], suits(rankers[model].family));
      return { fields: featureColumns, ...examples };
    },
    evidence: folds,
    async *estimate(model, settings, stage) {
      const scores: Float32Array[] = [];
      const labels: Float32Array[] = [];
      for (const fold of folds) {
        scores.push(
          (await validate(registry, { model, options: rankers[model].options.parse(settings) }, [fold], stage)).scores,
        );
        labels.push(fold.validation.labels);
        yield clickMetrics[metric.name].of(joined(scores), joined(labels)) ?? 0.5;
      }
    },
  };
  return compareModels({ models: rankers, names: keysOf(rankers), metric }, validationSet, options, run);
}

const joined = (parts: readonly Float32Array[]): Float32Array =>
  Float32Array.from(parts.flatMap((part) => Array.from(part)));

async function validate(
  { rankers }: Registry,
  { model, options }: Entrant,
  folds: readonly ValidationFold[],
  run: Run,
): Promise<Validated> {
  const ranker = rankers[model];
  const scores: Float32Array[] = [];
  let iterations = 0;
  for (const fold of folds) {
    const { featureColumns, training, validation } = narrowFold(fold, suits(ranker.family));
    const fitted = await fitModel(model, ranker, { fields: featureColumns, training, validation }, options, run);
    scores.push(ranker.load(fitted, options).score(validation));
    iterations += fitted.iterations[0];
  }
  return { model, options: { ...options, iterations: Math.round(iterations / folds.length) }, scores: joined(scores) };
}

function narrowFold(fold: ValidationFold, test: (featureColumn: FeatureColumn) => boolean): ValidationFold {
  const { featureColumns, pick } = narrow(fold.featureColumns, test);
  return { featureColumns, training: pick(fold.training), validation: pick(fold.validation) };
}

async function keepHistoriesIfTheyPay(
  registry: Registry,
  features: FeaturePlan,
  folds: readonly ValidationFold[],
  labels: Float32Array,
  run: Run,
): Promise<{ features: FeaturePlan; folds: readonly ValidationFold[] }> {
  const { plainer } = features;
  if (!plainer) return { features, folds };
  const without = folds.map((fold) => narrowFold(fold, ({ name }) => Object.hasOwn(plainer.plan.outputs, name)));
  const quick: Entrant = {
    model: "gbdt",
    options: registry.rankers.gbdt.options.parse({ learningRate: 0.15, iterations: 200 }),
  };
  const lossOn = async (tried: readonly ValidationFold[]) =>
    logLoss((await validate(registry, quick, tried, within(run, "Trying histories"))).scores, labels);
  const before = await lossOn(without);
  const after = await lossOn(folds);
  const pays = after < before * (1 - HISTORY_GAIN);
  run.onNote(
    `History features are ${pays ? "kept" : "left out"}: on validation the log loss is ${after.toFixed(4)} with them and ${before.toFixed(4)} without.`,
  );
  return pays ? { features, folds } : { features: plainer, folds: without };
}
