// What a fitted plan is made of, and how that lies in a folder.

import { packSnapshot, type Snapshot, type StateSpec, unpackSnapshot } from "../aggregates/state.ts";
import { nest, unnest } from "../base/arrays.ts";
import type { FolderFormat, Stored } from "../base/folder.ts";
import { CHANGE_FILES } from "../dataset/intake/changes.ts";
import type { ExportIndex } from "../dataset/intake/exported.ts";
import type { Intake } from "../dataset/intake/intake.ts";
import type { Tail } from "../dataset/intake/rows.ts";
import { type Exprs, rewrite } from "../expr/rewrite.ts";
import { type PackedExprs, packExprs, unpackExprs, unpackTable } from "../expr/serialize.ts";
import { simplify } from "../expr/simplify.ts";
import { type Batch, literal, type Schema, type Value } from "../expr/tree.ts";
import type { ColumnRef } from "../io/input-files.ts";
import { attributeLookup, type Join, type JoinedTables } from "./joins.ts";
import type { TrainingTable } from "./leakage/recognition.ts";
import { type Layout, layOut } from "./outputs.ts";
import { fromVersion1, renamedFromVersion1 } from "./upgrade.ts";

export const FEATURES_FORMAT: FolderFormat = { holds: "fitted plan", version: 2, extras: CHANGE_FILES };

export interface PlanSettings {
  /** The input columns that the fitted trees read. */
  readonly inputs: Schema;
  /** Where they were in the training table, if not under their own names, and how they were written. */
  readonly columns: Readonly<Record<string, ColumnRef>>;
  readonly columnFormats: Readonly<Record<string, string>>;
  readonly joins: readonly Join[];
  readonly stateSpecs: readonly StateSpec[];
  /** The outputs that are spread into one column for each index. */
  readonly indicators: readonly string[];
  /** The column that tells training rows from others. Absent if there is none, or nothing is done by folds. */
  readonly id?: string;
  /** Absent if the training table is transformed like any other. */
  readonly training?: TrainingTable;
  /** Absent in a plan that is part of a model, which has its own. */
  readonly intake?: Intake;
}

export interface PlanState {
  readonly settings: PlanSettings;
  /** The outputs. Only the statistics of folds are left unfitted: they follow the training rows' order each time. */
  readonly exprs: Exprs;
  readonly tables: JoinedTables;
  readonly snapshots: readonly Snapshot[];
  /** With histories: their rows, which a server must not count again. A plan of format 1 has only the `tail`. */
  readonly exported?: ExportIndex;
  readonly tail?: Tail;
  /** By input, the events that were observed, which a table must not count again. */
  readonly observed?: Readonly<Record<string, readonly Value[]>>;
}

/** With a row id, an extra tree of this name says whether a row was among the training rows. */
export const TRAINED = "_0trained";
export const visible = ({ [TRAINED]: _, ...outputs }: Exprs): Exprs => outputs;

export const layoutOf = ({ exprs, settings }: PlanState): Layout[] => layOut(visible(exprs), settings.indicators);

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
  /** Here too, since a model's folder has a version of its own. Absent for 1. */
  readonly version?: number;
  readonly settings: PlanSettings;
  readonly exprs: PackedExprs;
  /** In the order of the joins. */
  readonly tables: readonly Schema[];
}

export function packState({
  settings,
  exprs,
  tables,
  snapshots,
  exported,
  tail,
  observed,
}: PlanState): Stored<PackedState> {
  const packed = packExprs(exprs);
  const joined = settings.joins.map(({ name }) => tables[name]);
  return {
    content: {
      version: FEATURES_FORMAT.version,
      settings,
      exprs: packed.content,
      tables: joined.map(({ schema }) => schema),
    },
    arrays: nest({
      lookup: packed.arrays,
      ...(exported && { exported }),
      ...(tail && { tail }),
      ...(observed && {
        observed: { names: Object.keys(observed), ...Object.fromEntries(Object.values(observed).entries()) },
      }),
      ...Object.fromEntries(joined.map(({ rows }, place) => [`join${place}`, (rows as Batch).columns])),
      ...Object.fromEntries(snapshots.map((snapshot, place) => [`history${place}`, packSnapshot(snapshot)])),
    }),
  };
}

export function unpackState({ content: stored, arrays }: Stored<PackedState>): PlanState {
  const content = stored.version === undefined ? renamedFromVersion1(stored) : stored;
  const { settings } = content;
  const observed = (arrays["observed.names"] as string[] | undefined)?.map((name, place) => [
    name,
    arrays[`observed.${place}`],
  ]);
  const state: PlanState = {
    settings,
    exprs: unpackExprs(content.exprs, unnest(arrays, "lookup")),
    tables: Object.fromEntries(
      settings.joins.map(({ name }, place) => [
        name,
        unpackTable(content.tables[place], unnest(arrays, `join${place}`)),
      ]),
    ),
    snapshots: settings.stateSpecs.map((spec, place) => unpackSnapshot(spec, unnest(arrays, `history${place}`))),
    tail: "tail.end" in arrays ? unnest<Tail>(arrays, "tail") : undefined,
    exported: "exported.about" in arrays ? unnest<ExportIndex>(arrays, "exported") : undefined,
    observed: observed && Object.fromEntries(observed),
  };
  return content.version === undefined ? { ...state, ...fromVersion1(state) } : state;
}

/** Where its histories end. */
export const horizonOf = ({ snapshots }: PlanState): number => Math.max(...snapshots.map(({ state }) => state.horizon));

/** The time of a row that has none. */
export const presentOf = (state: PlanState, now: number): number => Math.max(now, horizonOf(state) + 1);
