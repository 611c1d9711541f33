// From a table's cells to content features. The vocabulary is all that it takes to describe one more row in the same way.

import { indexIds } from "../base/ids.ts";
import { countAtMost } from "../base/sorted.ts";
import { buildSparse } from "../compute/sparse.ts";
import type { Value } from "../expr/tree.ts";
import { wordsIn } from "../expr/words.ts";
import { type ContentFeatures, widthOf } from "./content-features.ts";
import { countTerms } from "./terms.ts";

interface CellColumn {
  readonly meaning: string;
  readonly cells: readonly Value[];
}

/** One for each column. */
export interface ColumnVocabulary {
  readonly meaning: string;
  readonly terms: readonly string[];
  /** A number's quantiles. */
  readonly edges?: readonly number[];
  /** The mean of a column of vectors, each of length 1. */
  readonly centre?: readonly number[];
}

export type ContentVocabulary = readonly ColumnVocabulary[];

/** A term of one row makes it like no other. */
const LIMITS = { minCount: 2, maxSize: 100_000 };
/** A number is in one of 2, of 4, of 8 and of 16 equally full ranges, so the nearer two are, the more terms they share. */
const RANGES = [2, 4, 8, 16];
const FINEST = 16;

function termsOf({ meaning, edges }: Omit<ColumnVocabulary, "terms">, cell: Value): string[] {
  if (cell === null || meaning === "vector" || meaning === "image") return [];
  if (meaning === "text") return wordsIn(`${cell}`);
  if (edges) {
    // Between the ranges at both ends of a run of equal values, so that 0 and 1 fall apart however rare either is.
    const below = edges.filter((edge) => edge < (cell as number)).length;
    const range = (below + countAtMost(edges, cell as number)) / 2;
    return RANGES.map((count) => `${Math.floor((range * count) / FINEST)}/${count}`);
  }
  // A value such as "audio.headphones" counts whole, and also by its parts.
  return [cell].flat().flatMap((value) => {
    const words = wordsIn(`${value}`);
    const whole = words.join("") === `${value}`.toLowerCase() ? [] : [`=${`${value}`.toLowerCase()}`];
    return [...whole, ...words];
  });
}

export function fitVocabulary(columns: readonly CellColumn[]): ContentVocabulary {
  return columns.map(({ meaning, cells }): ColumnVocabulary => {
    const present = cells.filter((cell) => cell !== null);
    if (meaning === "vector") return { meaning, terms: [], centre: centreOf(present as number[][]) };
    const sorted =
      meaning === "number" || meaning === "time" ? Float64Array.from(present as number[]).sort() : undefined;
    const edgeAt = (_: unknown, edge: number) => sorted?.[Math.floor(((edge + 1) * sorted.length) / FINEST)] ?? 0;
    const entry = { meaning, edges: sorted && Array.from({ length: FINEST - 1 }, edgeAt) };
    const { terms, counts } = countTerms(
      present.map((cell) => termsOf(entry, cell)),
      LIMITS,
    );
    return { ...entry, terms: terms.filter((_, place) => counts[place] < cells.length) };
  });
}

/** The vector with a length of 1, less the centre, and again with a length of 1. */
export function centred(vector: readonly number[], centre: readonly number[]): number[] {
  const unit = (given: readonly number[]) => {
    const length = Math.sqrt(given.reduce((sum, value) => sum + value * value, 0));
    return given.map((value) => (length > 1e-20 ? value / length : 0));
  };
  return vector.some(Boolean) ? unit(unit(vector).map((value, place) => value - (centre[place] ?? 0))) : [...vector];
}

/** A few more vectors of zeros keep a handful of rows from being centred on themselves. */
const CENTRE_SHRINKAGE = 10;

function centreOf(vectors: readonly (readonly number[])[]): number[] {
  const centre = (vectors[0] ?? []).map(() => 0);
  for (const vector of vectors)
    for (const [place, value] of centred(vector, []).entries())
      centre[place] += value / (vectors.length + CENTRE_SHRINKAGE);
  return centre;
}

/** Gives the function from so many rows, with each column's cells, to their content features. */
export function describer(
  vocabulary: ContentVocabulary,
): (rows: number, cells: readonly (readonly Value[])[]) => ContentFeatures {
  const places = vocabulary.map(({ terms }) => indexIds(terms));
  const termColumns = Int32Array.from(vocabulary.flatMap(({ terms }, column) => terms.map(() => column)));
  const firstTerms = vocabulary.map((_, column) => termColumns.indexOf(column));
  const sizes = Int32Array.from(vocabulary.flatMap(({ centre }) => centre?.length ?? []));
  const width = widthOf({ sizes });
  return (rows, cells) => {
    const vectors = new Float32Array(rows * width);
    const found = Array.from({ length: rows }, (_, row) => {
      let start = row * width;
      const terms = vocabulary.flatMap((entry, column) => {
        const cell = cells[column][row];
        if (entry.centre && (cell as number[] | null)?.length === entry.centre.length)
          vectors.set(centred(cell as number[], entry.centre), start);
        start += entry.centre?.length ?? 0;
        return termsOf(entry, cell)
          .flatMap((term) => places[column].get(term) ?? [])
          .map((place) => firstTerms[column] + place);
      });
      return Int32Array.from(terms).sort();
    });
    const total = found.reduce((sum, { length }) => sum + length, 0);
    const terms = buildSparse(rows, total, (row, add) => {
      const own = found[row];
      for (let from = 0, to = 1; to <= own.length; to++) {
        if (own[to] === own[from]) continue;
        add(own[from], to - from);
        from = to;
      }
    });
    return { ...terms, termColumns, vectors, sizes };
  };
}
