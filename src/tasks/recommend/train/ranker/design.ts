// Which retrievers feed the second stage, and how its trees grow.

import type { Run } from "../../../../base/run.ts";
import { GPU_WORK, hasRealGpu } from "../../../../compute/device.ts";
import { rowsIn } from "../../../../compute/sparse.ts";
import { spanOf } from "../../../../dataset/interactions.ts";
import type { ParsedSplit } from "../../../../dataset/splits.ts";
import type { RetrieverData } from "../../../../models/model.ts";
import { itemFeatures } from "../../../../models/model.ts";
import { gbdt } from "../../../../models/ranking/gbdt/gbdt.ts";
import type { RetrieverName } from "../../../../models/registry.ts";
import { shareOfSpan } from "../../../../models/retrieval/weighting.ts";
import type { Source } from "../../../../pipeline/model.ts";
import type { LeaderboardEntry } from "../../../../tune/leaderboard.ts";
import type { NamedModel } from "../../../../tune/selection.ts";
import type { ListTraining } from "../context.ts";
import type { Design } from "../fit.ts";
import { hasOrder } from "./cut-offs.ts";

type Leaderboard = readonly Pick<LeaderboardEntry<RetrieverName>, "model" | "options">[];

const BEST_SOURCES = 3;
/** Without order there are no trends, and all that the ranker has is how its sources differ. So it gets as many more as this work allows. */
const MORE_SOURCES_WORK = 6e10;
/** The half-lives of the automatic features, as shares of the log's span. */
const HALF_LIVES = [1 / 400, 1 / 100, 1 / 25, 1 / 6];
const TREES = { iterations: 400, leafRows: 50, penalty: 50, columnShare: 0.4, bins: 63 };
/** Order gives the trees much more to combine. A few periods are soon learnt by heart, so those of a split by time are held back. */
const PERIOD_TREES = { ...TREES, objective: "lambdarank", leaves: 31, leafRows: 200, penalty: 300 };
/** With one positive to a request, a listwise loss gains nothing. */
const NEXT_ITEM_TREES = { ...TREES, objective: "logistic", leaves: 31 };
const UNORDERED_TREES = { ...TREES, objective: "logistic", leaves: 8, learningRate: 0.05 };
/** Trees that nothing stops early are grown until their learning rates add up to this. */
export const USUAL_RATE = 12;
/** Content is scored for every item, so in a larger catalogue it would take most of the time of a list. */
const MOST_DESCRIBED = 20_000;
const MOST_FACTORED = 10_000;

/** The sources of a log in order of time: taste, what comes next, what is in fashion, and the catalogue. `suited` are those that it can have. */
export function usualSources(
  { registry: { retrievers }, budget: { head, search }, usesCluster }: ListTraining,
  suited: readonly RetrieverName[],
  data: RetrieverData,
  by: ParsedSplit["by"],
): Source[] {
  const fading = (share: number) => shareOfSpan(spanOf(data), share);
  const all: Source[] = [
    { name: "ease", model: "ease", options: { head, mostItems: head } },
    { name: "slist", model: "slist", options: { head, halfLife: fading(1 / 2) }, lastItems: 2 },
    { name: "transitions", model: "transitions", options: { halfLife: fading(1 / 3) }, lastItems: 3 },
    { name: "trending", model: "trending", options: { halfLife: fading(1 / 60) } },
    { name: "trending now", model: "trending", options: { halfLife: fading(1 / 800) } },
    ...(rowsIn(itemFeatures(data)) <= search * MOST_DESCRIBED
      ? [{ name: "content", model: "content", options: { themes: 32 } } as const]
      : []),
  ];
  // Over weeks, taste counts for more than order, and is worth seeing in more ways.
  if (by === "time" && search >= 1) {
    all.push({ name: "recent ease", model: "ease", options: { head, mostItems: head, halfLife: fading(1 / 6) } });
    // `ease` knows only the most popular items, so another source has to cover the rest.
    const model = data.itemCount <= MOST_FACTORED ? "svd" : "item-knn";
    all.push({ name: model, model, options: {} });
  }
  // The other sources of taste may learn from a sample alone.
  if (usesCluster) all.push({ name: "als", model: "als", options: { factors: 64 } });
  for (const model of suited) if (retrievers[model].isGiven) all.push({ name: model, model, options: {} });
  return all
    .filter(({ model }) => suited.includes(model))
    .map((source) => ({ ...source, options: retrievers[source.model].options.parse(source.options) }));
}

/** Those that the user named. One that is among the `usual` starts from what it has there. */
export const namedSources = (
  { registry: { retrievers } }: ListTraining,
  named: readonly NamedModel[],
  usual: readonly Source[],
): Source[] =>
  named.map(({ model, options }) => {
    const own = usual.find(({ name }) => name === model);
    return { ...own, name: model, model, options: retrievers[model].options.parse({ ...own?.options, ...options }) };
  });

/** The transformer, if the budget allows for a fit of it on all the data. */
export async function transformerSources(
  { registry: { retrievers }, budget: { transformerWork } }: ListTraining,
  whole: RetrieverData,
  run: Run,
): Promise<Source[]> {
  const options = retrievers.sasrec.options.parse({});
  const { work } = retrievers.sasrec.cost(whole, options);
  const isAffordable =
    work <= transformerWork.cpu || (work >= GPU_WORK && work <= transformerWork.gpu && (await hasRealGpu(run)));
  return isAffordable ? [{ name: "sasrec", model: "sasrec", options }] : [];
}

/** The `fixed` sources, which are the named ones or those of a log in order, with the options that validation chose. Beside them, the best few of the leaderboard. */
export function designRanker(
  context: ListTraining,
  fixed: readonly Source[],
  leaderboard: Leaderboard,
  data: RetrieverData,
  split: ParsedSplit,
): Omit<Design, "targetWeight"> {
  const isOrdered = hasOrder(context.settings, split);
  const { budget } = context;
  const span = spanOf(data);
  const tuned = fixed.flatMap((source): Source[] => {
    const entry = leaderboard.find(({ model }) => model === source.model);
    if (!entry) return leaderboard.length === 0 ? [source] : [];
    return [source.name === source.model ? { ...source, options: entry.options } : source];
  });
  const best = bestSources(context, leaderboard, data, !isOrdered).filter(
    ({ name }) => !tuned.some((own) => own.name === name),
  );
  const [lead, ...others] = [...tuned, ...best];
  const trees = isOrdered
    ? { ...(split.by === "time" ? PERIOD_TREES : NEXT_ITEM_TREES), learningRate: budget.learningRate }
    : UNORDERED_TREES;
  return {
    model: lead.model,
    options: lead.options,
    ranking: {
      others,
      halfLives: Number.isNaN(span) ? [] : HALF_LIVES.map((share) => Math.max(1000, Math.round(share * span))),
      depth: isOrdered ? budget.depth : 50,
      model: "gbdt",
      options: gbdt.options.parse({
        ...trees,
        ...(leaderboard.length === 0 && { iterations: Math.round(USUAL_RATE / trees.learningRate) }),
      }),
    },
  };
}

/** And those that know what the best do not: the catalogue, what is in fashion, and what a cluster learns from all the users. */
function bestSources(
  { registry: { retrievers }, budget, usesCluster }: ListTraining,
  leaderboard: Leaderboard,
  data: RetrieverData,
  wantsMore: boolean,
): Source[] {
  const personal = leaderboard.filter(({ model }) => !retrievers[model].impersonal && model !== "popular");
  const chosen = personal.slice(0, BEST_SOURCES);
  let workLeft = wantsMore ? budget.search * MORE_SOURCES_WORK : 0;
  for (const entry of personal.slice(BEST_SOURCES)) {
    const { work } = retrievers[entry.model].cost(data, entry.options);
    if (work > workLeft) continue;
    workLeft -= work;
    chosen.push(entry);
  }
  const wanted = ["content", "trending", ...(usesCluster ? ["als", "transitions"] : [])];
  const extras = leaderboard.filter(
    (entry) => (wanted.includes(entry.model) || retrievers[entry.model].isGiven) && !chosen.includes(entry),
  );
  return [...chosen, ...extras].map(({ model, options }) => ({ name: model, model, options }));
}
