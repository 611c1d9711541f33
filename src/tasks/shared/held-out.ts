// Rows that a model was not trained on, as its ranker takes them.

import { range } from "../../base/grouping.ts";
import { nodesOf } from "../../expr/rewrite.ts";
import type { Expr } from "../../expr/tree.ts";
import { gatherValues, type Inputs } from "../../models/ranking/examples.ts";

export interface HeldOut {
  readonly inputs: Inputs;
  /** For each field: its name, and the columns or sources that it is made from. */
  readonly features: readonly { readonly name: string; readonly groups: readonly string[] }[];
  readonly metric: string;
  readonly isLoss: boolean;
  /** The metric, had the rows these features. */
  measure(inputs: Inputs): number;
}

/** Each row is scored a few times for every feature. */
const MOST_ROWS = 50_000;

/** Picks about MOST_ROWS of the rows, as evenly spaced lists. `lists` has each row's, as a code from 0. */
export function sampleOf(lists: Int32Array) {
  const stride = Math.ceil(lists.length / MOST_ROWS);
  const rows = range(lists.length).filter((row) => lists[row] % stride === 0);
  return {
    lists: rows.map((row) => lists[row] / stride),
    values: (values: Float32Array) => gatherValues({ values }, rows).values,
    inputs: ({ columns }: Inputs): Inputs => ({
      length: rows.length,
      columns: columns.map((column) => gatherValues(column, rows)),
    }),
  };
}

/** The inputs and the joined columns that an output reads. A join's own key does not count. */
export const columnsRead = (output: Expr): string[] =>
  nodesOf([output], ({ op, args }) => (op === "attribute" ? [] : args)).flatMap(({ op, param }) =>
    op === "column" ? (param as string) : op === "attribute" ? (param as { name: string }).name : [],
  );
