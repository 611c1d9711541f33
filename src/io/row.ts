// One object as a row, by the rules that read a table's cells.

import { RecsmithError, UsageError } from "../base/errors.ts";
import { listed, quoted } from "../base/words.ts";
import type { Row, Schema, Value } from "../expr/tree.ts";
import { withFields } from "./flat-row.ts";
import { type ColumnRef, plainName } from "./input-files.ts";
import { strictReader } from "./value.ts";

interface RowRules {
  /** The names and formats that columns had in a table read earlier. */
  readonly columns: Readonly<Record<string, ColumnRef>>;
  readonly columnFormats: Readonly<Record<string, string>>;
  /** These must be given, if only as null. Any other property that is absent is null, as in JSON Lines. */
  readonly required: readonly string[];
}

export function rowReader(schema: Schema, { columns, columnFormats, required }: RowRules): (given: object) => Row {
  const readers = Object.entries(schema).map(([name, kind]) => ({
    name,
    read: strictReader(`Column ${quoted(name)}`, kind, columnFormats[name]),
  }));
  const underOtherName = (given: object, name: string): unknown => {
    const names = [plainName(`${columns[name] ?? name}`), plainName(name)];
    const found = Object.entries(withFields(given as Row, (key) => names.includes(plainName(key)))).find(([key]) =>
      names.includes(plainName(key)),
    );
    if (found || !required.includes(name)) return found?.[1];
    throw new RecsmithError(
      `The row has no ${quoted(name)}. It has ${listed(Object.keys(given).map(quoted)) || "nothing"}.`,
    );
  };
  return (given) => {
    if (typeof given !== "object" || given === null) throw new UsageError(`A row must be an object, not ${given}.`);
    const row: Record<string, Value> = {};
    for (const { name, read } of readers)
      row[name] = read(name in given ? given[name as keyof object] : underOtherName(given, name));
    return row;
  };
}
