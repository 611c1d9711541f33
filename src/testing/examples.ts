// Simulated examples for rankers.

import { normal, seededRandom } from "../base/random.ts";
import type { Examples, Field } from "../models/ranking/examples.ts";

type Cells = [number: number, first: number, second: number, list: number[], vector: number[], cross: number];
type Row = readonly (number | readonly number[])[];

export const NUMBER: Field = { type: "number", size: 1 };

/** Rows are arrays of cells, with the label last. */
export function examplesOf(rows: readonly Row[], fields: readonly Field[]): Examples {
  const columns = fields.map(({ type }, field) => {
    const cells = rows.map((row) => row[field]);
    if (type === "number" || type === "category") return { values: Float32Array.from(cells as number[]) };
    let end = 0;
    const ends = cells.map((cell) => {
      end += (cell as number[]).length;
      return end;
    });
    return { values: Float32Array.from(cells.flat()), offsets: Int32Array.of(0, ...ends) };
  });
  return { length: rows.length, columns, labels: Float32Array.from(rows, (row) => row.at(-1) as number) };
}

export const EVERY_TYPE: readonly Field[] = [
  NUMBER,
  { type: "category", size: 6 },
  { type: "category", size: 4 },
  { type: "list", size: 8 },
  { type: "vector", size: 3 },
  { type: "category", size: 5, crossed: true },
];

/** One row of EVERY_TYPE for each draw. `margin` gives its log-odds from its cells. */
export function mixedRows(count: number, margin: (...cells: Cells) => number, seed = 0): Row[] {
  const random = seededRandom(seed);
  const below = (limit: number) => Math.floor(random() * limit);
  return Array.from({ length: count }, () => {
    const cells: Cells = [
      random() < 0.1 ? Number.NaN : 1e4 * normal(random),
      below(6),
      below(4),
      Array.from({ length: below(4) }, () => below(8)),
      random() < 0.1 ? [] : [normal(random), normal(random), normal(random)],
      below(5),
    ];
    return [...cells, Number(random() < 1 / (1 + Math.exp(-margin(...cells))))];
  });
}
