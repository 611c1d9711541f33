// A fitted plan of format 1, as format 2 has it.

import { Floats } from "../base/floats.ts";
import { VERBATIM } from "../data/read/habits/all.ts";
import type { Exprs } from "../expr/rewrite.ts";
import { nodesOf } from "../expr/rewrite.ts";
import type { Batch, LookupTable, Schema, Value } from "../expr/tree.ts";
import { isTextual } from "../expr/tree.ts";
import type { Ledger, LedgerSpec, Snapshot } from "../history/ledger.ts";
import { writeTile } from "../history/ledger.ts";

interface Parts<Settings> {
  readonly settings: Settings;
  readonly exprs: Exprs;
  readonly tables: Readonly<Record<string, LookupTable>>;
  readonly snapshots: readonly Snapshot[];
}

interface Read {
  readonly inputs: Schema;
  readonly habits: Readonly<Record<string, string>>;
  readonly ledgers: readonly LedgerSpec[];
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
    settings: { ...settings, habits: { ...Object.fromEntries(verbatim), ...settings.habits } },
    snapshots: snapshots.map((snapshot, place) => {
      const { folds } = settings.ledgers[place];
      const tiles = snapshot.ledger.tiles.map((own, fold) =>
        folds[fold].aggregate.name === "recent" ? withTimes(own) : own,
      );
      return { ...snapshot, ledger: { ...snapshot.ledger, tiles } };
    }),
  };
}

function withTimes({ ends, data }: Ledger["tiles"][number]): Ledger["tiles"][number] {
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
