// The second stage: which retrievers feed it, at which cut-offs it learns, and its trees.

import { nest } from "../../base/arrays.ts";
import { DAY } from "../../base/durations.ts";
import { quiet, type Run, within } from "../../base/run.ts";
import type { Events, EventTable } from "../../data/events.ts";
import { loadHistories } from "../../data/histories.ts";
import { type Holdout, type Parts, splitEvents } from "../../data/splits.ts";
import { meanOf } from "../../metrics/classification.ts";
import { type Examples, type Field, joinInputs } from "../../models/examples.ts";
import { fitModel } from "../../models/fit.ts";
import { gbdt } from "../../models/gbdt/gbdt.ts";
import type { RetrieverData } from "../../models/model.ts";
import { logisticRegression } from "../../models/regression.ts";
import { type RetrieverName, retrievers } from "../../models/retrievers.ts";
import type { ListContents, Ranking } from "../../recommender/lists/contents.ts";
import { Lists } from "../../recommender/lists/lists.ts";
import { type BlendWeights, blended, isBlended, tamed } from "../../recommender/lists/ranking/blend.ts";
import type { Standing } from "../../tune/contest.ts";
import { type Lesson, makeLesson } from "./examples.ts";
import { type Context, type Design, fitFirstStage, prepare } from "./fit.ts";

const BEST_SOURCES = 3;
/** Without times there are no trends, and all that the ranker has is how its sources differ. So it gets as many more as this work allows. */
const MORE_SOURCES_WORK = 6e10;
const DEPTH = 50;
/** The half-lives of the counters, as shares of the log's span. */
const HALF_LIVES = [1 / 400, 1 / 100, 1 / 25, 1 / 6];
/** Times give the trees much more to combine. */
const LEAVES = { timed: 31, untimed: 8 };
const FADED = 1 / 6;
const TREES = {
  objective: "logistic",
  iterations: 400,
  learningRate: 0.05,
  leafRows: 50,
  penalty: 50,
  columnShare: 0.4,
  bins: 63,
};

/** The best few retrievers of the leaderboard, and those that know what they do not: the catalogue, and what is in fashion. */
export function designRanker(standings: readonly Standing<RetrieverName>[], likes: RetrieverData): Omit<Design, "aim"> {
  const personal = standings.filter(({ model }) => !retrievers[model].impersonal && model !== "popular");
  const span = likes.end - likes.times.reduce((first, time) => Math.min(first, time), likes.end);
  const [lead, ...rest] = personal.slice(0, BEST_SOURCES);
  let workLeft = Number.isNaN(span) ? MORE_SOURCES_WORK : 0;
  for (const standing of personal.slice(BEST_SOURCES)) {
    const { work } = retrievers[standing.model].cost(likes, standing.options);
    if (work > workLeft) continue;
    workLeft -= work;
    rest.push(standing);
  }
  const extras = standings.filter(
    (one) => ["content", "trending"].includes(one.model) && one !== lead && !rest.includes(one),
  );
  const others = [...rest, ...extras].map(({ model, options }) => ({
    name: model as string,
    model,
    options: options as object,
  }));
  // Alone, a retriever does best with a long memory. Beside others, one with a short memory adds most.
  if (span > DAY) {
    const { model, options } = standings.find((one) => one.model === "ease") ?? lead;
    others.push({ name: `recent ${model}`, model, options: { ...options, halfLife: `${Math.round(span * FADED)}ms` } });
  }
  const halfLives = Number.isNaN(span) ? [] : HALF_LIVES.map((share) => Math.max(1000, share * span));
  return {
    model: lead.model,
    options: lead.options,
    ranking: {
      others,
      halfLives,
      depth: DEPTH,
      options: gbdt.options.parse({ ...TREES, leaves: LEAVES[halfLives.length > 0 ? "timed" : "untimed"] }),
    },
  };
}

/** More parts of the training rows are held out until they have this many events, or there are MOST_EARLIER. */
const ENOUGH_EVENTS = 100_000;
const MOST_EARLIER = 4;

/** Each is split from the training rows as the test was from them all: one before another in time, or drawn afresh. */
export async function earlierHoldouts(
  { engine, settings }: Context,
  events: Events,
  { split, validation: [{ known }] }: Parts<EventTable>,
  heldEvents: number,
  run: Run,
): Promise<Holdout<EventTable>[]> {
  const holdouts: Holdout<EventTable>[] = [];
  const count = split.by === "time" ? MOST_EARLIER : Math.min(MOST_EARLIER, Math.ceil(ENOUGH_EVENTS / heldEvents));
  for (let turn = 1; turn <= count; turn++) {
    const table = split.by === "random" ? known : (holdouts[0]?.known ?? known);
    const options = { split: { by: split.by, size: split.size }, repeats: settings.repeats };
    const parts = await splitEvents(engine, { ...events, table }, options, { ...quiet(run), seed: run.seed + turn });
    holdouts.unshift(parts.test);
  }
  return holdouts;
}

/** What all the fits at those cut-offs may cost: some three minutes. */
const EARLIER_WORK = 1.6e12;

/** The latest of them, as many as the first stage can be fitted for. */
export function affordable<Earlier>(holdouts: readonly Earlier[], design: Design, likes: RetrieverData): Earlier[] {
  const sources = [design, ...(design.ranking?.others ?? [])];
  const work = sources.reduce((sum, { model, options }) => sum + retrievers[model].cost(likes, options).work, 0);
  return holdouts.slice(-Math.max(1, Math.floor(EARLIER_WORK / work)));
}

/** Makes each holdout's lesson once, for all the fits that may learn from it. */
export class School {
  readonly #context: Context;
  readonly #design: Design;
  readonly #isByTime: boolean;
  readonly #lessons = new Map<Holdout<EventTable>, Lesson>();

  constructor(context: Context, design: Design, isByTime: boolean) {
    this.#context = context;
    this.#design = design;
    this.#isByTime = isByTime;
  }

  /** `fitted` is the first stage on the holdout's known rows, if that is at hand. */
  async lesson(holdout: Holdout<EventTable>, run: Run, fitted?: ListContents): Promise<Lesson> {
    const { engine, config, sample } = this.#context;
    const known = this.#lessons.get(holdout);
    if (known) return known;
    const contents =
      fitted ??
      (await fitFirstStage(this.#context, await prepare(this.#context, holdout.known, run), this.#design, run));
    const rows = this.#isByTime ? ((await config?.rowsOf(holdout.unseen)) ?? []) : undefined;
    const lesson = await makeLesson(
      new Lists(contents),
      { later: await loadHistories(engine, sample(holdout.unseen)), rows },
      run,
    );
    this.#lessons.set(holdout, lesson);
    return lesson;
  }

  async lessons(holdouts: readonly Holdout<EventTable>[], run: Run): Promise<Lesson[]> {
    const lessons: Lesson[] = [];
    for (const [turn, holdout] of holdouts.entries())
      lessons.push(
        await this.lesson(
          holdout,
          this.#lessons.has(holdout) ? run : within(run, `Cut-off ${turn + 1} for the ranker`),
        ),
      );
    return lessons.filter(({ examples }) => examples.length > 0);
  }
}

/** The first stage with trees that learnt the lessons. With a `validation` lesson, they stop when it no longer gains. */
export async function withTrees(
  contents: ListContents,
  lessons: readonly Lesson[],
  run: Run,
  validation?: Lesson,
): Promise<ListContents> {
  const [{ names }] = lessons;
  const fields = names.map((): Field => ({ type: "number", size: 1 }));
  const ranking = contents.settings.ranking as Ranking;
  const all = joined(lessons.map(({ examples }) => examples));
  const blend = await fitBlendWeights(names, all);
  const started = (examples: Examples) => ({ ...examples, starts: blended(blend, examples) });
  const data = { fields, training: started(all), validation: validation && started(validation.examples) };
  const forest = await fitModel("gbdt", gbdt, data, gbdt.options.parse(ranking.options), run);
  return {
    ...contents,
    settings: {
      ...contents.settings,
      ranking: { ...ranking, options: { ...ranking.options, iterations: forest.iterations[0] } },
    },
    ranker: { ...contents.ranker, features: names, blend, ...nest({ forest }) },
  };
}

const BLEND_ROWS = 300_000;

async function fitBlendWeights(
  names: readonly string[],
  { length, columns, labels, weights }: Lesson["examples"],
): Promise<BlendWeights> {
  const stride = Math.ceil(length / BLEND_ROWS);
  const sampled = (values: Float32Array) => values.filter((_, row) => row % stride === 0);
  const fields = [...names.keys()].filter((field) => isBlended(names[field]));
  const inputs = [...fields.map((field) => tamed(sampled(columns[field].values))), sampled(labels).fill(1)];
  const found = await logisticRegression(
    inputs.map((values) => ({ values, mean: 0, precision: 1 })),
    sampled(labels),
    sampled(weights),
  );
  return Float64Array.of(...names.map((_, field) => found[fields.indexOf(field)] ?? 0), found[fields.length]);
}

function joined(parts: readonly Lesson["examples"][]): Lesson["examples"] {
  const inputs = joinInputs(parts);
  const [labels, weights] = [0, 1].map(() => new Float32Array(inputs.length));
  const groups = new Int32Array(inputs.length);
  let [rows, requests] = [0, 0];
  for (const part of parts) {
    labels.set(part.labels, rows);
    weights.set(part.weights, rows);
    groups.set(
      part.groups.map((group) => group + requests),
      rows,
    );
    rows += part.length;
    requests = groups[rows - 1] + 1;
  }
  const scale = 1 / meanOf(weights);
  return { ...inputs, labels, weights: weights.map((weight) => weight * scale), groups };
}
