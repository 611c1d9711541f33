// Whether a table has many of the training table's rows, going by what each target encoding has counted for its keys.

import { range } from "../../base/grouping.ts";
import { checkpoint, type Run } from "../../base/run.ts";
import { multiply } from "../../expr/arithmetic.ts";
import { asNumber, equal, or, when } from "../../expr/conditions.ts";
import { type Exprs, nodesOf, tainted } from "../../expr/rewrite.ts";
import { type Batch, type Expr, type LookupTable, literal, type Numeric, valueAt } from "../../expr/tree.ts";
import type { Aggregates, Relation } from "../execute/relation.ts";
import { columnsIn, type Input } from "../inputs.ts";
import { isFitted, isHistory } from "../nodes.ts";
import { type PlanState, runnable } from "../state.ts";
import { isOverlap, type KeyCounts } from "./overlap-test.ts";

/** A target encoding by folds. `rows` and `total` look its key up in the training table's counts and sums. */
interface Encoding {
  readonly rows: Expr;
  readonly total: Expr;
  /** Absent in a plan with row ids, which has no need of it after the fit. */
  readonly label?: Expr;
}

/** Each is `when(isTrainingRow, out of fold, smoothed(total, rows))`, and `smoothed` tests the rows first. */
function encodingsIn(exprs: Exprs): Encoding[] {
  const isChoice = ({ op, args }: Expr) => op === "isTrainingTable" || args[0]?.op === "mayBeTraining";
  const within = (root: Expr, test: (expr: Expr) => boolean) =>
    nodesOf([root], (expr) => (test(expr) ? [] : expr.args)).filter(test);
  return nodesOf(exprs)
    .filter(({ op, args }) => op === "when" && isChoice(args[0]))
    .flatMap(({ args: [, outOfFold, whole] }) => {
      const [rows, total] = within(whole, ({ op }) => op === "lookup");
      return total ? { rows, total, label: within(outOfFold, isFitted)[0]?.args[1].args[1] } : [];
    });
}

export async function overlapsTraining(state: PlanState, input: Input, run: Run): Promise<boolean> {
  const { exprs, settings, tables } = state;
  const encodings = encodingsIn(exprs);
  const isGivenHere = (label?: Expr) =>
    label && !Object.keys(columnsIn(settings.inputs, [label])).some((name) => input.absent.includes(name));
  const wanted = encodings.flatMap(({ rows, label }, place) => [
    [`key${place}`, rows.args[0]],
    ...(isGivenHere(label) ? [[`label${place}`, label]] : []),
  ]);
  const trees = runnable(Object.fromEntries(wanted), settings.joins, tables, "new");
  // Histories refuse earlier rows by themselves.
  const withHistory = tainted(trees, isHistory);
  for (const [place, encoding] of encodings.entries()) {
    const key = trees[`key${place}`];
    const label = trees[`label${place}`] ?? literal(null, "number");
    if (withHistory.has(key) || withHistory.has(label)) continue;
    await checkpoint(run, { stage: "Comparing with the training table", done: place, total: encodings.length });
    if (isOverlap(await countsOf(input.relation, key, asNumber(label as Numeric), encoding), encodings.length))
      return true;
  }
  return false;
}

/** Training counted only the rows that have a label. So does this, unless none has. */
async function countsOf(
  relation: Relation,
  key: Expr,
  label: Expr<"number">,
  { rows, total }: Encoding,
): Promise<KeyCounts> {
  const aggregates: Aggregates = {
    rowCount: ["count", literal(1, "integer")],
    labelled: ["count", label],
    zeroOrOne: ["count", when(or(equal(label, 0), equal(label, 1)), 1)],
    total: ["sum", label],
    squares: ["sum", multiply(label, label)],
  };
  const found = await relation.aggregate(aggregates, key);
  const { rowCount: all, labelled, zeroOrOne, total: totals, squares } = found.columns as Record<string, Float64Array>;
  const variances = squares.map(
    (sum, row) => Math.max(0, sum - totals[row] ** 2 / labelled[row]) / (labelled[row] - 1),
  );
  const own = labelled.some(Boolean) ? labelled : all;
  const { length, columns } = (rows.table as LookupTable).rows as Batch;
  const sums = ((total.table as LookupTable).rows as Batch).columns[total.param as string] as Float64Array;
  const places = new Map(Array.from(range(length), (row) => [valueAt(columns.key, row), row]));
  const [trained, trainedSums, given, givenSums, spread] = [0, 1, 2, 3, 4].map(
    () => new Float64Array(length + found.length),
  );
  for (let row = 0; row < length; row++) {
    trained[row] = (columns[rows.param as string][row] as number) || 0;
    trainedSums[row] = sums[row] || 0;
  }
  for (let row = 0; row < found.length; row++) {
    const place = places.get(valueAt(found.columns.key, row)) ?? length + row;
    [given[place], givenSums[place], spread[place]] = [
      own[row],
      totals[row] || 0,
      labelled[row] > 1 ? variances[row] : 0,
    ];
  }
  const isBinary =
    own === labelled &&
    own.every((count, row) => count === zeroOrOne[row]) &&
    trainedSums.every((sum, row) => Number.isInteger(sum) && sum >= 0 && sum <= trained[row]);
  const labels = { trained: trainedSums, given: givenSums };
  return {
    trained,
    given,
    ...(isBinary ? { ones: labels } : own === labelled && { sums: { ...labels, variances: spread } }),
  };
}
