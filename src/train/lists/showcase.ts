// What the finished model's lists look like, for the report.

import { groupBy, range } from "../../base/grouping.ts";
import { seededRandom, shuffle } from "../../base/random.ts";
import { checkpoint, type Run } from "../../base/run.ts";
import { likesOf } from "../../data/likes.ts";
import type { Showcase } from "../../recommender/lists/contents.ts";
import type { Lists, Recommendation } from "../../recommender/lists/lists.ts";

const [USERS, COMMONEST, SAMPLES, SHOWN] = [400, 12, 4, 6];

export async function showcase(lists: Lists, k: number, run: Run): Promise<Showcase> {
  const { world } = lists;
  const users = [...world.userIndex.keys()];
  const drawn = shuffle(range(users.length), seededRandom(run.seed)).subarray(0, USERS);
  const people = Array.from(drawn, (place) => world.person(users[place]));
  const entries: Recommendation[] = [];
  for (const [done, person] of people.entries()) {
    if (done % 100 === 0) await checkpoint(run, { stage: "Sampling lists", done, total: people.length });
    entries.push(...lists.personal(person, { n: k }));
  }
  const commonest = [...groupBy(entries, ({ item }) => item).values()]
    .sort((a, b) => b.length - a.length)
    .slice(0, COMMONEST)
    .map(({ 0: { item, title }, length }) => ({ item, title, share: length / people.length }));

  // From the middle of each quarter of the users, by how many items they like.
  const liking = people
    .map((person) => ({ person, likes: likesOf(person.history) }))
    .filter(({ likes }) => likes.items.length > 0)
    .sort((a, b) => a.likes.items.length - b.likes.items.length);
  const chosen = new Set(
    Array.from(range(SAMPLES)).flatMap((part) => liking[Math.floor(((part + 0.5) / SAMPLES) * liking.length)] ?? []),
  );
  const samples = [...chosen].map(({ person, likes: { items, latest } }) => ({
    user: person.user as string,
    likes: items.length,
    latest: [...items.keys()]
      .sort((a, b) => latest[b] - latest[a])
      .slice(0, SHOWN)
      .map((like) => world.named(items[like])),
    list: lists.personal(person, { n: SHOWN, explain: true }),
  }));
  return { users: people.length, commonest, samples };
}
