import { normal, seededRandom, weightedSampler } from "../../dist/base/random.js";

/** Simulated stars from 1 to 5, as [user, item, rating], from biases and 5 factors. Activity and popularity have long tails. */
export function simulateRatings(users, items, count) {
  const random = seededRandom(0);
  const things = (length) => Array.from({ length }, () => Array.from({ length: 6 }, () => 0.45 * normal(random)));
  const tastes = things(users);
  const features = things(items);
  const [anyUser, anyItem] = [tastes, features].map((all) =>
    weightedSampler(
      all.map(() => Math.exp(normal(random))),
      random,
    ),
  );
  const rated = new Map();
  while (rated.size < count) {
    const user = anyUser();
    const item = anyItem();
    const [userBias, ...p] = tastes[user];
    const [itemBias, ...q] = features[item];
    const exact = p.reduce((sum, value, at) => sum + value * q[at], 3.5 + userBias + itemBias + 0.7 * normal(random));
    rated.set(user * items + item, [user, item, Math.max(1, Math.min(5, Math.round(exact)))]);
  }
  return [...rated.values()];
}
