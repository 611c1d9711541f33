// All that is chosen on validation data: which features pay, when each ranker stops, and how they are blended.

import { RecsmithError } from "../../../base/errors.ts";
import { keysOf } from "../../../base/grouping.ts";
import { type Run, within } from "../../../base/run.ts";
import type { ExampleRules } from "../../../dataset/examples/rules.ts";
import type { Holdout } from "../../../dataset/splits.ts";
import type { Table } from "../../../engine/engine.ts";
import { auc, logLoss } from "../../../metrics/classification.ts";
import { blendScores } from "../../../models/ranking/blend.ts";
import type { RankerData } from "../../../models/ranking/examples.ts";
import type { RankerName, Registry } from "../../../models/registry.ts";
import type { LeaderboardEntry } from "../../../tune/leaderboard.ts";
import { chooseMetric, compareModels, type ValidationSet } from "../../../tune/selection.ts";
import type { TrainingOptions } from "../../shared/options.ts";
import type { ClickReport } from "../contents.ts";
import { suits } from "../feature-columns.ts";
import { blendRankers } from "./blend.ts";
import type { FeaturePlan } from "./features.ts";
import { type ClickTraining, prepareTraining, prepareUnseen } from "./fit.ts";
import { pruneFeatures, QUICK_RATE } from "./prune.ts";
import {
  joined,
  lossOn,
  narrowFold,
  ndcgOn,
  pooled,
  type Validated,
  type ValidationFold,
  validate,
} from "./validate.ts";

export interface ClickChoice extends Pick<ClickReport, "model" | "members" | "validation" | "tuning"> {
  readonly features: FeaturePlan;
  readonly bias: number;
}

export async function chooseRankers(
  context: ClickTraining,
  proposed: FeaturePlan,
  options: TrainingOptions,
  holdouts: readonly Holdout<Table>[],
  run: Run,
): Promise<ClickChoice> {
  const { registry, rules } = context;
  const { rankers } = registry;
  const preparing = within(run, "Making features");
  const all: ValidationFold[] = [];
  for (const { known, unseen } of holdouts) {
    const prepared = await prepareTraining(context, proposed, known, preparing);
    all.push({
      featureColumns: prepared.featureColumns,
      training: prepared.training,
      validation: await prepareUnseen(context, prepared, unseen, preparing),
    });
  }
  const { features, folds, trees } = await pruneFeatures(context, { features: proposed, folds: all }, run);

  const tuning = options.trials ? await tuneRankers(registry, folds, options, run) : [];
  const entrants = lineUp(registry, options, rules, trees).map(({ model, settings }) => ({
    model,
    options: rankers[model].options.parse({
      ...settings,
      ...tuning.find((entry) => entry.model === model)?.options,
    }),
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
  const areLogOdds = trials.every((trial) => rankers[trial.model].givesLogOdds?.(trial.options) ?? true);
  const blend = await blendRankers(folds, scores, { areLogOdds, hasRequests: rules.hasRequests });
  const members = trials
    .map(({ model, options: settings }, place) => ({ model, options: settings, weight: blend.weights[place] }))
    .filter(({ weight }) => weight > 0);
  const outcomes = folds.map((fold) => fold.validation.outcomes);
  const { labels, weights } = pooled(outcomes);
  const positives = joined(outcomes.map((own) => own.positives));
  const row = (model: RankerName | "blend", margins: Float32Array | Float64Array) => ({
    model,
    logLoss: logLoss(margins, labels, weights),
    auc: auc(margins, positives),
    ...(rules.hasRequests && { ndcg: ndcgOn(folds, margins) }),
  });
  const model = members.length > 1 ? "blend" : members[0].model;
  const others = trials.filter((trial) => trial.model !== model).map((trial) => row(trial.model, trial.scores));
  const validation = [row(model, blendScores(blend, scores)), ...others].sort((a, b) => a.logLoss - b.logLoss);
  return { model, members, bias: blend.bias, features, validation, tuning };
}

/** A ranker, with what it takes other than its defaults. */
interface Contender {
  readonly model: RankerName;
  readonly settings?: object;
}

const MOST_TREES = 300;

/**
 * A log of impressions has many rows and many numbers. The other networks take longer there than all else, and add
 * little. Trees learn as slowly as MOST_TREES allows, going by how many a quick fit had use for.
 */
function forRequests(quickTrees = MOST_TREES): Contender[] {
  const learningRate = Math.min(
    0.1,
    Math.max(0.03, Math.round((100 * QUICK_RATE * quickTrees) / (MOST_TREES / 2)) / 100),
  );
  return [
    { model: "gbdt", settings: { learningRate, iterations: MOST_TREES } },
    { model: "logistic", settings: { learningRate: 0.05 } },
  ];
}

/** The rankers that are tried. */
export function lineUp(
  { rankers }: Registry,
  { named, trials }: TrainingOptions,
  { hasRequests }: ExampleRules,
  quickTrees?: number,
): readonly Contender[] {
  if (named.length > 0) return named.map(({ model, options }) => ({ model, settings: options }));
  const plugins = keysOf(rankers).filter((name) => rankers[name].isGiven);
  if (hasRequests && !trials) return [...forRequests(quickTrees), ...plugins.map((model) => ({ model }))];
  return keysOf(rankers).map((name) => ({ model: name }));
}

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
      for (const [place, fold] of folds.entries()) {
        scores.push(
          (await validate(registry, { model, options: rankers[model].options.parse(settings) }, [fold], stage)).scores,
        );
        const done = folds.slice(0, place + 1);
        const positives = joined(done.map(({ validation }) => validation.outcomes.positives));
        yield metric.name === "logLoss"
          ? lossOn(done, joined(scores))
          : (clickMetrics[metric.name].of(joined(scores), positives) ?? 0.5);
      }
    },
  };
  return compareModels({ models: rankers, names: keysOf(rankers), metric }, validationSet, options, run);
}
