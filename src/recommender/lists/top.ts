/** The indices of the n highest scores that are not blocked, best first. Of equal scores the lower index wins. */
export function topN(scores: Float32Array, n: number, blocked: ReadonlySet<number>): number[] {
  // Candidates gather until there are twice too many; cutting back to n raises the bar that the rest must clear.
  const kept: number[] = [];
  const cutBack = () => {
    kept.sort((a, b) => scores[b] - scores[a] || a - b);
    kept.length = Math.min(kept.length, n);
  };
  let bar = Number.NEGATIVE_INFINITY;
  for (let index = 0; index < scores.length; index++) {
    if (!(scores[index] > bar) || blocked.has(index) || kept.push(index) < 2 * n) continue;
    cutBack();
    bar = scores[kept[n - 1]];
  }
  cutBack();
  return kept;
}
