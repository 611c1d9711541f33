import { Ints } from "../../../base/floats.ts";

export interface Blocked {
  has(item: number): boolean;
  /** There if few items may be open: those, ascending. Only they then need a score. */
  readonly allBut?: readonly number[];
}

/** Up to so many open items are scored one by one. */
const FEW = 2048;

export function allBut(open: ReadonlySet<number>): Blocked {
  return { has: (item) => !open.has(item), allBut: open.size <= FEW ? [...open].sort((a, b) => a - b) : undefined };
}

export const eitherOf = (first: Blocked, second: Blocked): Blocked => ({
  has: (item) => first.has(item) || second.has(item),
  allBut: first.allBut ?? second.allBut,
});

export const NOTHING: Blocked = { has: () => false };
export const LEAST_POSITIVE = 2 ** -149;

/** So many scores of a sample are above the first bar that is tried. */
const SAMPLED_ABOVE = 16;

/** The indices of the n highest scores that are not blocked, best first. Equal scores go by `ties`, and then the lower index wins. */
export const topN = (scores: Float32Array, n: number, blocked: Blocked, ties = scores): number[] =>
  bestOf(clearing(scores, n, blocked, Number.NEGATIVE_INFINITY), n, scores, ties);

/** The same of the scores above 0, all of which must be `among` the given indices, if there are any. */
export const topPositive = (
  scores: Float32Array,
  n: number,
  blocked: Blocked,
  ties: Float32Array,
  among?: Int32Array,
): number[] => bestOf(clearing(scores, n, blocked, LEAST_POSITIVE, among), n, scores, ties);

/**
 * Keeping the best in order as they come mispredicts a branch at every comparison. So a sample gives a bar that somewhat
 * more than n should clear, and only those are sorted. If too few do, the bar is lowered, as far as the floor.
 */
function clearing(scores: Float32Array, n: number, blocked: Blocked, floor: number, among?: Int32Array): number[] {
  const { length } = among ?? scores;
  for (let wanted = 1.5 * n; ; wanted *= 4) {
    const bar = 2 * wanted > length ? floor : barFor(scores, wanted, floor, among);
    const count = reaching(scores, bar, among);
    const cleared: number[] = [];
    for (let at = 0; at < count; at++) if (!blocked.has(reached.data[at])) cleared.push(reached.data[at]);
    if (cleared.length >= n || bar === floor) return cleared;
  }
}

const reached = new Ints();

/** Puts the indices whose scores reach the bar in `reached`, with no branch to mispredict, and gives their number. */
function reaching(scores: Float32Array, bar: number, among?: Int32Array): number {
  const out = reached.atLeast((among ?? scores).length + 1);
  let count = 0;
  if (among)
    for (let at = 0; at < among.length; at++) {
      out[count] = among[at];
      count += Number(scores[among[at]] >= bar);
    }
  else
    for (let index = 0; index < scores.length; index++) {
      out[count] = index;
      count += Number(scores[index] >= bar);
    }
  return count;
}

function barFor(scores: Float32Array, wanted: number, floor: number, among?: Int32Array): number {
  const { length } = among ?? scores;
  const stride = Math.ceil(wanted / SAMPLED_ABOVE);
  const best = new Array<number>(Math.ceil(wanted / stride)).fill(floor);
  for (let at = 0; at < length; at += stride) {
    const score = scores[among ? among[at] : at];
    if (!(score > best[0])) continue;
    let place = 1;
    for (; place < best.length && best[place] < score; place++) best[place - 1] = best[place];
    best[place - 1] = score;
  }
  return best[0];
}

/** As `topN`, of these indices, which it reorders. */
export function bestOf(indices: number[], n: number, scores: Float32Array, ties: Float32Array): number[] {
  const precedes = (a: number, b: number): boolean =>
    scores[a] !== scores[b] ? scores[a] > scores[b] : ties[a] !== ties[b] ? ties[a] > ties[b] : a < b;
  // A quicksort that leaves alone whatever lies past n.
  function sort(from: number, to: number): void {
    while (to - from > 1 && from < n) {
      const middle = (from + to) >> 1;
      const pivot = indices[middle];
      indices[middle] = indices[to - 1];
      let split = from;
      for (let at = from; at < to - 1; at++) {
        const index = indices[at];
        indices[at] = indices[split];
        indices[split] = index;
        split += Number(precedes(index, pivot));
      }
      indices[to - 1] = indices[split];
      indices[split] = pivot;
      sort(from, split);
      from = split + 1;
    }
  }
  sort(0, indices.length);
  return indices.slice(0, n);
}
