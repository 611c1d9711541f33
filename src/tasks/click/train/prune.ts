// Histories tie a model to the order of time, and standings to whole lists. Each is kept only if it pays on validation data.

import { type Run, within } from "../../../base/run.ts";
import { examplesFrom } from "../../../models/ranking/examples.ts";
import type { ClickContents } from "../contents.ts";
import type { FeatureColumn } from "../feature-columns.ts";
import type { FeaturePlan } from "./features.ts";
import type { ClickTraining } from "./fit.ts";
import { type Entrant, lossOn, narrowFold, type ValidationFold, validate } from "./validate.ts";

/** The share of the log loss that a set of features must take off. */
const LEAST_GAIN = 0.002;
/** A log of impressions has several sets to try, each on so many of its last rows. */
const TRIAL_ROWS = 120_000;

interface Pruned {
  readonly features: FeaturePlan;
  readonly folds: readonly ValidationFold[];
}

const isIn =
  ({ plan, hasStandings }: FeaturePlan) =>
  ({ name, standing }: FeatureColumn): boolean => {
    if (!standing) return Object.hasOwn(plan.outputs, name);
    return Boolean(hasStandings) && (standing.as === "length" || Object.hasOwn(plan.outputs, standing.of));
  };

export async function pruneFeatures({ registry, rules }: ClickTraining, all: Pruned, run: Run): Promise<Pruned> {
  if (!all.features.plainer && !all.features.hasStandings) return all;
  const quick: Entrant = {
    model: "gbdt",
    options: registry.rankers.gbdt.options.parse({ learningRate: 0.15, iterations: 200 }),
  };
  const latest = ({ training, ...fold }: ValidationFold): ValidationFold => ({
    ...fold,
    training: rules.hasRequests ? examplesFrom(training, Math.max(0, training.length - TRIAL_ROWS)) : training,
  });
  const lossOf = async ({ folds }: Pruned) =>
    lossOn(folds, (await validate(registry, quick, folds.map(latest), within(run, "Trying features"))).scores);

  let kept = all;
  let loss = await lossOf(all);
  /** Gives whether the set was left out. */
  async function tryWithout(set: string, features: FeaturePlan, test = isIn(features)): Promise<boolean> {
    const without = { features, folds: kept.folds.map((fold) => narrowFold(fold, test)) };
    const plainLoss = await lossOf(without);
    const pays = loss < plainLoss * (1 - LEAST_GAIN);
    run.onNote(
      `${set} are ${pays ? "kept" : "left out"}: on validation the log loss is ${loss.toFixed(4)} with them and ${plainLoss.toFixed(4)} without.`,
    );
    if (!pays) [kept, loss] = [without, plainLoss];
    return !pays;
  }

  for (let { plainer } = all.features; plainer && (await tryWithout(plainer.lacks, plainer)); )
    plainer = plainer.plainer;
  if (kept.features.hasStandings)
    await tryWithout("Standings within a list", { ...kept.features, hasStandings: false }, ({ standing }) => !standing);
  return kept;
}

/** The plan with the sets of features that an earlier model kept. */
export function prunedAs(earlier: ClickContents, features: FeaturePlan): FeaturePlan {
  const { settings, plan } = earlier;
  const { plainer } = features;
  const lacksRates = settings.rules.hasRequests && !Object.hasOwn(plan.settings.inputs, settings.rules.label);
  const isSurplus = plan.settings.stateSpecs.length === 0 || (lacksRates && plainer?.plainer);
  if (plainer && isSurplus) return prunedAs(earlier, plainer);
  return { ...features, hasStandings: settings.featureColumns.some(({ standing }) => standing) };
}
