// What a list is like, whether or not it is right. Everything is measured on the positives that the model was fitted on.

import { range } from "../base/grouping.ts";

export type VarietyMetrics = Record<"novelty" | "diversity" | "popularityBias", number>;

interface Matrix {
  readonly offsets: Int32Array;
  readonly items: Int32Array;
  readonly itemCount: number;
}

/** Similarity is judged on at most this many users, evenly spread. */
const MOST_USERS = 10_000;

/** Gives the function that measures a list, which must not be empty, for someone whose positives are the `own` items. */
export function varietyMeter({
  offsets,
  items,
  itemCount,
}: Matrix): (list: readonly number[], own: Int32Array) => VarietyMetrics {
  const users = offsets.length - 1;
  const counts = new Int32Array(itemCount);
  for (const item of items) counts[item]++;
  const usersOf = Array.from(counts, (): number[] => []);
  for (let user = 0; user < users; user += Math.ceil(users / MOST_USERS))
    for (let at = offsets[user]; at < offsets[user + 1]; at++) usersOf[items[at]].push(user);

  /** For each count, the share of all positives that go to less popular items, with half of those to equally popular ones. */
  const standings = new Float64Array(users + 1);
  for (const count of counts) standings[count] += count / items.length;
  let below = 0;
  for (const count of range(users + 1))
    [standings[count], below] = [below + standings[count] / 2, below + standings[count]];

  const mean = (list: ArrayLike<number>, of: (count: number) => number) =>
    Array.from(list).reduce((sum, item) => sum + of(counts[item]), 0) / list.length;
  const summed = new Float64Array(users);
  /** The cosines of all pairs, as each item's dot product with the sum of the unit vectors before it. */
  function meanCosine(list: readonly number[]): number {
    let sum = 0;
    for (const item of list) {
      const share = usersOf[item].length ** -0.5;
      for (const user of usersOf[item]) {
        sum += share * summed[user];
        summed[user] += share;
      }
    }
    for (const item of list) for (const user of usersOf[item]) summed[user] = 0;
    return list.length > 1 ? (2 * sum) / (list.length * (list.length - 1)) : 1;
  }

  return (list, own) => ({
    novelty: mean(list, (count) => Math.log2(users / Math.max(count, 1))),
    diversity: 1 - meanCosine(list),
    popularityBias:
      mean(list, (count) => standings[count]) - (own.length > 0 ? mean(own, (count) => standings[count]) : 0.5),
  });
}
