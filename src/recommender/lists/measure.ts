// Scores the very lists that users would get against their later likes. A liked item that the model lacks is a miss.

import { groupBy } from "../../base/grouping.ts";
import { lazy } from "../../base/lazy.ts";
import { checkpoint, type Run } from "../../base/run.ts";
import { countAtMost } from "../../base/sorted.ts";
import { type Histories, type History, historyOf } from "../../data/histories.ts";
import { likeMatrix, likesOf } from "../../data/likes.ts";
import { bootstrapMeans } from "../../metrics/bootstrap.ts";
import { rankingMetrics } from "../../metrics/ranking.ts";
import { VARIETY_METRICS, varietyMeter } from "../../metrics/variety.ts";
import type { ListEvaluation } from "./contents.ts";
import type { Lists, Recommendation, Wish } from "./lists.ts";
import { LIST_METRICS, type ListIntervals, type ListMetric, type ListMetrics, PER_USER } from "./metrics.ts";
import type { Person } from "./world.ts";

/** A user who can be evaluated. */
interface Case {
  readonly person: Person;
  readonly own: Int32Array;
  readonly gains: ReadonlyMap<string, number>;
  /** What the popularity baseline gives them. */
  readonly obvious: () => readonly Recommendation[];
}

export type Marks = Partial<ListMetrics> & { readonly list: readonly number[] };

const USERS_PER_CHECKPOINT = 25;
const ACTIVITY_GROUPS = 4;

/** The items that are liked by events of at least this worth. */
export function aimedAt(history: History, aim = 0): Int32Array {
  const amount = history.amount.map((own, event) => (history.worth[event] >= Math.fround(aim) ? own : 0));
  return likesOf({ ...history, amount }).items;
}

/** Holds all that measuring needs and no retriever changes, so that one judge serves every model fitted on the same events. */
export class ListJudge {
  readonly cases: Case[] = [];
  readonly coldUsers: number = 0;
  readonly #lists: Lists;
  readonly #k: number;
  readonly #wish: Wish;
  #meter: ReturnType<typeof varietyMeter> | undefined;

  /** With `onlyLater`, lists are made of the later events' items alone. */
  constructor(lists: Lists, later: Histories, k: number, onlyLater = false) {
    const { world } = lists;
    this.#lists = lists;
    this.#k = k;
    this.#wish = { n: k, selection: onlyLater ? lists.selection({ allow: [...later.items] }) : undefined };
    for (const [place, user] of later.users.entries()) {
      const liked = Array.from(
        aimedAt(historyOf(later, place), lists.contents.settings.aim),
        (item) => later.items[item],
      );
      if (liked.length === 0) continue;
      if (!world.userIndex.has(user)) {
        this.coldUsers++;
        continue;
      }
      const person = world.person(user);
      const unwanted = world.unwanted(person.history, lists.contents.settings.repeats);
      const gains = new Map(
        liked.filter((item) => !unwanted.has(world.itemIndex.get(item) ?? -1)).map((item) => [item, 1]),
      );
      if (gains.size > 0)
        this.cases.push({
          person,
          gains,
          own: likesOf(person.history).items,
          // Made between checkpoints: for all users at once, it would keep Ctrl-C waiting.
          obvious: lazy(() => lists.popular(person, this.#wish)),
        });
    }
  }

  /** Marks each user's list from these `lists`. With `only`, metrics that take time and are not that one are left out. */
  async mark(lists: Lists, cases: readonly Case[], run: Run, only?: ListMetric): Promise<Marks[]> {
    const withVariety = !only || VARIETY_METRICS.some((name) => name === only);
    const marks: Marks[] = [];
    for (const [done, one] of cases.entries()) {
      if (done % USERS_PER_CHECKPOINT === 0) await checkpoint(run, { stage: "measuring", done, total: cases.length });
      marks.push(this.#markList(one, lists.personal(one.person, this.#wish), withVariety));
    }
    return marks;
  }

  mean(marks: readonly Marks[], metric: ListMetric): number {
    if (metric === "coverage")
      return new Set(marks.flatMap(({ list }) => list)).size / this.#lists.world.itemIndex.size;
    return marks.reduce((sum, own) => sum + (own[metric] ?? 0), 0) / marks.length;
  }

  async evaluate(run: Run): Promise<ListEvaluation> {
    const { cases, coldUsers } = this;
    const counts = { task: "recommend", k: this.#k, users: cases.length, coldUsers } as const;
    if (cases.length === 0)
      return { ...counts, metrics: null, baseline: null, intervals: null, gain: null, byActivity: [] };
    const own = await this.mark(this.#lists, cases, run);
    const obvious = cases.map((one) => this.#markList(one, one.obvious(), true));
    const means = (marks: readonly Marks[]) =>
      Object.fromEntries(LIST_METRICS.map((name) => [name, this.mean(marks, name)])) as ListMetrics;

    const columns = PER_USER.map((name) => Float64Array.from(own, (marks) => marks[name] ?? 0));
    const leads = Float64Array.from(own, (marks, user) => (marks.ndcg ?? 0) - (obvious[user].ndcg ?? 0));
    const [gain, ...intervals] = bootstrapMeans([leads, ...columns], run.seed);

    // Users with equally many likes stay together, so there may be fewer groups.
    const activity = Int32Array.from(cases, (one) => one.own.length);
    const sorted = activity.toSorted();
    const midRank = (likes: number) =>
      (countAtMost(sorted, likes - 1) + countAtMost(sorted, likes)) / (2 * cases.length);
    const groups = groupBy(cases.keys(), (user) => Math.floor(ACTIVITY_GROUPS * midRank(activity[user])));
    const byActivity = [...groups]
      .sort(([a], [b]) => a - b)
      .map(([, users]) => {
        const likes = Int32Array.from(users, (user) => activity[user]).sort();
        const [metrics, baseline] = [own, obvious].map((marks) => means(users.map((user) => marks[user])));
        return { likes: [likes[0], likes[likes.length - 1]] as const, users: users.length, metrics, baseline };
      });
    return {
      ...counts,
      metrics: means(own),
      baseline: means(obvious),
      intervals: Object.fromEntries(PER_USER.map((name, place) => [name, intervals[place]])) as ListIntervals,
      gain,
      byActivity,
    };
  }

  #markList({ gains, own, obvious }: Case, entries: readonly Recommendation[], withVariety: boolean): Marks {
    const { itemIndex, contents } = this.#lists.world;
    const ids = entries.map(({ item }) => item);
    const list = ids.map((id) => itemIndex.get(id) as number);
    const surprises = ids.filter((id) => gains.has(id) && !obvious().some(({ item }) => item === id));
    if (withVariety) this.#meter ??= varietyMeter(likeMatrix(contents.histories));
    const variety = withVariety && list.length > 0 && this.#meter?.(list, own);
    return { list, ...rankingMetrics(ids, gains, this.#k), serendipity: surprises.length / this.#k, ...variety };
  }
}
