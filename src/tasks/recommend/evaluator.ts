// Scores the very lists that users would get against their later positives. A positive item that the model lacks is a miss.

import { groupBy, keysOf } from "../../base/grouping.ts";
import { lazy } from "../../base/lazy.ts";
import { checkpoint, type Run } from "../../base/run.ts";
import { countAtMost } from "../../base/sorted.ts";
import { type Histories, type History, historyOf } from "../../dataset/histories.ts";
import { interactionMatrix, positivesOf } from "../../dataset/interactions.ts";
import { bootstrapMeans } from "../../metrics/bootstrap.ts";
import type { ListIntervals, ListMetricName, ListMetrics, TestedList } from "../../metrics/lists.ts";
import { rankingMetrics } from "../../metrics/ranking.ts";
import { varietyMeter } from "../../metrics/variety.ts";
import type { Registry } from "../../models/registry.ts";
import type { Pipeline, Recommendation } from "../../pipeline/pipeline.ts";
import { type RequestOptions, requestBuilder } from "../../pipeline/request.ts";
import { type UserContext, unwantedItems, userContextOf } from "../../pipeline/user.ts";
import type { ListEvaluation } from "./report.ts";

/** A user who can be evaluated. */
interface Case {
  readonly userContext: UserContext;
  readonly own: Int32Array;
  readonly gains: ReadonlyMap<string, number>;
  /** What the popularity baseline gives them. */
  readonly popular: () => readonly Recommendation[];
}

/** One user's list, and its value in each metric that is a mean over users. */
export interface ScoredList {
  readonly items: readonly number[];
  readonly values: Partial<ListMetrics>;
}

const USERS_PER_CHECKPOINT = 25;
const ACTIVITY_GROUPS = 4;

/** The items that are positives by events of at least this weight. */
export function targetItems(history: History, targetWeight = 0): Int32Array {
  const quantity = history.quantity.map((own, event) =>
    history.eventWeight[event] >= Math.fround(targetWeight) ? own : 0,
  );
  return positivesOf({ ...history, quantity }).items;
}

/** Holds all that measuring needs and no retriever changes, so that one evaluator serves every model fitted on the same events. */
export class ListEvaluator {
  readonly cases: Case[] = [];
  readonly coldUsers: number = 0;
  readonly #pipeline: Pipeline;
  readonly #k: number;
  readonly #metrics: Registry["listMetrics"];
  readonly #options: RequestOptions;
  readonly #meter = lazy(() => varietyMeter(interactionMatrix(this.#pipeline.contents.histories)));

  /** With `onlyLater`, lists are made of the later events' items alone. */
  constructor(pipeline: Pipeline, later: Histories, k: number, onlyLater = false) {
    const { dataset } = pipeline;
    this.#pipeline = pipeline;
    this.#k = k;
    this.#metrics = pipeline.context.registry.listMetrics;
    this.#options = { n: k, allow: onlyLater ? [...later.items] : undefined };
    const requestFor = requestBuilder(pipeline.context, this.#options);
    for (const [place, user] of later.users.entries()) {
      const positiveItems = Array.from(
        targetItems(historyOf(later, place), pipeline.contents.settings.targetWeight),
        (item) => later.items[item],
      );
      if (positiveItems.length === 0) continue;
      if (!dataset.userIndex.has(user)) {
        this.coldUsers++;
        continue;
      }
      const userContext = userContextOf(dataset, { user });
      const unwanted = unwantedItems(dataset, userContext.history, pipeline.contents.settings.repeats);
      const gains = new Map(
        positiveItems.filter((item) => !unwanted.has(dataset.itemIndex.get(item) ?? -1)).map((item) => [item, 1]),
      );
      if (gains.size > 0)
        this.cases.push({
          userContext,
          gains,
          own: positivesOf(userContext.history).items,
          // Made between checkpoints: for all users at once, it would keep Ctrl-C waiting.
          popular: lazy(() => pipeline.popular(requestFor(userContext))),
        });
    }
  }

  async score(
    pipeline: Pipeline,
    cases: readonly Case[],
    run: Run,
    metrics: readonly ListMetricName[],
  ): Promise<ScoredList[]> {
    const requestFor = requestBuilder(pipeline.context, this.#options);
    const scored: ScoredList[] = [];
    for (const [done, one] of cases.entries()) {
      if (done % USERS_PER_CHECKPOINT === 0) await checkpoint(run, { stage: "measuring", done, total: cases.length });
      scored.push(this.#scoreList(one, pipeline.recommend(requestFor(one.userContext)), metrics));
    }
    return scored;
  }

  mean(lists: readonly ScoredList[], metric: ListMetricName): number {
    const ofAll = this.#metrics[metric].ofAll?.(
      lists.map(({ items }) => items),
      this.#pipeline.dataset.itemIndex.size,
    );
    return ofAll ?? lists.reduce((sum, { values }) => sum + (values[metric] ?? 0), 0) / lists.length;
  }

  async evaluate(run: Run): Promise<ListEvaluation> {
    const { cases, coldUsers } = this;
    const sizes = { task: "recommend", k: this.#k, users: cases.length, coldUsers } as const;
    if (cases.length === 0)
      return { ...sizes, metrics: null, baseline: null, intervals: null, gain: null, byActivity: [] };
    const names = keysOf(this.#metrics);
    const perUser = names.filter((name) => this.#metrics[name].ofUser);
    const own = await this.score(this.#pipeline, cases, run, perUser);
    const popular = cases.map((one) => this.#scoreList(one, one.popular(), perUser));
    const means = (lists: readonly ScoredList[]) =>
      Object.fromEntries(names.map((name) => [name, this.mean(lists, name)])) as ListMetrics;
    const columns = perUser.map((name) => Float64Array.from(own, ({ values }) => values[name] ?? 0));
    const leads = Float64Array.from(own, ({ values }, user) => (values.ndcg ?? 0) - (popular[user].values.ndcg ?? 0));
    const [gain, ...intervals] = bootstrapMeans([leads, ...columns], run.seed);

    // Users with equally many positives stay together, so there may be fewer groups.
    const activity = Int32Array.from(cases, (one) => one.own.length);
    const sorted = activity.toSorted();
    const midRank = (count: number) =>
      (countAtMost(sorted, count - 1) + countAtMost(sorted, count)) / (2 * cases.length);
    const groups = groupBy(cases.keys(), (user) => Math.floor(ACTIVITY_GROUPS * midRank(activity[user])));
    const byActivity = [...groups]
      .sort(([a], [b]) => a - b)
      .map(([, users]) => {
        const counts = Int32Array.from(users, (user) => activity[user]).sort();
        const [metrics, baseline] = [own, popular].map((lists) => means(users.map((user) => lists[user])));
        return { likes: [counts[0], counts[counts.length - 1]] as const, users: users.length, metrics, baseline };
      });
    return {
      ...sizes,
      metrics: means(own),
      baseline: means(popular),
      intervals: Object.fromEntries(perUser.map((name, place) => [name, intervals[place]])) as ListIntervals,
      gain,
      byActivity,
    };
  }

  #scoreList(
    { gains, own, popular }: Case,
    entries: readonly Recommendation[],
    metrics: readonly ListMetricName[],
  ): ScoredList {
    const ids = entries.map(({ item }) => item);
    const items = ids.map((id) => this.#pipeline.dataset.itemIndex.get(id) as number);
    const list: TestedList = {
      accuracy: rankingMetrics(ids, gains, this.#k),
      variety: lazy(() => (items.length > 0 ? this.#meter()(items, own) : undefined)),
      serendipity: () =>
        ids.filter((id) => gains.has(id) && !popular().some(({ item }) => item === id)).length / this.#k,
    };
    return { items, values: Object.fromEntries(metrics.map((name) => [name, this.#metrics[name].ofUser?.(list)])) };
  }
}
