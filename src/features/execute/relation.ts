// A table as features are worked out on it. There are two executors: one on columns in this process, and one in SQL for
// a cluster. All else in fitting and transforming is written once, against this.

import type { Snapshot, StateSpec } from "../../aggregates/state.ts";
import type { Draft } from "../../base/atomic.ts";
import { mapValues } from "../../base/grouping.ts";
import type { Table } from "../../engine/engine.ts";
import { collected, rowsOf } from "../../engine/query.ts";
import { when } from "../../expr/conditions.ts";
import type { Exprs } from "../../expr/rewrite.ts";
import type { Batch, Condition, Expr, Schema, Value } from "../../expr/tree.ts";
import type { StateUse } from "./state-uses.ts";

export interface Relation {
  readonly schema: Schema;
  /** Set if it is known to have no rows that were given only as history. */
  readonly isAllOwn?: boolean;
  /** The test may read columns only. */
  where(test: Condition): Relation;
  /** Gives the relation in which these keys, which read columns only, may have become columns, and what stands for those that have. */
  keep(keys: readonly Expr[]): Promise<Pick<Swept, "relation" | "columns">>;
  /** One row for each value of `key`, with a column for each aggregate. Without a key, one row in all, or none if there are no rows. */
  aggregate(aggregates: Aggregates, key?: Expr): Promise<Batch>;
  /** Fits statistics, vocabularies and normal scores that have nothing unfitted beneath them. Gives each one's result by its id. */
  summarize(nodes: readonly Expr[]): Promise<Map<number, Fitted>>;
  /** For states that have the same times. */
  sweep(inputs: readonly SweepInput[], how: SweepOptions): Promise<Swept>;
  /** The fitted trees' values, in the order of the rows. */
  batches(exprs: Exprs): AsyncIterable<Batch>;
  /** The same in the engine. */
  table(exprs: Exprs): Promise<Table>;
  /** The same in the format that the path's extension names. */
  write(exprs: Exprs, draft: Draft, path: string): Promise<void>;
}

/** Each ignores nulls. */
export type Aggregates = Readonly<Record<string, readonly [of: "count" | "sum" | "min" | "max", value: Expr]>>;

/** From a fitted node's arguments to what takes its place. */
export type Fitted = (args: readonly Expr[]) => Expr;

/** A state as a sweep takes it up. */
export interface SweepInput extends StateUse {
  readonly spec: StateSpec;
  readonly start: Snapshot;
}

export interface SweepOptions {
  /** The latest time at which a row is read. Events may be later, if that is when they become known. */
  readonly until: number;
  /** The columns that are needed afterwards. Absent if only the final states are. */
  readonly carried?: Schema;
  readonly needsStates: boolean;
}

export interface Swept {
  /** With the results. */
  readonly relation: Relation;
  /** What stands for each history node there. */
  readonly columns: ReadonlyMap<Expr, Expr>;
  readonly states: readonly (() => Promise<Omit<Snapshot, "rowsAtHorizon">>)[];
}

/** Trees, with the rows that they are to be worked out for. */
export interface Outputs {
  readonly relation: Relation;
  readonly exprs: Exprs;
}

export const kindsOf = (exprs: Exprs): Schema => mapValues(exprs, ({ kind }) => kind);

/** All the rows as one batch. */
export const fetchAll = (relation: Relation, exprs: Exprs): Promise<Batch> =>
  collected(relation.batches(exprs), kindsOf(exprs));

/** The aggregates over all the rows. */
export async function totals<Name extends string>(
  relation: Relation,
  aggregates: Readonly<Record<Name, Aggregates[string]>>,
): Promise<Record<Name, number | null>> {
  const [row] = rowsOf(await relation.aggregate(aggregates));
  return mapValues<Aggregates[string], Value>(
    aggregates,
    ([of], name) => row?.[name] ?? (of === "count" ? 0 : null),
  ) as Record<Name, number | null>;
}

/** How many rows meet each condition. */
export function counts<Name extends string>(
  relation: Relation,
  tests: Readonly<Record<Name, Condition>>,
): Promise<Record<Name, number>> {
  const aggregates = mapValues<Condition, Aggregates[string]>(tests, (test) => ["count", when(test, 1)]);
  return totals(relation, aggregates) as Promise<Record<Name, number>>;
}
