// The validation parts, as list models are fitted and scored on them.

import type { Run } from "../../../base/run.ts";
import type { EventTable } from "../../../dataset/events.ts";
import { loadHistories } from "../../../dataset/histories.ts";
import type { Holdout } from "../../../dataset/splits.ts";
import type { ListMetricName } from "../../../metrics/lists.ts";
import type { RetrieverData } from "../../../models/model.ts";
import type { RetrieverName } from "../../../models/registry.ts";
import type { ListContents } from "../../../pipeline/model.ts";
import { openPipeline } from "../../../pipeline/pipeline.ts";
import type { ValidationSet } from "../../../tune/selection.ts";
import { ListEvaluator, type ScoredList } from "../measure/evaluator.ts";
import type { ListTraining } from "./context.ts";
import { fitFirstStage, POPULAR, prepare } from "./fit.ts";
import { chooseTarget } from "./target.ts";

/** A trial is scored on at most this many users of each fold, and may be pruned after the first third of them. */
const VALIDATION_USERS = 3000;
/** With fewer users to validate on, neither a ranker nor a rare type of event can be told from chance. */
export const ENOUGH_USERS = 100;

interface Scoring {
  readonly k: number;
  readonly metric: ListMetricName;
  readonly isByItems: boolean;
}

async function readFold(context: ListTraining, holdout: Holdout<EventTable>, { k, isByItems }: Scoring, run: Run) {
  const { engine, registry, sample } = context;
  const prepared = await prepare(context, holdout.known, run);
  const later = await loadHistories(engine, sample(holdout.unseen));
  const popular = await fitFirstStage(context, prepared, POPULAR, run);
  const evaluatorFor = (targetWeight?: number) =>
    new ListEvaluator(
      openPipeline({ ...popular, settings: { ...popular.settings, targetWeight } }, registry),
      later,
      k,
      { onlyLater: isByItems },
    );
  return { holdout, prepared, later, evaluatorFor };
}

/** The holdouts are oldest first. The last one's users decide the target. */
export async function prepareValidation(
  context: ListTraining,
  holdouts: readonly Holdout<EventTable>[],
  scoring: Scoring,
  run: Run,
) {
  const { registry } = context;
  const { k, metric } = scoring;
  const read: Awaited<ReturnType<typeof readFold>>[] = [];
  for (const holdout of holdouts) read.push(await readFold(context, holdout, scoring, run));
  const targetWeight = chooseTarget(
    context.settings.rules,
    (weight) => read[read.length - 1].evaluatorFor(weight).cases.length >= ENOUGH_USERS,
    run,
  );

  const all = read.map(({ evaluatorFor, ...fold }) => {
    const evaluator = evaluatorFor(targetWeight);
    const cases = evaluator.draw(Math.min(VALIDATION_USERS, context.budget.measured), run.seed);
    /** The mean over a third of the users, and then over all. */
    async function* means(contents: ListContents, stage: Run): AsyncGenerator<number> {
      const pipeline = openPipeline(contents, registry);
      const third = Math.ceil(cases.length / 3);
      let scored: ScoredList[] = [];
      for (const some of [cases.slice(0, third), cases.slice(third)]) {
        scored = scored.concat(await evaluator.score(pipeline, some, stage, [metric]));
        yield evaluator.mean(scored, metric);
      }
    }
    async function score(contents: ListContents, stage: Run): Promise<number> {
      let mean = 0;
      for await (mean of means(contents, stage));
      return mean;
    }
    return { ...fold, cases: cases.length, means, score };
  });
  const measurable = all.filter(({ cases }) => cases > 0);
  const folds = measurable.length > 0 ? measurable : all.slice(-1);
  if (folds.length < all.length)
    run.onNote(`Only ${measurable.length} of the ${all.length} folds have a user who can be evaluated.`);

  /** From each fold's mean. */
  function scoreOf(means: readonly number[]): number {
    const mean = means.reduce((sum, own) => sum + own, 0) / means.length;
    return registry.listMetrics[metric].isBias ? Math.abs(mean) : mean;
  }
  const validationSet: ValidationSet<RetrieverName, RetrieverData> = {
    cases: folds.reduce((sum, { cases }) => sum + cases, 0),
    dataFor: () => folds[folds.length - 1].prepared.interactions,
    evidence: [
      folds.map(({ prepared, later }) => [prepared.histories, prepared.interactions, later]),
      context.settings,
      k,
    ],
    async *estimate(model, options, stage) {
      const means: number[] = [];
      for (const [place, fold] of folds.entries()) {
        const contents = await fitFirstStage(context, fold.prepared, { model, options, targetWeight }, stage);
        for await (means[place] of fold.means(contents, stage)) yield scoreOf(means);
      }
    },
  };
  return { folds, targetWeight, validationSet, scoreOf };
}
