export type Blocked = Pick<ReadonlySet<number>, "has">;

/** The indices of the n highest scores that are not blocked, best first. Equal scores go by `ties`, and then the lower index wins. */
export function topN(scores: Float32Array, n: number, blocked: Blocked, ties = scores): number[] {
  // The best so far, as a heap with the worst of them on top. That one is the bar which the rest must clear.
  const heap: number[] = [];
  let index = 0;
  for (; index < scores.length && heap.length < n; index++)
    if (!Number.isNaN(scores[index]) && !blocked.has(index)) heap.push(index);
  for (let place = (heap.length >> 1) - 1; place >= 0; place--)
    sink(heap, heap.length, place, heap[place], scores, ties);
  for (let bar = scores[heap[0]]; index < scores.length; index++) {
    if (!(scores[index] >= bar) || !isWorse(heap[0], index, scores, ties) || blocked.has(index)) continue;
    sink(heap, heap.length, 0, index, scores, ties);
    bar = scores[heap[0]];
  }
  for (let size = heap.length - 1; size > 0; size--) {
    const last = heap[size];
    heap[size] = heap[0];
    sink(heap, size, 0, last, scores, ties);
  }
  return heap;
}

function isWorse(a: number, b: number, scores: Float32Array, ties: Float32Array): boolean {
  if (scores[a] !== scores[b]) return scores[a] < scores[b];
  return ties[a] !== ties[b] ? ties[a] < ties[b] : a > b;
}

/** Puts the index at `place` or, while a child there is worse, further down. */
function sink(
  heap: number[],
  size: number,
  place: number,
  index: number,
  scores: Float32Array,
  ties: Float32Array,
): void {
  for (let child = 2 * place + 1; child < size; child = 2 * place + 1) {
    if (child + 1 < size) child += Number(isWorse(heap[child + 1], heap[child], scores, ties));
    if (!isWorse(heap[child], index, scores, ties)) break;
    heap[place] = heap[child];
    place = child;
  }
  heap[place] = index;
}
