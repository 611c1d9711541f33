// A fitted plan of format 1, as format 2 has it.

import { type AggregateState, type Snapshot, type StateSpec, writeTile } from "../aggregates/state.ts";
import { Floats } from "../base/floats.ts";
import { renamed } from "../base/grouping.ts";
import { type Exprs, nodesOf } from "../expr/rewrite.ts";
import type { PackedExprs } from "../expr/serialize.ts";
import { type Batch, isTextual, type LookupTable, type Schema, type Value } from "../expr/tree.ts";
import { VERBATIM } from "../io/formats/all.ts";

interface Parts<Settings> {
  readonly settings: Settings;
  readonly exprs: Exprs;
  readonly tables: Readonly<Record<string, LookupTable>>;
  readonly snapshots: readonly Snapshot[];
}

interface Read {
  readonly inputs: Schema;
  readonly columnFormats: Readonly<Record<string, string>>;
  readonly stateSpecs: readonly StateSpec[];
}

/** Its keys under their present names, which must come before it is unpacked. */
export function renamedFromVersion1<Packed extends { readonly settings: Read; readonly exprs: PackedExprs }>(
  packed: Packed,
): Packed {
  const settings = renamed(packed.settings, { habits: "columnFormats", ledgers: "stateSpecs" });
  const stateSpecs = settings.stateSpecs.map((spec) => renamed(spec, { folds: "aggregations" }));
  const nodes = packed.exprs.nodes.map((node) => {
    if (node.op !== "history") return node;
    const param = node.param as { place: object };
    return { ...node, param: { ...param, place: renamed(param.place, { ledger: "slot", fold: "aggregation" }) } };
  });
  return { ...packed, settings: { ...settings, stateSpecs }, exprs: { ...packed.exprs, nodes } };
}

/** Before any event's time. */
const LONG_AGO = -4e15;

/** It kept the last values without their times, and read JSON and Parquet without dropping the spaces around a text. */
export function fromVersion1<Settings extends Read>({
  settings,
  exprs,
  tables,
  snapshots,
}: Parts<Settings>): Pick<Parts<Settings>, "settings" | "snapshots"> {
  const lookups = new Set([...nodesOf(exprs).flatMap(({ table }) => table ?? []), ...Object.values(tables)]);
  const keys: readonly ArrayLike<Value>[] = [
    ...[...lookups].map(({ rows }) => (rows as Batch).columns.key),
    ...snapshots.map((one) => one.keys),
  ];
  const hasSpaces = keys.some((own) =>
    Array.prototype.some.call(own, (key) => typeof key === "string" && /^[ \t\xa0]|[ \t\xa0]$/.test(key)),
  );
  const verbatim = Object.keys(settings.inputs).flatMap((name) =>
    hasSpaces && isTextual(settings.inputs[name]) ? [[name, VERBATIM.name]] : [],
  );
  return {
    settings: { ...settings, columnFormats: { ...Object.fromEntries(verbatim), ...settings.columnFormats } },
    snapshots: snapshots.map((snapshot, place) => {
      const { aggregations } = settings.stateSpecs[place];
      const tiles = snapshot.state.tiles.map((own, aggregation) =>
        aggregations[aggregation].aggregate.name === "recent" ? withTimes(own) : own,
      );
      return { ...snapshot, state: { ...snapshot.state, tiles } };
    }),
  };
}

function withTimes({ ends, data }: AggregateState["tiles"][number]): AggregateState["tiles"][number] {
  const timed = new Floats();
  let at = 0;
  const newEnds = ends.map((end) => {
    for (; at < end; at += 2 + data[at + 1]) {
      const values = [...data.subarray(at + 2, at + 2 + data[at + 1])];
      writeTile(timed, data[at], [...values, ...values.map(() => Math.max(data[at], LONG_AGO))]);
    }
    return timed.length;
  });
  return { ends: newEnds, data: timed.view() };
}
