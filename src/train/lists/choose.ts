// All that is chosen on validation data: what to aim at, the best retriever, and whether a ranker beats it.

import { RecsmithError } from "../../base/errors.ts";
import { range } from "../../base/grouping.ts";
import { seededRandom, shuffle } from "../../base/random.ts";
import { type Run, within } from "../../base/run.ts";
import type { EventTable } from "../../data/events.ts";
import { loadHistories } from "../../data/histories.ts";
import type { Holdout } from "../../data/splits.ts";
import type { RetrieverData } from "../../models/model.ts";
import { type RetrieverName, retrievers } from "../../models/retrievers.ts";
import { type ListContents, type ListReport, TWO_STAGE } from "../../recommender/lists/contents.ts";
import { Lists } from "../../recommender/lists/lists.ts";
import { ListJudge, type Marks } from "../../recommender/lists/measure.ts";
import type { ListMetric } from "../../recommender/lists/metrics.ts";
import { chooseModel, type Field, type Ground, isBetter } from "../contest.ts";
import { DEFAULT_CUT_OFF, type Settled } from "../options.ts";
import { chooseAim } from "./aim.ts";
import { type Context, type Design, fitFirstStage, prepare } from "./fit.ts";
import { designRanker } from "./ranker/design.ts";
import { affordable, School } from "./ranker/school.ts";
import { withTrees } from "./ranker/trees.ts";

export interface Choice {
  /** A retriever's name, or "two-stage". */
  readonly model: ListReport["model"];
  readonly design: Design;
  readonly validation: ListReport["validation"];
  /** There if the design has a ranker. */
  readonly school?: School;
}

interface Choosing {
  readonly field: Field<RetrieverName, RetrieverData> & { readonly metric: ListMetric; readonly whole: RetrieverData };
  readonly options: Settled;
  readonly by: ListReport["split"]["by"];
  /** The holdouts before validation, for the ranker to learn from. */
  earlier(): Promise<readonly Holdout<EventTable>[]>;
}

/** A trial is scored on at most this many users, and may be pruned after the first third of them. */
const VALIDATION_USERS = 3000;
/** With fewer users to validate on, neither a ranker nor a rare type of event can be told from chance. */
const ENOUGH_USERS = 100;
/** A ranker's sources need less tuning than a retriever that works alone. */
const TUNING_BEFORE_RANKER = 0.35;

/** No model is tried unasked whose fit on all the data would take much over a minute, and much longer than `als` too. */
export const mostWork = (likes: RetrieverData): number =>
  Math.max(8e11, 1.5 * retrievers.als.cost(likes, retrievers.als.options.parse({})).work);

export const wantsRanker = ({ model }: Settled, by: Choosing["by"]): boolean =>
  model === TWO_STAGE || (!model && by !== "items");

export async function choose(
  context: Context,
  holdout: Holdout<EventTable>,
  choosing: Choosing,
  run: Run,
): Promise<Choice> {
  const { field, options, by } = choosing;
  const [prepared, later] = [
    await prepare(context, holdout.known, run),
    await loadHistories(context.engine, context.sample(holdout.unseen)),
  ];
  const k = options.k ?? DEFAULT_CUT_OFF;
  const popular = await fitFirstStage(context, prepared, { model: "popular", options: {} }, run);
  const judgeFor = (aim?: number) =>
    new ListJudge(new Lists({ ...popular, settings: { ...popular.settings, aim } }), later, k, by === "items");
  const aim = chooseAim(context.settings.rules, (worth) => judgeFor(worth).cases.length >= ENOUGH_USERS, run);
  const judge = judgeFor(aim);
  const drawn = shuffle(range(judge.cases.length), seededRandom(run.seed)).subarray(0, VALIDATION_USERS);
  const cases = Array.from(drawn, (place) => judge.cases[place]);
  async function* estimates(contents: ListContents, stage: Run): AsyncGenerator<number> {
    const [lists, third] = [new Lists(contents), Math.ceil(cases.length / 3)];
    let marks: Marks[] = [];
    for (const some of [cases.slice(0, third), cases.slice(third)]) {
      marks = marks.concat(await judge.mark(lists, some, stage, field.metric));
      // A bias either way is one to lose, and no other metric is ever negative.
      yield Math.abs(judge.mean(marks, field.metric));
    }
  }
  const ground: Ground<RetrieverName, RetrieverData> = {
    cases: cases.length,
    dataFor: () => prepared.likes,
    evidence: [prepared.histories, prepared.likes, later, context.settings, k],
    async *estimate(model, settings, stage) {
      yield* estimates(await fitFirstStage(context, prepared, { model, options: settings, aim }, stage), stage);
    },
  };

  const isForced = options.model === TWO_STAGE || options.features !== undefined;
  const tries = wantsRanker(options, by) && cases.length >= (isForced ? 1 : ENOUGH_USERS);
  const contest = { ...options, model: options.model === TWO_STAGE ? undefined : options.model };
  const best = await chooseModel(
    { ...field, tuning: tries ? TUNING_BEFORE_RANKER : 1 },
    contest,
    run,
    async () => ground,
  );
  const single = {
    model: best.model,
    design: { model: best.model, options: best.options, aim },
    validation: best.validation,
  };
  function withoutRanker(reason: string): Choice {
    if (options.model === TWO_STAGE) throw new RecsmithError(`${reason} Train without --model, or on more events.`);
    if (wantsRanker(options, by)) run.onNote(`${reason} The lists come from ${best.model} alone.`);
    return single;
  }
  if (!tries) return withoutRanker("There is too little validation data to try a ranker.");

  const design = { ...designRanker(best.validation, prepared.likes), aim };
  const school = new School(context, design, by === "time");
  const lessons = await school.lessons(affordable(await choosing.earlier(), design, field.whole), run);
  const validating = within(run, "Validating the ranker");
  const firstStage = await fitFirstStage(context, prepared, design, validating);
  const check = await school.lesson(holdout, validating, firstStage);
  if (lessons.length === 0 || check.examples.length === 0)
    return withoutRanker("No held-out like was among the candidates, so a ranker has nothing to learn from.");
  const ranked = await withTrees(firstStage, lessons, validating, check);
  let score = 0;
  for await (score of estimates(ranked, validating));

  const standing = { model: TWO_STAGE, options: {}, score, trials: [{ settings: {}, score, pruned: false }] } as const;
  const ahead = best.validation.filter((other) => !isBetter(field.metric, score, other.score));
  const validation = [...ahead, standing, ...best.validation.slice(ahead.length)];
  if (ahead.length > 0 && options.model !== TWO_STAGE)
    return { ...withoutRanker("A ranker did no better on validation data."), validation };
  return { model: TWO_STAGE, design: { ...design, ranking: ranked.settings.ranking }, validation, school };
}
