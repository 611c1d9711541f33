// What a fitted plan is made of, and how that lies in a folder.

import { nest, unnest } from "../base/arrays.ts";
import type { Format, Stored } from "../base/folder.ts";
import type { Tail } from "../data/edge.ts";
import type { ColumnRef } from "../data/read/sheets.ts";
import { type Exprs, rewrite } from "../expr/rewrite.ts";
import { type PackedExprs, packExprs, unpackExprs, unpackTable } from "../expr/serialize.ts";
import { simplify } from "../expr/simplify.ts";
import { type Batch, literal, type Schema } from "../expr/tree.ts";
import { type LedgerSpec, packSnapshot, type Snapshot, unpackSnapshot } from "../history/ledger.ts";
import { attributeLookup, type Join, type JoinedTables } from "./joins.ts";
import { type Layout, layOut } from "./outputs.ts";
import type { TrainingTable } from "./recognition.ts";

export const FEATURES_FORMAT: Format = { holds: "fitted plan", version: 1 };

export interface Settings {
  /** The input columns that the fitted trees read. */
  readonly inputs: Schema;
  /** Where they were in the training table, if not under their own names, and how they were written. */
  readonly columns: Readonly<Record<string, ColumnRef>>;
  readonly habits: Readonly<Record<string, string>>;
  readonly joins: readonly Join[];
  readonly ledgers: readonly LedgerSpec[];
  /** The outputs that are spread into one column for each index. */
  readonly indicators: readonly string[];
  /** The column that tells training rows from others. Absent if there is none, or nothing is done by folds. */
  readonly id?: string;
  /** Absent if the training table is transformed like any other. */
  readonly training?: TrainingTable;
}

export interface State {
  readonly settings: Settings;
  /** The outputs. Only the statistics of folds are left unfitted: they follow the training rows' order each time. */
  readonly exprs: Exprs;
  readonly tables: JoinedTables;
  readonly snapshots: readonly Snapshot[];
  /** With histories: the last rows that they have, which a server must not count again. */
  readonly tail?: Tail;
}

/** With a row id, an extra tree of this name says whether a row was among the training rows. */
export const TRAINED = "_0trained";
export const visible = ({ [TRAINED]: _, ...outputs }: Exprs): Exprs => outputs;

export const layoutOf = ({ exprs, settings }: State): Layout[] => layOut(visible(exprs), settings.indicators);

/** In "other" rows, those with a training id still count as training rows. In "new" ones, none does. */
export type RowsAre = "training" | "other" | "new";

/** The trees as they run on such rows, without the parts that only describe them. */
export function runnable(exprs: Exprs, joins: readonly Join[], tables: JoinedTables, rows: RowsAre): Exprs {
  const bound = rewrite(exprs, (expr) => {
    if (expr.op === "attribute") return attributeLookup(expr, joins, tables);
    if (expr.op === "isTrainingTable") return literal(rows === "training", "boolean");
    if (expr.op === "mayBeTraining") return literal(rows !== "new", "boolean");
    return expr.op === "category" ? expr.args[0] : undefined;
  });
  return simplify(bound);
}

export interface PackedState {
  readonly settings: Settings;
  readonly exprs: PackedExprs;
  /** In the order of the joins. */
  readonly tables: readonly Schema[];
}

export function packState({ settings, exprs, tables, snapshots, tail }: State): Stored<PackedState> {
  const packed = packExprs(exprs);
  const joined = settings.joins.map(({ name }) => tables[name]);
  return {
    content: { settings, exprs: packed.content, tables: joined.map(({ schema }) => schema) },
    arrays: nest({
      lookup: packed.arrays,
      ...(tail && { tail }),
      ...Object.fromEntries(joined.map(({ rows }, place) => [`join${place}`, (rows as Batch).columns])),
      ...Object.fromEntries(snapshots.map((snapshot, place) => [`history${place}`, packSnapshot(snapshot)])),
    }),
  };
}

export function unpackState({ content, arrays }: Stored<PackedState>): State {
  const { settings } = content;
  return {
    settings,
    exprs: unpackExprs(content.exprs, unnest(arrays, "lookup")),
    tables: Object.fromEntries(
      settings.joins.map(({ name }, place) => [
        name,
        unpackTable(content.tables[place], unnest(arrays, `join${place}`)),
      ]),
    ),
    snapshots: settings.ledgers.map((spec, place) => unpackSnapshot(spec, unnest(arrays, `history${place}`))),
    tail: "tail.end" in arrays ? unnest<Tail>(arrays, "tail") : undefined,
  };
}
