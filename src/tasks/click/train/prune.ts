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
/** There are two standings for each number, and most add only time. */
const MOST_STANDINGS = 24;

interface Pruned {
  readonly features: FeaturePlan;
  readonly folds: readonly ValidationFold[];
}

const isIn =
  ({ plan, standings }: FeaturePlan) =>
  ({ name, standing }: FeatureColumn): boolean => {
    if (!standing) return Object.hasOwn(plan.outputs, name);
    return (
      (standings?.includes(name) ?? true) && (standing.as === "length" || Object.hasOwn(plan.outputs, standing.of))
    );
  };

const narrowed = (features: FeaturePlan, folds: readonly ValidationFold[]): Pruned => ({
  features,
  folds: folds.map((fold) => narrowFold(fold, isIn(features))),
});

export async function pruneFeatures({ registry, rules }: ClickTraining, all: Pruned, run: Run): Promise<Pruned> {
  if (!all.features.plainer && !rules.hasRequests) return all;
  const quick: Entrant = {
    model: "gbdt",
    options: registry.rankers.gbdt.options.parse({ learningRate: 0.15, iterations: 200 }),
  };
  const latest = ({ training, ...fold }: ValidationFold): ValidationFold => ({
    ...fold,
    training: rules.hasRequests ? examplesFrom(training, Math.max(0, training.length - TRIAL_ROWS)) : training,
  });
  async function tried(pruned: Pruned) {
    const { scores, importances } = await validate(
      registry,
      quick,
      pruned.folds.map(latest),
      within(run, "Trying features"),
    );
    return { ...pruned, importances, loss: lossOn(pruned.folds, scores) };
  }

  let kept = await tried(all);
  /** Gives whether the set was left out. */
  async function tryWithout(set: string, features: FeaturePlan): Promise<boolean> {
    const without = await tried(narrowed(features, kept.folds));
    const pays = kept.loss < without.loss * (1 - LEAST_GAIN);
    run.onNote(
      `${set} are ${pays ? "kept" : "left out"}: on validation the log loss is ${kept.loss.toFixed(4)} with them and ${without.loss.toFixed(4)} without.`,
    );
    if (!pays) kept = without;
    return !pays;
  }

  for (let { plainer } = all.features; plainer; plainer = plainer.plainer)
    if (!(await tryWithout(plainer.lacks, plainer))) break;
  if (rules.hasRequests) await tryWithout("Standings within a list", { ...kept.features, standings: [] });
  const { features, folds, importances } = kept;
  const gainOf = (name: string) => importances.get(name) ?? 0;
  const best = standingsIn(folds[0].featureColumns).sort((a, b) => gainOf(b) - gainOf(a));
  return narrowed({ ...features, standings: best.slice(0, MOST_STANDINGS) }, folds);
}

const standingsIn = (featureColumns: readonly FeatureColumn[]): string[] =>
  featureColumns.flatMap(({ name, standing }) => (standing ? name : []));

/** The plan with the sets of features that an earlier model kept. */
export function prunedAs(earlier: ClickContents, features: FeaturePlan): FeaturePlan {
  const { settings, plan } = earlier;
  const { plainer } = features;
  const lacksRates = settings.rules.hasRequests && !Object.hasOwn(plan.settings.inputs, settings.rules.label);
  const isSurplus = plan.settings.stateSpecs.length === 0 || (lacksRates && plainer?.plainer);
  if (plainer && isSurplus) return prunedAs(earlier, plainer);
  return { ...features, standings: standingsIn(settings.featureColumns) };
}
