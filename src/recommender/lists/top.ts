export type Blocked = Pick<ReadonlySet<number>, "has">;

/** The indices of the n highest scores that are not blocked, best first. Equal scores go by `ties`, and then the lower index wins. */
export function topN(scores: Float32Array, n: number, blocked: Blocked, ties = scores): number[] {
  // Candidates gather until there are twice too many; cutting back to n raises the bar that the rest must clear.
  const kept: number[] = [];
  const cutBack = () => {
    kept.sort((a, b) => scores[b] - scores[a] || ties[b] - ties[a] || a - b);
    kept.length = Math.min(kept.length, n);
  };
  let bar = Number.NEGATIVE_INFINITY;
  let tieBar = Number.POSITIVE_INFINITY;
  for (let index = 0; index < scores.length; index++) {
    const score = scores[index];
    if (!(score >= bar) || (score === bar && ties[index] <= tieBar) || blocked.has(index) || kept.push(index) < 2 * n)
      continue;
    cutBack();
    bar = scores[kept[n - 1]];
    tieBar = ties[kept[n - 1]];
  }
  cutBack();
  return kept;
}
