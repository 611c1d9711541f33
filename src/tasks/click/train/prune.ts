// Histories tie a model to the order of time, and standings to whole lists. Each is kept only if it pays on validation data.

import { type Run, within } from "../../../base/run.ts";
import { examplesFrom } from "../../../models/ranking/examples.ts";
import type { ClickContents } from "../contents.ts";
import type { FeatureColumn } from "../feature-columns.ts";
import type { FeaturePlan } from "./features.ts";
import type { ClickTraining } from "./fit.ts";
import { type Entrant, listwiseLossOn, lossOn, narrowFold, type ValidationFold, validate } from "./validate.ts";

/** The share of the log loss that a set of features must take off. */
const LEAST_GAIN = 0.002;
/** The learning rate of the trees that try each set. */
export const QUICK_RATE = 0.15;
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

/** `trees` is how many a quick fit on the kept features had use for. */
export async function pruneFeatures(
  { registry, rules }: ClickTraining,
  all: Pruned,
  run: Run,
): Promise<Pruned & { trees?: number }> {
  if (!all.features.optional?.length && !rules.hasRequests) return all;
  const quick: Entrant = {
    model: "gbdt",
    options: registry.rankers.gbdt.options.parse({ learningRate: QUICK_RATE, iterations: 200 }),
  };
  const [lossOf, lossName] = rules.hasRequests ? [listwiseLossOn, "log loss within lists"] : [lossOn, "log loss"];
  const latest = ({ training, ...fold }: ValidationFold): ValidationFold => ({
    ...fold,
    training: rules.hasRequests ? examplesFrom(training, Math.max(0, training.length - TRIAL_ROWS)) : training,
  });
  async function tried(pruned: Pruned) {
    const { scores, importances, options } = await validate(
      registry,
      quick,
      pruned.folds.map(latest),
      within(run, "Trying features"),
    );
    return { ...pruned, importances, trees: options.iterations, loss: lossOf(pruned.folds, scores) };
  }

  let kept = await tried(all);
  async function tryWithout(set: string, features: FeaturePlan): Promise<void> {
    const without = await tried(narrowed(features, kept.folds));
    const pays = kept.loss < without.loss * (1 - LEAST_GAIN);
    run.onNote(
      `${set} are ${pays ? "kept" : "left out"}: on validation the ${lossName} is ${kept.loss.toFixed(4)} with them and ${without.loss.toFixed(4)} without.`,
    );
    if (!pays) kept = without;
  }

  for (const { name } of all.features.optional ?? []) await tryWithout(name, withoutSet(kept.features, name));
  if (rules.hasRequests) await tryWithout("Standings within a list", { ...kept.features, standings: [] });
  const { features, folds, importances, trees } = kept;
  const gainOf = (name: string) => importances.get(name) ?? 0;
  const best = standingsIn(folds[0].featureColumns).sort((a, b) => gainOf(b) - gainOf(a));
  return { ...narrowed({ ...features, standings: best.slice(0, MOST_STANDINGS) }, folds), trees };
}

const standingsIn = (featureColumns: readonly FeatureColumn[]): string[] =>
  featureColumns.flatMap(({ name, standing }) => (standing ? name : []));

const withoutSet = (features: FeaturePlan, name: string): FeaturePlan =>
  features.optional?.find((set) => set.name === name)?.without() ?? features;

/** The plan with the sets of features that an earlier model kept. */
export function prunedAs({ settings, plan }: ClickContents, features: FeaturePlan): FeaturePlan {
  const { rules, featureColumns } = settings;
  const wasKept = (outputs: readonly string[]) =>
    rules.hasRequests ? featureColumns.some(({ name }) => outputs.includes(name)) : plan.settings.stateSpecs.length > 0;
  const dropped = (features.optional ?? []).filter(({ outputs }) => !wasKept(outputs));
  return { ...dropped.map(({ name }) => name).reduce(withoutSet, features), standings: standingsIn(featureColumns) };
}
