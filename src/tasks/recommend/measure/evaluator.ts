// Scores the very lists that users would get against their later positives. A positive item that the model lacks is a miss.

import { groupBy, keysOf, range } from "../../../base/grouping.ts";
import { lazy } from "../../../base/lazy.ts";
import { seededRandom, shuffle } from "../../../base/random.ts";
import { checkpoint, type Run } from "../../../base/run.ts";
import { countAtMost } from "../../../base/sorted.ts";
import { inMemory } from "../../../dataset/held-histories.ts";
import type { Histories } from "../../../dataset/histories.ts";
import { interactionMatrix, positivesOf } from "../../../dataset/interactions.ts";
import { bootstrapMeans } from "../../../metrics/bootstrap.ts";
import type { ListIntervals, ListMetricName, ListMetrics, TestedList } from "../../../metrics/lists.ts";
import { rankingMetrics } from "../../../metrics/ranking.ts";
import { varietyMeter } from "../../../metrics/variety.ts";
import type { Registry } from "../../../models/registry.ts";
import type { Pipeline } from "../../../pipeline/pipeline.ts";
import type { ListRequest } from "../../../pipeline/request.ts";
import { type RequestOptions, requestBuilder } from "../../../pipeline/request.ts";
import type { UserContext } from "../../../pipeline/user.ts";
import type { ListEvaluation } from "../report.ts";
import { type Case, casesOf } from "./cases.ts";
import { Comparer } from "./comparison.ts";
import { MOST_POPULAR, type SimpleRules } from "./simple-rules.ts";

/** One user's list, and its value in each metric that is a mean over users. */
export interface ScoredList {
  readonly items: readonly number[];
  readonly values: Partial<ListMetrics>;
}

type List = readonly { readonly item: string }[];
/** What gives a request's list, in place of a model. */
export type Lister = (request: ListRequest) => List;

const USERS_PER_CHECKPOINT = 25;
const ACTIVITY_GROUPS = 4;

/** Holds all that measuring needs and no retriever changes, so that one evaluator serves every model fitted on the same events. */
export class ListEvaluator {
  readonly cases: readonly Case[];
  readonly #coldUsers: number;
  readonly #isOfSessions: boolean;
  readonly #pipeline: Pipeline;
  readonly #k: number;
  readonly #metrics: Registry["listMetrics"];
  readonly #options: RequestOptions;
  readonly #ownRequests = lazy(() => this.#requests(this.#pipeline));
  readonly #meter = lazy(() => varietyMeter(interactionMatrix(inMemory(this.#pipeline.contents.histories))));

  /** With `onlyLater`, lists are made of the later events' items alone. */
  constructor(pipeline: Pipeline, later: Histories, k: number, { onlyLater = false, bySession = true } = {}) {
    const { cases, coldUsers, isOfSessions } = casesOf(pipeline.dataset, later, { bySession });
    this.cases = cases;
    this.#coldUsers = coldUsers;
    this.#isOfSessions = isOfSessions;
    this.#pipeline = pipeline;
    this.#k = k;
    this.#metrics = pipeline.context.registry.listMetrics;
    this.#options = { n: k, allow: onlyLater ? [...later.items] : undefined };
  }

  /** So many of the cases at most, at random. */
  draw(most: number | undefined, seed: number): readonly Case[] {
    if (most === undefined) return this.cases;
    return Array.from(
      shuffle(range(this.cases.length), seededRandom(seed)).subarray(0, most),
      (place) => this.cases[place],
    );
  }

  async score(
    pipeline: Pipeline,
    cases: readonly Case[],
    run: Run,
    metrics: readonly ListMetricName[],
    lister: Lister = (request) => pipeline.recommend(request),
    also?: (one: Case, request: ListRequest, list: List) => void,
  ): Promise<ScoredList[]> {
    const requestFor = this.#requests(pipeline);
    const scored: ScoredList[] = [];
    for (const [done, one] of cases.entries()) {
      if (done % USERS_PER_CHECKPOINT === 0) await checkpoint(run, { stage: "measuring", done, total: cases.length });
      const request = requestFor(one.userContext);
      const list = lister(request);
      scored.push(this.#scoreList(one, list, metrics));
      also?.(one, request, list);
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

  means(lists: readonly ScoredList[]): ListMetrics {
    return Object.fromEntries(keysOf(this.#metrics).map((name) => [name, this.mean(lists, name)])) as ListMetrics;
  }

  async evaluate(cases: readonly Case[], rules: SimpleRules, run: Run, lister?: Lister): Promise<ListEvaluation> {
    const sizes = {
      task: "recommend",
      k: this.#k,
      users: cases.length,
      coldUsers: this.#coldUsers,
      ...(this.#isOfSessions && { isOfSessions: true }),
    } as const;
    if (cases.length === 0)
      return { ...sizes, metrics: null, baseline: null, intervals: null, gain: null, byActivity: [] };
    const perUser = keysOf(this.#metrics).filter((name) => this.#metrics[name].ofUser);
    const rulesFor = rules.start();
    const comparer = new Comparer(this.#k);
    const popular: ScoredList[] = [];
    const own = await this.score(this.#pipeline, cases, run, perUser, lister, (one, request, list) => {
      const lists = rulesFor(this.#pipeline, request);
      comparer.add(one.gains, list, lists);
      popular.push(this.#scoreList(one, lists.get(MOST_POPULAR) ?? [], perUser));
    });
    const columns = perUser.map((name) => Float64Array.from(own, ({ values }) => values[name] ?? 0));
    const leads = Float64Array.from(own, ({ values }, user) => (values.ndcg ?? 0) - (popular[user].values.ndcg ?? 0));
    const [gain, ...intervals] = bootstrapMeans([leads, ...columns], run.seed);

    // Users with equally many positives stay together, so there may be fewer groups.
    const activity = Int32Array.from(cases, ({ userContext }) => positivesOf(userContext.history).items.length);
    const sorted = activity.toSorted();
    const midRank = (count: number) =>
      (countAtMost(sorted, count - 1) + countAtMost(sorted, count)) / (2 * cases.length);
    const groups = groupBy(cases.keys(), (user) => Math.floor(ACTIVITY_GROUPS * midRank(activity[user])));
    const byActivity = [...groups]
      .sort(([a], [b]) => a - b)
      .map(([, users]) => {
        const counts = Int32Array.from(users, (user) => activity[user]).sort();
        const [metrics, baseline] = [own, popular].map((lists) => this.means(users.map((user) => lists[user])));
        return { likes: [counts[0], counts[counts.length - 1]] as const, users: users.length, metrics, baseline };
      });
    return {
      ...sizes,
      metrics: this.means(own),
      baseline: this.means(popular),
      intervals: Object.fromEntries(perUser.map((name, place) => [name, intervals[place]])) as ListIntervals,
      gain,
      byActivity,
      againstRules: comparer.result(run.seed),
    };
  }

  /** A session is asked for now, as when a request brings its history. */
  #requests({ context }: Pipeline): (userContext: UserContext) => ListRequest {
    const requestFor = requestBuilder(context, this.#options);
    return (userContext) => ({ ...requestFor(userContext), isLive: this.#isOfSessions });
  }

  #scoreList({ gains, userContext }: Case, entries: List, metrics: readonly ListMetricName[]): ScoredList {
    const ids = entries.map(({ item }) => item);
    const items = ids.flatMap((id) => this.#pipeline.dataset.itemIndex.get(id) ?? []);
    const popular = lazy(() => this.#pipeline.popular(this.#ownRequests()(userContext)));
    const list: TestedList = {
      items: ids,
      relevant: gains,
      k: this.#k,
      accuracy: rankingMetrics(ids, gains, this.#k),
      variety: lazy(() =>
        items.length > 0 ? this.#meter()(items, positivesOf(userContext.history).items) : undefined,
      ),
      serendipity: () =>
        [...new Set(ids)].filter((id) => gains.has(id) && !popular().some(({ item }) => item === id)).length / this.#k,
    };
    return { items, values: Object.fromEntries(metrics.map((name) => [name, this.#metrics[name].ofUser?.(list)])) };
  }
}

/** The first evaluator's figures, with the main ones of the others, whose lists have other lengths. */
export async function evaluateAtEach(
  [first, ...others]: readonly ListEvaluator[],
  ...given: Parameters<ListEvaluator["evaluate"]>
): Promise<ListEvaluation> {
  const otherK = [];
  for (const other of others) {
    const { k, metrics, baseline, intervals, gain } = await other.evaluate(...given);
    otherK.push({ k, metrics, baseline, intervals, gain });
  }
  return { ...(await first.evaluate(...given)), ...(otherK.length > 0 && { otherK }) };
}
