// Which words a collection of documents has, and how telling each is.

export interface Limits {
  /** A term in fewer documents is left out. */
  readonly minCount: number;
  readonly maxSize: number;
}

interface Terms {
  /** Those in the most documents first, and then in order of their text. */
  readonly terms: readonly string[];
  /** In how many documents each is. */
  readonly counts: readonly number[];
}

export function countTerms(documents: Iterable<readonly string[]>, { minCount, maxSize }: Limits): Terms {
  const counts = new Map<string, number>();
  for (const document of documents) for (const term of new Set(document)) counts.set(term, (counts.get(term) ?? 0) + 1);
  const kept = [...counts]
    .filter(([, count]) => count >= minCount)
    .sort(([a, inA], [b, inB]) => inB - inA || (a < b ? -1 : 1))
    .slice(0, maxSize);
  return { terms: kept.map(([term]) => term), counts: kept.map(([, count]) => count) };
}

/** The smoothed inverse document frequency. */
export const idfOf = (count: number, documents: number): number => 1 + Math.log((1 + documents) / (1 + count));

/** BM25's own, in the form that is never negative. */
export const bm25IdfOf = (count: number, documents: number): number =>
  Math.log(1 + (documents - count + 0.5) / (count + 0.5));

/** How soon repeats of a term stop adding, and how far a document's length is corrected for (Robertson and Zaragoza, 2009). */
export const BM25 = { k1: 1.2, b: 0.75 } as const;
