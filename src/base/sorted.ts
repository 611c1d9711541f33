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

/** By code point, as engines and files order UTF-8. JavaScript's own order puts U+FFFF after an emoji. */
export function compareTexts(a: string, b: string): number {
  const length = Math.min(a.length, b.length);
  for (let at = 0; at < length; at++)
    if (a.charCodeAt(at) !== b.charCodeAt(at)) return (a.codePointAt(at) as number) - (b.codePointAt(at) as number);
  return a.length - b.length;
}
