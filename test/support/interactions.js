import { Matrix } from "ml-matrix";
import { seededRandom } from "../../src/base/random.ts";

export { historiesOf, scoresOf } from "../../src/testing/retriever.ts";

/** Every user has some items, the early ones most often. */
export function randomRows(users, items, seed = 1) {
  const random = seededRandom(seed);
  return Array.from({ length: users }, (_, user) => [
    ...new Set([user % items, ...Array.from({ length: 1 + (user % 9) }, () => Math.floor(random() ** 2 * items))]),
  ]);
}

export const denseOf = (rows, items) =>
  new Matrix(rows.map((row) => Array.from({ length: items }, (_, item) => Number(row.includes(item)))));
