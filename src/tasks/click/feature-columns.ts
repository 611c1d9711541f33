// Which of a plan's outputs each ranker gets, and as what.

import { RecsmithError } from "../../base/errors.ts";
import { range } from "../../base/grouping.ts";
import type { Run } from "../../base/run.ts";
import { listed, quoted } from "../../base/words.ts";
import { type ExampleRules, hindsightInputs } from "../../dataset/examples/rules.ts";
import { asNumber } from "../../expr/conditions.ts";
import { nodesOf } from "../../expr/rewrite.ts";
import { type Batch, column, type Expr, isList, type Scalar, type Schema } from "../../expr/tree.ts";
import type { Definition } from "../../features/fit/fit.ts";
import { ownRowColumns } from "../../features/inputs.ts";
import { historyArgs, isHistory, isTrainingRow } from "../../features/nodes.ts";
import { RESERVED } from "../../features/operators/categories.ts";
import { type Measure, measured } from "../../features/operators/stats.ts";
import type { OutputColumn } from "../../features/outputs.ts";
import { layoutOf, type PlanState, runnable } from "../../features/state.ts";
import type { Family } from "../../models/model.ts";
import { type Field, type FieldValues, type Inputs, toFloat32 } from "../../models/ranking/examples.ts";
import type { Standing } from "./standings.ts";

export interface FeatureColumn extends Field {
  /** The output column, and the first of its indices. */
  readonly name: string;
  readonly offset: number;
  /** Absent if every ranker gets it. */
  readonly only?: Family;
  /** Set if it is no output of the plan, but is worked out from the row's list. These come last. */
  readonly standing?: Standing;
}

export const planOutputs = (featureColumns: readonly FeatureColumn[]): FeatureColumn[] =>
  featureColumns.filter(({ standing }) => !standing);

/** Indices travel as 32-bit floats. */
const MOST_INDICES = 2 ** 24;
const MOST_FOR_TREES = 40;

/**
 * Where a key has both an index and a target encoding by folds, networks get the index and trees the encoding. A model
 * with both could tell a key's folds apart, and from the encoding work out each fold's own labels.
 */
export function chooseFeatureColumns(
  plan: Definition,
  state: PlanState,
  rules: ExampleRules,
  run: Run,
): FeatureColumn[] {
  const forNewRows = runnable(state.exprs, state.settings.joins, state.tables, "new");
  const outcomes = hindsightInputs(rules);
  const outputs = layoutOf(state).map(({ column, source }) => ({
    column,
    field: fieldOf(column),
    key: keyOf(plan.outputs[source]).filter((name) => !outcomes.includes(name)),
    byFolds: nodesOf([plan.outputs[source]]).some(({ op }) => op === "draw"),
    rising: isLabelRate(plan.outputs[source], rules.label, plan.inputs),
    leaks: outcomes.some((name) => Object.hasOwn(ownRowColumns(plan.inputs, [forNewRows[source]]), name)),
  }));
  const skip = (reason: string, skipped: typeof outputs) => {
    if (skipped.length > 0)
      run.onNote(`Not given to the model, ${reason}: ${listed(skipped.map(({ column }) => quoted(column.name)))}.`);
  };
  skip(
    `as they read the row's own ${outcomes.length > 2 ? "label, position or weight" : "label"}`,
    outputs.filter(({ leaks }) => leaks),
  );
  skip(
    "as they are neither numbers nor made by categorify or hashed",
    outputs.filter(({ leaks, field }) => !leaks && !field),
  );

  const featureColumns = outputs.flatMap(({ column, field, key, byFolds, rising, leaks }): FeatureColumn[] => {
    if (!field || leaks) return [];
    const twins = outputs.filter((other) => other.key.join() === key.join());
    const isIndex = field.type === "category";
    const hasTwin = twins.some((other) => (isIndex ? other.byFolds : byFolds && other.field?.type === "category"));
    // Trees would memorize the ids of their day, where the rates of a log of impressions follow them.
    const isFollowed =
      isIndex && field.size > MOST_FOR_TREES && rules.hasRequests && state.settings.stateSpecs.length > 0;
    const only = hasTwin || isFollowed ? (isIndex ? "networks" : "trees") : undefined;
    return [
      { ...field, name: column.name, offset: column.offset ?? 0, only, rising, crossed: isIndex && key.length > 1 },
    ];
  });
  if (featureColumns.length === 0) throw new RecsmithError("The plan has no output that a model can learn from.");
  return featureColumns;
}

/**
 * Whether the output is a target encoding of the label itself. In a table sampled at a fixed ratio for each user, a low
 * rate among the user's other rows gives a positive away, which says nothing about new rows. So a rate may only raise a score.
 */
function isLabelRate(output: Expr, label: string, inputs: Schema): boolean {
  if (output.args[0] !== isTrainingRow || !Object.hasOwn(inputs, label)) return false;
  const encoded = nodesOf([output.args[2]]).filter(({ op }) => op === "statistic");
  const own = column(label, inputs[label]) as Measure;
  const isSame = (a: Expr, b: Expr) => JSON.stringify(a) === JSON.stringify(b);
  // The label may be divided by its position's attention.
  const isOwn = (value: Expr) =>
    isSame(value, measured(own)) || (value.args[0]?.op === "divide" && isSame(value.args[0].args[0], asNumber(own)));
  return encoded.length > 0 && encoded.every(({ args }) => isOwn(args[1]));
}

function fieldOf({ name, kind, cardinality }: OutputColumn): Field | undefined {
  if (cardinality === undefined) {
    if (kind === "number[]") return { type: "vector", size: 0 };
    return kind === "number" || kind === "integer" || kind === "boolean" ? { type: "number", size: 1 } : undefined;
  }
  if (cardinality > MOST_INDICES)
    throw new RecsmithError(
      `${quoted(name)} has over 16 million indices, too many for a model. Give it a maxSize, or fewer buckets.`,
    );
  return { type: isList(kind) ? "list" : "category", size: cardinality };
}

/** The columns that an output is made from, leaving aside those that only place it: in a fold, a history or a table. */
function keyOf(output: Expr): string[] {
  const argsOf = (expr: Expr) => {
    if (isHistory(expr)) return [historyArgs(expr).value];
    if (["draw", "attribute"].includes(expr.op)) return [];
    return ["vocabulary", "category"].includes(expr.op) ? expr.args.slice(0, 1) : expr.args;
  };
  const names = nodesOf([output], argsOf).flatMap(({ op, param }) =>
    op === "column" ? (param as string) : op === "attribute" ? JSON.stringify(param) : [],
  );
  return [...new Set(names)].sort();
}

/** A batch of a plan's outputs, as rankers take them, but for the standings. */
export function inputsOf({ length, columns }: Batch, featureColumns: readonly FeatureColumn[]): Inputs {
  const convert = ({ name, type, size, offset, isDouble }: FeatureColumn): FieldValues => {
    const indexed = type === "category" || type === "list";
    const numbers = (cells: ArrayLike<unknown>) => {
      const values = new Float32Array(cells.length);
      for (let at = 0; at < values.length; at++) {
        const number = Number(cells[at] ?? Number.NaN);
        values[at] = !indexed ? toFloat32(number) : Number.isNaN(number) ? RESERVED.null : number - offset;
      }
      return values;
    };
    if (isDouble) {
      const doubles = Float64Array.from(columns[name] as ArrayLike<Scalar | null>, (cell) =>
        Number(cell ?? Number.NaN),
      );
      return { values: numbers(doubles), doubles };
    }
    if (type === "number" || type === "category") return { values: numbers(columns[name]) };
    const lists = (columns[name] as readonly (readonly Scalar[] | null)[]).map((list) => list ?? []);
    const odd = lists.find((list) => type === "vector" && size > 0 && list.length > 0 && list.length !== size);
    if (odd)
      throw new RecsmithError(`A vector in ${quoted(name)} has ${odd.length} numbers, where the others have ${size}.`);
    const offsets = new Int32Array(length + 1);
    for (const [row, list] of lists.entries()) offsets[row + 1] = offsets[row] + list.length;
    return { values: numbers(lists.flat()), offsets };
  };
  return { length, columns: planOutputs(featureColumns).map(convert) };
}

/** Gives each vector the length of its first value. */
export function sizeVectors(featureColumns: readonly FeatureColumn[], { columns }: Batch): FeatureColumn[] {
  return featureColumns.map((featureColumn) => {
    if (featureColumn.type !== "vector" || featureColumn.size > 0) return featureColumn;
    const lists = columns[featureColumn.name] as readonly (readonly Scalar[] | null)[];
    return { ...featureColumn, size: lists.find((list) => list?.length)?.length ?? 0 };
  });
}

/** The feature columns that pass the test, and a function that picks their columns from all of them. */
export function narrow(
  featureColumns: readonly FeatureColumn[],
  test: (featureColumn: FeatureColumn) => boolean,
): { featureColumns: FeatureColumn[]; pick: <Given extends Inputs>(inputs: Given) => Given } {
  const places = Array.from(range(featureColumns.length)).filter((place) => test(featureColumns[place]));
  return {
    featureColumns: places.map((place) => featureColumns[place]),
    pick: (inputs) => ({ ...inputs, columns: places.map((place) => inputs.columns[place]) }),
  };
}

/** A vector that training never met has nothing to give. */
export const suits =
  (family: Family) =>
  ({ only, size }: FeatureColumn): boolean =>
    size > 0 && (only ?? family) === family;
