/** How many of the ascending values are at most `limit`. With a range, all before it count and none after it. */
export function countAtMost(ascending: ArrayLike<number>, limit: number, from = 0, to = ascending.length): number {
  let low = from;
  let high = to;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ascending[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
