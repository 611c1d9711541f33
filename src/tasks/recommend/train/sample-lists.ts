// What the finished model's lists look like, for the report.

import { groupBy, range } from "../../../base/grouping.ts";
import { seededRandom, shuffle } from "../../../base/random.ts";
import { checkpoint, type Run } from "../../../base/run.ts";
import { positivesOf } from "../../../dataset/interactions.ts";
import type { Pipeline, Recommendation } from "../../../pipeline/pipeline.ts";
import { requestBuilder } from "../../../pipeline/request.ts";
import { userContextOf } from "../../../pipeline/user.ts";
import type { SampleLists } from "../report.ts";

const USERS = 400;
const COMMONEST = 12;
const SAMPLES = 4;
const SHOWN = 6;

export async function sampleLists(pipeline: Pipeline, k: number, run: Run): Promise<SampleLists> {
  const { dataset } = pipeline;
  const users = [...dataset.userIndex.keys()];
  const drawn = shuffle(range(users.length), seededRandom(run.seed)).subarray(0, USERS);
  const userContexts = Array.from(drawn, (place) => userContextOf(dataset, { user: users[place] }));
  const requestFor = requestBuilder(pipeline.context, { n: k });
  const entries: Recommendation[] = [];
  for (const [done, userContext] of userContexts.entries()) {
    if (done % 100 === 0) await checkpoint(run, { stage: "Sampling lists", done, total: userContexts.length });
    entries.push(...pipeline.recommend(requestFor(userContext)));
  }
  const commonest = [...groupBy(entries, ({ item }) => item).values()]
    .sort((a, b) => b.length - a.length)
    .slice(0, COMMONEST)
    .map(({ 0: { item, title }, length }) => ({ item, title, share: length / userContexts.length }));

  // From the middle of each quarter of the users, by how many items they like.
  const withPositives = userContexts
    .map((userContext) => ({ userContext, positives: positivesOf(userContext.history) }))
    .filter(({ positives }) => positives.items.length > 0)
    .sort((a, b) => a.positives.items.length - b.positives.items.length);
  const chosen = new Set(
    Array.from(range(SAMPLES)).flatMap(
      (part) => withPositives[Math.floor(((part + 0.5) / SAMPLES) * withPositives.length)] ?? [],
    ),
  );
  const samples = [...chosen].map(({ userContext, positives: { items, latest } }) => ({
    user: userContext.user as string,
    likes: items.length,
    latest: [...items.keys()]
      .sort((a, b) => latest[b] - latest[a])
      .slice(0, SHOWN)
      .map((entry) => dataset.named(items[entry])),
    list: pipeline.recommend(requestBuilder(pipeline.context, { n: SHOWN, explain: true })(userContext)),
  }));
  return { users: userContexts.length, commonest, samples };
}
