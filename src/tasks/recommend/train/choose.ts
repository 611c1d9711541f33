// All that is chosen on validation data: the target event, the best retriever, and whether a ranker beats it.

import { RecsmithError } from "../../../base/errors.ts";
import { option } from "../../../base/option-names.ts";
import { during, type Run, within } from "../../../base/run.ts";
import type { EventTable } from "../../../dataset/events.ts";
import type { Holdout } from "../../../dataset/splits.ts";
import type { ListMetricName } from "../../../metrics/lists.ts";
import type { RetrieverData } from "../../../models/model.ts";
import type { Registry, RetrieverName } from "../../../models/registry.ts";
import type { Ranking } from "../../../pipeline/model.ts";
import { type ListSettings, TWO_STAGE } from "../../../pipeline/model.ts";
import type { LeaderboardEntry } from "../../../tune/leaderboard.ts";
import { chooseModel, type NamedMetric } from "../../../tune/selection.ts";
import { cutOffsOf, type TrainingOptions } from "../../shared/options.ts";
import type { ListReport } from "../report.ts";
import { wantsRanker } from "./checks.ts";
import { isFittedOnCluster } from "./cluster/names.ts";
import { type Design, fitFirstStage } from "./fit.ts";
import { withRankerConfig } from "./ranker/config.ts";
import { affordable, ExampleCache, hasOrder } from "./ranker/cut-offs.ts";
import { designRanker, namedSources, transformerSources, usualSources } from "./ranker/design.ts";
import { withScorer } from "./ranker/scorer.ts";
import type { Setup } from "./setup.ts";
import { targetAsBefore } from "./target.ts";
import { ENOUGH_USERS, prepareValidation } from "./validation.ts";

export interface ListChoice {
  /** A retriever's name, or "two-stage". */
  readonly model: ListReport["model"];
  readonly design: Design;
  readonly validation: ListReport["validation"];
  /** There if the design has a ranker. */
  readonly exampleCache?: ExampleCache;

  /** Whether the ranker learns from no cut-off before validation. */
  readonly skipsEarlier?: boolean;
  /** How many times as fast as the saved ranker the tested one learns. */
  readonly haste?: number;
}

/** Trees that are only validated or tested learn this many times as fast. */
const HASTE = 2;
/** A ranker's sources need less tuning than a retriever that works alone. */
const TUNING_BEFORE_RANKER = 0.35;

/** No model is tried unasked whose fit on all the data would take much over a minute, and much longer than `als` too. */
const mostWork = ({ als }: Registry["retrievers"], interactions: RetrieverData): number =>
  Math.max(8e11, 2.5 * als.cost(interactions, als.options.parse({})).work);

export function chosenBefore({ context, parts }: Setup, earlier: ListSettings, run: Run): ListChoice {
  const { model, options } = earlier;
  const ranking = earlier.ranking && withRankerConfig(earlier.ranking, context.registry, context.ranker);
  const design = { model, options, ranking, targetWeight: targetAsBefore(context.settings.rules, earlier, run) };
  const skipsEarlier = !context.budget.validates && hasOrder(context.settings, parts.split);
  run.onNote("The choices are those of the earlier model, so nothing was searched or validated.");
  const exampleCache = ranking && new ExampleCache(context, design, parts.split);
  return { model: ranking ? TWO_STAGE : model, design, validation: [], exampleCache, skipsEarlier };
}

export async function choose(
  setup: Setup,
  holdouts: readonly Holdout<EventTable>[],
  metric: NamedMetric<ListMetricName>,
  options: TrainingOptions,
  run: Run,
): Promise<ListChoice> {
  const {
    sampler,
    suited,
    parts: {
      split: { by },
    },
  } = setup;
  const { usesCluster } = setup.context;
  const context = { ...setup.context, ...(sampler && { sample: sampler }), usesCluster: false };
  const { retrievers } = context.registry;
  const whole = setup.whole.interactions;
  const scoring = { k: cutOffsOf(options)[0], metric: metric.name, isByItems: by === "items" };
  const { folds, targetWeight, validationSet, scoreOf } = await prepareValidation(context, holdouts, scoring, run);
  const { holdout, prepared } = folds[folds.length - 1];

  const isAsked = options.isTwoStage;
  const tries =
    wantsRanker(options, by) &&
    validationSet.cases >= (isAsked || options.features || options.ranker ? 1 : ENOUGH_USERS);
  const { budget } = context;
  const isOrdered = tries && hasOrder(context.settings, setup.parts.split);
  const transformers = isOrdered ? await transformerSources(context, whole, run) : [];
  const usual = isOrdered ? [...usualSources(setup.context, suited, prepared.interactions, by), ...transformers] : [];
  const fixed = options.named.length > 0 ? namedSources(context, options.named, usual) : usual;
  const designOf = (leaderboard: readonly LeaderboardEntry<RetrieverName>[]): Design => {
    const designed = designRanker(setup.context, fixed, leaderboard, prepared.interactions, setup.parts.split);
    return {
      ...designed,
      ranking: withRankerConfig(designed.ranking as Ranking, context.registry, context.ranker),
      targetWeight,
    };
  };
  const takesUsual = usual.length > 0 && !budget.triesAll;
  const haste = takesUsual ? HASTE : 1;
  if (takesUsual && !budget.validates && !options.trials && holdouts.length === 1) {
    const design = designOf([]);
    const exampleCache = new ExampleCache(setup.context, design, setup.parts.split);
    if (!sampler) await exampleCache.at(holdout, run, await fitFirstStage(context, prepared, design, run));
    return { model: TWO_STAGE, design, validation: [], exampleCache, skipsEarlier: true };
  }
  const starts = Object.fromEntries(
    usual.filter(({ name, model }) => name === model).map(({ model, options }) => [model, options]),
  );
  const afforded = transformers.map(({ model }) => model);
  const selected = takesUsual ? 0.15 : tries ? 0.6 : 1;
  const exampled = (1 + selected) / 2;
  const best = await chooseModel(
    {
      models: retrievers,
      names: takesUsual ? [...(Object.keys(starts) as RetrieverName[]), "popular"] : [...suited, ...afforded],
      afforded,
      isAlwaysScored: tries,
      starts,
      metric,
      whole,
      mostWork: budget.search * mostWork(retrievers, whole),
      tuning: takesUsual ? 0 : budget.search * (tries ? TUNING_BEFORE_RANKER : 1),
    },
    options,
    during(run, 0, selected),
    async () => validationSet,
  );
  function withoutRanker(reason: string, validation: ListChoice["validation"] = best.validation): ListChoice {
    if (isAsked) throw new RecsmithError(`${reason} Train without ${option("model")}, or on more events.`);
    // A retriever that works alone has to learn from every user.
    const alone = (usesCluster && [best, ...best.validation].find(({ model }) => isFittedOnCluster(model))) || best;
    if (wantsRanker(options, by)) run.onNote(`${reason} The lists come from ${alone.model} alone.`);
    return { model: alone.model, design: { model: alone.model, options: alone.options, targetWeight }, validation };
  }
  if (!tries) return withoutRanker("There is too little validation data to try a ranker.");

  const design = designOf(best.validation);
  const cache = new ExampleCache(context, design, setup.parts.split);
  const examples = await cache.atEach(
    affordable(context, await setup.earlier(), design, whole),
    during(run, selected, exampled),
  );
  const validating = during(within(run, "Validating the ranker"), exampled, 1);
  const scores: number[] = [];
  let { ranking } = design;
  for (const fold of folds) {
    const firstStage = await fitFirstStage(context, fold.prepared, design, validating);
    const held = await cache.at(fold.holdout, validating, firstStage);
    if (examples.length === 0 || held.examples.length === 0)
      return withoutRanker("No held-out positive was among the candidates, so a ranker has nothing to learn from.");
    const ranked = await withScorer(context.registry, firstStage, examples, validating, held, haste);
    scores.push(await fold.score(ranked, validating));
    ranking = ranked.settings.ranking;
    // The next fold's ranker learns from this period too.
    examples.push(held);
  }
  const score = scoreOf(scores);
  const entry = { model: TWO_STAGE, options: {}, score, trials: [{ settings: {}, score, pruned: false }] } as const;
  const ahead = best.validation.filter((other) => !(metric.isLoss ? score < other.score : score > other.score));
  const validation = [...ahead, entry, ...best.validation.slice(ahead.length)];
  // Validation scores a batch. Where events will follow in time, only a ranker serves live requests well too.
  if (ahead.length > 0 && !isAsked && !(by === "time" && usual.length > 0))
    return withoutRanker("A ranker did no better on validation data.", validation);
  const chosen = { ...design, ranking };
  // A sample's retrievers and histories are noisier than those that the ranker will meet, so its examples serve only to choose.
  const exampleCache = sampler ? new ExampleCache(setup.context, chosen, setup.parts.split) : cache;
  return { model: TWO_STAGE, design: chosen, validation, exampleCache, haste };
}
