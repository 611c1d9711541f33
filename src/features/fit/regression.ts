// The model behind fillByModel: boosted trees, written out as an expression, so that every executor can run them.

import { range } from "../../base/grouping.ts";
import type { Run } from "../../base/run.ts";
import { isDrawn, ordinal } from "../../engine/query.ts";
import { abs, add, multiply } from "../../expr/arithmetic.ts";
import { asInteger, atMost, greater, noLessThan, noMoreThan, when } from "../../expr/conditions.ts";
import { contains } from "../../expr/lists.ts";
import { type Expr, inHalves, literal, type Numeric } from "../../expr/tree.ts";
import { fitModel } from "../../models/fit.ts";
import { type Examples, type Field, toFloat32 } from "../../models/ranking/examples.ts";
import { gbdt } from "../../models/ranking/gbdt/gbdt.ts";
import { type Forest, featureAt, leftOf, sendsLeft } from "../../models/ranking/gbdt/trees.ts";
import type { Relation } from "../execute/relation.ts";
import { fetchAll, totals } from "../execute/relation.ts";
import type { RegressionSpec } from "../nodes.ts";

const SAMPLE_ROWS = 200_000;
const VALIDATION_EVERY = 5;
/** Few and small, since every node becomes SQL. */
const SETTINGS = { objective: "squared", iterations: 60, leaves: 12, learningRate: 0.15, penalty: 1, columnShare: 1 };

export async function fitRegression(
  relation: Relation,
  { args, param }: Expr,
  run: Run,
): Promise<(args: readonly Expr[]) => Expr> {
  const { rows: known } = await totals(relation, { rows: ["count", args[0]] });
  const drawn = relation.where(isDrawn(asInteger(abs(ordinal)), Math.min(1, SAMPLE_ROWS / (known || 1))));
  const sample = await fetchAll(drawn, Object.fromEntries(args.entries()));
  const hasValue = (_: number, row: number) => !Number.isNaN(sample.columns[0][row]);
  const [values, ...inputs] = args.map((_, place) => (sample.columns[place] as Float64Array).filter(hasValue));
  if (values.length === 0) return () => literal(null, "number");

  // Trees work in 32 bits, so they learn the value's place in its range.
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const halfSpan = high / 2 - low / 2 || 1;
  const examples = (rows: Int32Array): Examples => ({
    length: rows.length,
    labels: Float32Array.from(rows, (row) => (values[row] / 2 - low / 2) / halfSpan),
    columns: inputs.map((input) => ({ values: Float32Array.from(rows, (row) => toFloat32(input[row])) })),
  });
  const fields = (param as RegressionSpec).categorical.map(
    (categorical, place): Field =>
      categorical
        ? { type: "category", size: inputs[place].reduce((a, b) => Math.max(a, b)) + 1 }
        : { type: "number", size: 1 },
  );
  const rows = range(values.length);
  const leafRows = Math.max(1, Math.min(20, Math.floor(values.length / 20)));
  const options = gbdt.options.parse({ ...SETTINGS, leafRows, rowShare: 1 });
  if (rows.length >= VALIDATION_EVERY) {
    const part = (held: boolean) => examples(rows.filter((row) => (row % VALIDATION_EVERY === 0) === held));
    [options.iterations] = (
      await fitModel("gbdt", gbdt, { fields, training: part(false), validation: part(true) }, options, run)
    ).iterations;
  }
  const forest = await fitModel("gbdt", gbdt, { fields, training: examples(rows) }, options, run);

  return ([, ...given]) => {
    const trees = Array.from(forest.roots, (root) => treeExpr(forest, root, given as Numeric[]));
    const place = noMoreThan(noLessThan(inHalves<Numeric>([literal(forest.start[0], "number"), ...trees], add), 0), 1);
    return high > low ? add(multiply(place, high), multiply(add(multiply(place, -1), 1), low)) : literal(low, "number");
  };
}

/** A test of null is null, and so takes the second branch: each test is turned so that this is where bin 0 goes. */
function treeExpr(forest: Forest, node: number, inputs: readonly Numeric[]): Numeric {
  const left = leftOf(forest.nodes, node);
  if (left === 0) return literal(forest.values[node], "number");
  const goesLeft = (bin: number) => sendsLeft(forest.nodes, node, bin);
  const { field, edges, categories } = forest.features[featureAt(forest.nodes, node)];
  const sides = [left, left + 1].map((child) => treeExpr(forest, child, inputs));
  const [passed, otherwise] = goesLeft(0) ? sides.toReversed() : sides;
  if (categories) {
    const others = categories.filter((_, place) => goesLeft(place + 1) !== goesLeft(0));
    return when(contains(literal(others, "integer[]"), inputs[field] as Expr<"integer">), passed, otherwise);
  }
  const leftBins = range(edges.length + 1).filter((place) => goesLeft(place + 1)).length;
  const edge = [-Number.MAX_VALUE, ...edges, Number.MAX_VALUE][leftBins];
  return when((goesLeft(0) ? greater : atMost)(inputs[field], edge), passed, otherwise);
}
