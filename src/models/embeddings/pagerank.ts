import type { Sequences } from "./sequences.ts";

/** What is left to converge falls by `damping` each step, and this is where it stops. */
const TOLERANCE = 1e-9;

/**
 * PageRank (Brin and Page, 1998) with a link from each token to the next in its sequence, as often as
 * that happens. A token with no link leads anywhere. The ranks have a mean of 1.
 */
export function pageRanks({ offsets, tokens, tokenCount }: Sequences, damping: number): Float64Array {
  const links: number[] = [];
  const outgoing = new Float64Array(tokenCount);
  for (let sequence = 0; sequence + 1 < offsets.length; sequence++)
    for (let at = offsets[sequence]; at + 1 < offsets[sequence + 1]; at++) {
      links.push(at);
      outgoing[tokens[at]]++;
    }
  let ranks = new Float64Array(tokenCount).fill(1);
  for (let change = 1; change > TOLERANCE; ) {
    const before = ranks;
    const stranded = before.reduce((sum, rank, token) => sum + (outgoing[token] > 0 ? 0 : rank), 0);
    ranks = new Float64Array(tokenCount).fill(1 - damping + (damping * stranded) / tokenCount);
    for (const at of links) ranks[tokens[at + 1]] += (damping * before[tokens[at]]) / outgoing[tokens[at]];
    change = ranks.reduce((sum, rank, token) => sum + Math.abs(rank - before[token]), 0) / tokenCount;
  }
  return ranks;
}
