import { Matrix } from "ml-matrix";
import { seededRandom } from "../../src/base/random.ts";
import { Accumulator } from "../../src/models/retrieval/scores/accumulator.ts";

/** Each row is one user's items. Event n is on day n. */
export function historiesOf(rows, itemCount) {
  const offsets = new Int32Array(rows.length + 1);
  for (const [user, row] of rows.entries()) offsets[user + 1] = offsets[user] + row.length;
  const item = Int32Array.from(rows.flat());
  const ones = new Float32Array(item.length).fill(1);
  return {
    users: rows.map((_, user) => `${user}`),
    items: Array.from({ length: itemCount }, (_, own) => `${own}`),
    offsets,
    item,
    time: Float64Array.from(item.keys(), (event) => event * 86_400_000),
    eventWeight: ones,
    quantity: ones,
  };
}

/** Every user has some items, the early ones most often. */
export function randomRows(users, items, seed = 1) {
  const random = seededRandom(seed);
  return Array.from({ length: users }, (_, user) => [
    ...new Set([user % items, ...Array.from({ length: 1 + (user % 9) }, () => Math.floor(random() ** 2 * items))]),
  ]);
}

export const denseOf = (rows, items) =>
  new Matrix(rows.map((row) => Array.from({ length: items }, (_, item) => Number(row.includes(item)))));

export const scoresOf = (scorer, history) => scorer.score(history, new Accumulator()).all().slice();
