// All that is chosen on validation data: whether histories pay, when each ranker stops, and how they are blended.

import { RecsmithError } from "../../base/errors.ts";
import { type Run, within } from "../../base/run.ts";
import type { Holdout } from "../../data/splits.ts";
import type { Table } from "../../engine/engine.ts";
import { auc, logLoss } from "../../metrics/classification.ts";
import { blendScores, fitBlend } from "../../models/blend.ts";
import type { Examples, RankerData } from "../../models/examples.ts";
import { fitModel } from "../../models/fit.ts";
import { RANKER_NAMES, type RankerName, rankers } from "../../models/rankers.ts";
import type { ClickReport, Member } from "../../recommender/click/contents.ts";
import { type Feed, narrow, suits } from "../../recommender/click/feeds.ts";
import type { Standing } from "../../tune/contest.ts";
import { chooseMetric, contest, type Ground } from "../contest.ts";
import type { Settled } from "../options.ts";
import type { Features } from "./features.ts";
import { type Context, prepareTraining, prepareUnseen } from "./fit.ts";

type Entrant = Omit<Member, "weight">;

export interface Choice extends Pick<ClickReport, "model" | "members" | "validation" | "tuning"> {
  readonly features: Features;
  readonly bias: number;
}

interface Fold {
  readonly feeds: readonly Feed[];
  readonly training: Examples;
  readonly validation: Examples;
}

/** An entrant with the iterations that did best, and its scores for the validation rows of every fold in turn. */
interface Trial extends Entrant {
  readonly scores: Float32Array;
}

/** Histories tie a model to the order of time, so they must take this share off the log loss. */
const HISTORY_GAIN = 0.002;

export async function chooseRankers(
  context: Context,
  proposed: Features,
  options: Settled,
  holdouts: readonly Holdout<Table>[],
  run: Run,
): Promise<Choice> {
  const preparing = within(run, "Making features");
  const all: Fold[] = [];
  for (const { known, unseen } of holdouts) {
    const prepared = await prepareTraining(context, proposed.plan, known, preparing);
    all.push({
      feeds: prepared.feeds,
      training: prepared.training,
      validation: await prepareUnseen(context, prepared, unseen, preparing),
    });
  }
  const labels = joined(all.map(({ validation }) => validation.labels));
  const { features, folds } = await keepHistoriesIfTheyPay(proposed, all, labels, run);

  const tuning = options.trials ? await tuneRankers(folds, options, run) : [];
  const entrants = rankerNames(options).map((model) => ({
    model,
    options: rankers[model].options.parse(
      tuning.find((standing) => standing.model === model)?.options ?? options.options ?? {},
    ),
  }));
  const trials: Trial[] = [];
  for (const [place, entrant] of entrants.entries()) {
    try {
      trials.push(await validate(entrant, folds, within(run, `Validating ${entrant.model}`)));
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
  const entry = (model: RankerName | "blend", margins: Float32Array | Float64Array) => ({
    model,
    logLoss: logLoss(margins, labels),
    auc: auc(margins, labels),
  });
  const model = members.length > 1 ? "blend" : members[0].model;
  const others = trials.filter((trial) => trial.model !== model).map((trial) => entry(trial.model, trial.scores));
  const validation = [entry(model, blendScores(blend, scores)), ...others].sort((a, b) => a.logLoss - b.logLoss);
  return { model, members, bias: blend.bias, features, validation, tuning };
}

export const rankerNames = ({ model }: Settled): RankerName[] => (model ? [model as RankerName] : RANKER_NAMES);

export const CLICK_METRICS = ["logLoss", "auc"] as const;

/** A trial is scored fold by fold, and may be pruned after each. */
function tuneRankers(folds: readonly Fold[], options: Settled, run: Run): Promise<Standing<RankerName>[]> {
  const metric = chooseMetric(CLICK_METRICS, options.metric);
  const ground: Ground<RankerName, RankerData> = {
    cases: folds.reduce((sum, { validation }) => sum + validation.length, 0),
    dataFor(model) {
      const { feeds, ...examples } = narrowFold(folds[0], suits(rankers[model].family));
      return { fields: feeds, ...examples };
    },
    evidence: folds,
    async *estimate(model, settings, stage) {
      const [scores, labels]: Float32Array[][] = [[], []];
      for (const fold of folds) {
        scores.push((await validate({ model, options: rankers[model].options.parse(settings) }, [fold], stage)).scores);
        labels.push(fold.validation.labels);
        yield { logLoss, auc }[metric](joined(scores), joined(labels)) ?? 0.5;
      }
    },
  };
  return contest({ models: rankers, names: RANKER_NAMES, metric }, ground, options, run);
}

const joined = (parts: readonly Float32Array[]): Float32Array =>
  Float32Array.from(parts.flatMap((part) => Array.from(part)));

async function validate({ model, options }: Entrant, folds: readonly Fold[], run: Run): Promise<Trial> {
  const ranker = rankers[model];
  const scores: Float32Array[] = [];
  let iterations = 0;
  for (const fold of folds) {
    const { feeds, training, validation } = narrowFold(fold, suits(ranker.family));
    const fitted = await fitModel(model, ranker, { fields: feeds, training, validation }, options, run);
    scores.push(ranker.load(fitted, options).score(validation));
    iterations += fitted.iterations[0];
  }
  return { model, options: { ...options, iterations: Math.round(iterations / folds.length) }, scores: joined(scores) };
}

function narrowFold(fold: Fold, test: (feed: Feed) => boolean): Fold {
  const { feeds, pick } = narrow(fold.feeds, test);
  return { feeds, training: pick(fold.training), validation: pick(fold.validation) };
}

async function keepHistoriesIfTheyPay(
  features: Features,
  folds: readonly Fold[],
  labels: Float32Array,
  run: Run,
): Promise<{ features: Features; folds: readonly Fold[] }> {
  const { plainer } = features;
  if (!plainer) return { features, folds };
  const without = folds.map((fold) => narrowFold(fold, ({ name }) => Object.hasOwn(plainer.plan.outputs, name)));
  const quick: Entrant = {
    model: "gbdt",
    options: rankers.gbdt.options.parse({ learningRate: 0.15, iterations: 200 }),
  };
  const lossOn = async (tried: readonly Fold[]) =>
    logLoss((await validate(quick, tried, within(run, "Trying histories"))).scores, labels);
  const [before, after] = [await lossOn(without), await lossOn(folds)];
  const pays = after < before * (1 - HISTORY_GAIN);
  run.onNote(
    `History features are ${pays ? "kept" : "left out"}: on validation the log loss is ${after.toFixed(4)} with them and ${before.toFixed(4)} without.`,
  );
  return pays ? { features, folds } : { features: plainer, folds: without };
}
