// Which retrievers feed the second stage, and how its trees grow.

import { DAY } from "../../../../base/durations.ts";
import type { RetrieverData } from "../../../../models/model.ts";
import { gbdt } from "../../../../models/ranking/gbdt/gbdt.ts";
import type { RetrieverName } from "../../../../models/registry.ts";
import type { LeaderboardEntry } from "../../../../tune/leaderboard.ts";
import type { ListTraining } from "../context.ts";
import { X } from "../effort.ts";
import type { Design } from "../fit.ts";

const BEST_SOURCES = 3;
/** Without times there are no trends, and all that the ranker has is how its sources differ. So it gets as many more as this work allows. */
const MORE_SOURCES_WORK = 6e10;
const DEPTH = 50;
/** The half-lives of the automatic features, as shares of the log's span. */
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
export function designRanker(
  { registry: { retrievers }, budget }: ListTraining,
  leaderboard: readonly LeaderboardEntry<RetrieverName>[],
  interactions: RetrieverData,
): Omit<Design, "targetWeight"> {
  const personal = leaderboard.filter(({ model }) => !retrievers[model].impersonal && model !== "popular");
  const span = interactions.end - interactions.times.reduce((first, time) => Math.min(first, time), interactions.end);
  const [lead, ...rest] = personal.slice(0, BEST_SOURCES);
  let workLeft = Number.isNaN(span) ? MORE_SOURCES_WORK : 0;
  for (const entry of personal.slice(BEST_SOURCES)) {
    const { work } = retrievers[entry.model].cost(interactions, entry.options);
    if (work > workLeft) continue;
    workLeft -= work;
    rest.push(entry);
  }
  const extras = leaderboard.filter(
    (one) => ["content", "trending"].includes(one.model) && one !== lead && !rest.includes(one),
  );
  const others = [...rest, ...extras].map(({ model, options }) => ({
    name: model as string,
    model,
    options: options as object,
  }));
  // Alone, a retriever does best with a long memory. Beside others, one with a short memory adds most.
  if (span > DAY) {
    const { model, options } = leaderboard.find((one) => one.model === "ease") ?? lead;
    others.push({ name: `recent ${model}`, model, options: { ...options, halfLife: `${Math.round(span * FADED)}ms` } });
  }
  const halfLives = Number.isNaN(span) ? [] : HALF_LIVES.map((share) => Math.max(1000, Math.round(share * span)));
  if (X.sources) {
    const made = X.sources
      .filter((s: { model: string }) => s.model !== "content" || interactions.features?.items)
      .map(
        ({
          name,
          model,
          life,
          lastItems,
          ...o
        }: {
          name: string;
          model: RetrieverName;
          life: number;
          lastItems: number;
        }) => ({
          name: name ?? model,
          model,
          lastItems,
          options: retrievers[model].options.parse({
            ...(["ease", "slist"].includes(model) && { head: budget.head }),
            ...(life && { halfLife: `${Math.max(1000, Math.round(span * life))}ms` }),
            ...o,
          }),
        }),
      );
    return {
      model: made[0].model,
      options: made[0].options,
      ranking: {
        others: made.slice(1),
        halfLives,
        depth: budget.depth,
        model: "gbdt",
        options: gbdt.options.parse({ ...TREES, leaves: 31, learningRate: budget.learningRate, ...X.trees }),
      },
    };
  }
  return {
    model: lead.model,
    options: lead.options,
    ranking: {
      others,
      halfLives,
      depth: DEPTH,
      model: "gbdt",
      options: gbdt.options.parse({ ...TREES, leaves: LEAVES[halfLives.length > 0 ? "timed" : "untimed"] }),
    },
  };
}
