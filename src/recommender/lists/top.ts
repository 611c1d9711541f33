export type Blocked = Pick<ReadonlySet<number>, "has">;

/** So many scores of a sample are above the first bar that is tried. */
const SAMPLED_ABOVE = 16;

/**
 * The indices of the n highest scores that are not blocked, best first. Equal scores go by `ties`, and then the lower index wins.
 *
 * Keeping the best in order as they come mispredicts a branch at every comparison. So a sample gives a bar that somewhat
 * more than n should clear, and only those are sorted. If too few do, the bar is lowered.
 */
export function topN(scores: Float32Array, n: number, blocked: Blocked, ties = scores): number[] {
  for (let wanted = 1.5 * n; ; wanted *= 4) {
    const bar = barFor(scores, wanted);
    const cleared: number[] = [];
    for (let index = 0; index < scores.length; index++)
      if (scores[index] >= bar && !blocked.has(index)) cleared.push(index);
    if (cleared.length >= n || bar === Number.NEGATIVE_INFINITY) return bestOf(cleared, n, scores, ties);
  }
}

function barFor(scores: Float32Array, wanted: number): number {
  if (2 * wanted > scores.length) return Number.NEGATIVE_INFINITY;
  const stride = Math.ceil(wanted / SAMPLED_ABOVE);
  const best = new Array<number>(Math.ceil(wanted / stride)).fill(Number.NEGATIVE_INFINITY);
  for (let index = 0; index < scores.length; index += stride) {
    if (!(scores[index] > best[0])) continue;
    let place = 1;
    for (; place < best.length && best[place] < scores[index]; place++) best[place - 1] = best[place];
    best[place - 1] = scores[index];
  }
  return best[0];
}

function bestOf(indices: number[], n: number, scores: Float32Array, ties: Float32Array): number[] {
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
