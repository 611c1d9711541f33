// Histories tie a model to the order of time, and standings to whole lists. Each set is kept only if it pays on validation
// data. Then go the single features that can be shuffled at no loss, if trees that are fitted without them do no worse.

import { type Run, within } from "../../../base/run.ts";
import { listed, quoted } from "../../../base/words.ts";
import { logLoss } from "../../../metrics/classification.ts";
import { examplesFrom, type Inputs } from "../../../models/ranking/examples.ts";
import { permutationImportance } from "../../../models/ranking/importance.ts";
import type { ClickContents } from "../contents.ts";
import { type FeatureColumn, suits } from "../feature-columns.ts";
import type { FeaturePlan } from "./features.ts";
import type { ClickTraining } from "./fit.ts";
import {
  type Entrant,
  joined,
  listwiseLossOn,
  lossOn,
  narrowFold,
  type Validated,
  type ValidationFold,
  validate,
} from "./validate.ts";

/** The share of the log loss that a set of features must take off. */
const LEAST_GAIN = 0.002;
/** The learning rate of the trees that try each set. */
export const QUICK_RATE = 0.15;
/** A log of impressions has several sets to try, each on so many of its last rows. */
const TRIAL_ROWS = 120_000;
/** There are two standings for each number, and most add only time. */
const MOST_STANDINGS = 24;
/** The share of the log loss that shuffling a feature must add, and the positives and negatives that it takes to tell. */
const LEAST_IMPORTANCE = 0.0002;
const ENOUGH_OF_A_CLASS = 300;
const SHUFFLES = 2;
/** Each shuffle of each feature scores every cell again. So many cells in all take a few seconds. */
const MOST_CELLS = 4e8;
/** Trees tell so many values of a category apart. What a larger one gives to networks, they cannot judge. */
const MOST_JUDGED = 255;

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
  // A log of impressions has so many features that judging each would take long, and it gained nothing where it was tried.
  const isJudged = !rules.hasRequests && all.features.without !== undefined && hasEnoughRows(all.folds);
  if (!all.features.optional?.length && !rules.hasRequests && !isJudged) return all;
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
    const { scores, importances, scorers, options } = await validate(
      registry,
      quick,
      pruned.folds.map(latest),
      within(run, "Trying features"),
    );
    return { ...pruned, importances, scorers, trees: options.iterations, loss: lossOf(pruned.folds, scores) };
  }

  let kept = await tried(all);
  async function tryWithout(set: string, features: FeaturePlan): Promise<void> {
    const fewer = await tried(narrowed(features, kept.folds));
    const pays = kept.loss < fewer.loss * (1 - LEAST_GAIN);
    run.onNote(
      `${set} are ${pays ? "kept" : "left out"}: on validation the ${lossName} is ${kept.loss.toFixed(4)} with them and ${fewer.loss.toFixed(4)} without.`,
    );
    if (!pays) kept = fewer;
  }

  for (const { name, outputs } of all.features.optional ?? []) await tryWithout(name, without(kept.features, outputs));
  if (rules.hasRequests) await tryWithout("Standings within a list", { ...kept.features, standings: [] });

  const idle = isJudged ? await idleOutputs(kept, within(run, "Trying features")) : [];
  if (idle.length > 0) {
    const fewer = await tried(narrowed({ ...without(kept.features, idle), pruned: idle }, kept.folds));
    if (fewer.loss <= kept.loss) {
      run.onNote(
        `Left out, since shuffling them costs next to nothing: ${listed(idle.map(quoted))}. On validation the ${lossName} is ${kept.loss.toFixed(4)} with them and ${fewer.loss.toFixed(4)} without.`,
      );
      kept = fewer;
    }
  }
  const { features, folds, importances, trees } = kept;
  const gainOf = (name: string) => importances.get(name) ?? 0;
  const best = standingsIn(folds[0].featureColumns).sort((a, b) => gainOf(b) - gainOf(a));
  return { ...narrowed({ ...features, standings: best.slice(0, MOST_STANDINGS) }, folds), trees };
}

const standingsIn = (featureColumns: readonly FeatureColumn[]): string[] =>
  featureColumns.flatMap(({ name, standing }) => (standing ? name : []));

function without(features: FeaturePlan, outputs: readonly string[]): FeaturePlan {
  return { ...features, ...features.without?.(outputs) };
}

/** Of a fold's validation rows, the last ones are shuffled. */
function firstShuffled({ featureColumns, validation }: ValidationFold, folds: number): number {
  const affordable = Math.floor(MOST_CELLS / (folds * SHUFFLES * featureColumns.length ** 2));
  return Math.max(0, validation.length - affordable);
}

function hasEnoughRows(folds: readonly ValidationFold[]): boolean {
  const positives = joined(
    folds.map((fold) => fold.validation.outcomes.positives.subarray(firstShuffled(fold, folds.length))),
  );
  const count = positives.reduce((sum, label) => sum + label, 0);
  return Math.min(count, positives.length - count) >= ENOUGH_OF_A_CLASS;
}

/** The outputs that the trees have no use for on validation data. None if that is all of them. */
async function idleOutputs(
  { folds, scorers, loss }: Pruned & Pick<Validated, "scorers"> & { readonly loss: number },
  run: Run,
): Promise<string[]> {
  const seen = folds[0].featureColumns.filter(suits("trees"));
  const names = seen
    .filter(({ type, size }) => type === "number" || (type === "category" && size <= MOST_JUDGED))
    .map(({ name }) => name);
  const rises = names.map(() => 0);
  for (const [place, fold] of folds.entries()) {
    const { featureColumns, validation } = narrowFold(fold, suits("trees"));
    const rows = examplesFrom(validation, firstShuffled(fold, folds.length));
    const sets = names.map((name) => [featureColumns.findIndex((column) => column.name === name)]);
    const lossOf = (inputs: Inputs) => logLoss(scorers[place].score(inputs), rows.labels, rows.weights);
    const found = await permutationImportance(rows, sets, lossOf, SHUFFLES, run);
    for (const [output, { mean }] of found.entries()) rises[output] += mean / folds.length;
  }
  const idle = names.filter((_, output) => rises[output] < LEAST_IMPORTANCE * loss);
  return idle.length < seen.length ? idle : [];
}

/** The plan with the features that an earlier model kept. */
export function prunedAs({ settings, plan, report }: ClickContents, features: FeaturePlan): FeaturePlan {
  const { rules, featureColumns } = settings;
  const wasKept = (outputs: readonly string[]) =>
    rules.hasRequests ? featureColumns.some(({ name }) => outputs.includes(name)) : plan.settings.stateSpecs.length > 0;
  const dropped = (features.optional ?? []).flatMap(({ outputs }) => (wasKept(outputs) ? [] : outputs));
  const pruned = report?.pruned;
  return { ...without(features, [...dropped, ...(pruned ?? [])]), pruned, standings: standingsIn(featureColumns) };
}
