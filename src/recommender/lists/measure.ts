import { checkpoint, type Run } from "../../base/run.ts";
import { type Histories, historyOf } from "../../data/histories.ts";
import { likesOf } from "../../data/likes.ts";
import { meanMetrics, type RankingMetrics, rankingMetrics } from "../../metrics/ranking.ts";
import type { ListEvaluation } from "./contents.ts";
import type { Lists, Recommendation } from "./lists.ts";

const USERS_PER_CHECKPOINT = 500;

/** Scores the very lists that users would get against their later likes. A liked item that the model lacks is a miss. */
export async function measureLists(lists: Lists, later: Histories, k: number, run: Run): Promise<ListEvaluation> {
  const own: RankingMetrics[] = [];
  const popular: RankingMetrics[] = [];
  let coldUsers = 0;
  for (const [place, user] of later.users.entries()) {
    if (place % USERS_PER_CHECKPOINT === 0)
      await checkpoint(run, { stage: "measuring", done: place, total: later.users.length });
    const liked = Array.from(likesOf(historyOf(later, place)).items, (item) => later.items[item]);
    if (liked.length === 0) continue;
    if (!lists.userIndex.has(user)) {
      coldUsers++;
      continue;
    }
    const history = lists.history(user);
    const blocked = lists.blocked(history);
    const gains = new Map(
      liked.filter((item) => !blocked.has(lists.itemIndex.get(item) ?? -1)).map((item) => [item, 1]),
    );
    if (gains.size === 0) continue;
    const score = (list: Recommendation[]) =>
      rankingMetrics(
        list.map(({ item }) => item),
        gains,
        k,
      );
    own.push(score(lists.personal(history, k)));
    popular.push(score(lists.popular(history, k)));
  }
  return {
    task: "recommend",
    k,
    users: own.length,
    coldUsers,
    metrics: meanMetrics(own),
    baseline: meanMetrics(popular),
  };
}
