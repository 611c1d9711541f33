// A catalogue, or a table of users: one row for each id, with columns whose meaning nobody has to declare.

import { groupBy } from "../../base/grouping.ts";
import { columnOption, option } from "../../base/option-names.ts";
import type { Run } from "../../base/run.ts";
import { counted, listed, quoted } from "../../base/words.ts";
import type { Engine } from "../../engine/engine.ts";
import { fetchBatch, inOrder } from "../../engine/query.ts";
import { isList, type Schema, type Value } from "../../expr/tree.ts";
import { readColumns } from "../../io/columns.ts";
import {
  type ColumnRef,
  findColumn,
  formatAt,
  hasColumn,
  type InputFile,
  labelOf,
  plainName,
} from "../../io/input-files.ts";
import type { Meaning } from "../../io/meanings.ts";
import { usableColumns } from "../../io/names.ts";
import { type AttributeFormat, asText } from "./cells.ts";
import { inferColumn, readCells } from "./column.ts";
import { checkMatched, findKey, type LoggedIds, type TableName } from "./key.ts";
import { byId } from "./repeats.ts";

export interface Attribute extends AttributeFormat {
  readonly name: string;
  /** One for each id. */
  readonly cells: readonly Value[];
  /** There if it follows the log's own counts. Rules may read it, and no model learns from it. */
  readonly isHindsight?: true;
  /** For vectors that a pretrained model made of the text: its name or folder. */
  readonly textModel?: string;
  /** How it was run, unless with mean pooling and no prefix. */
  readonly textUsage?: {
    readonly pooling: "mean" | "cls";
    readonly queryPrefix: string;
    readonly documentPrefix: string;
  };
}

export interface Attributes {
  /** The name of the ids' column. */
  readonly key: string;
  readonly ids: readonly string[];
  readonly columns: readonly Attribute[];
}

interface Declared {
  readonly key?: ColumnRef | null;
  /** By a column's name, or by that after "items." or "users.". */
  readonly kinds?: Readonly<Record<string, Meaning>>;
}

/** The column that a name in `kinds` stands for, if it is one of this table's. */
export function declaredColumn(tableName: TableName, file: InputFile, name: string): number | undefined {
  const own = name.startsWith(`${tableName}.`) ? name.slice(tableName.length + 1) : name;
  return hasColumn(file, own) ? findColumn(file, own) : undefined;
}

export async function readAttributes(
  engine: Engine,
  tableName: TableName,
  files: readonly InputFile[],
  logged: LoggedIds,
  declared: Declared,
  run: Run,
): Promise<Attributes> {
  const [first] = files;
  const label = labelOf(files);
  const key = declared.key ? findColumn(first, declared.key) : await findKey(engine, tableName, first, logged);
  const usable = usableColumns(files);
  const kindAt = (place: number) => {
    const stored = first.table.schema[`c${place}`];
    return place === key ? "id" : isList(stored) || stored === "time" || stored === "number" ? stored : "text";
  };
  const schema: Schema = Object.fromEntries(usable.map((_, place) => [`c${place}`, kindAt(place)]));
  const from = Object.fromEntries(usable.map((column, place) => [`c${place}`, column.from]));
  const table = await readColumns(engine, files, schema, from, run);
  const { length, columns: raw } = await fetchBatch(engine, inOrder(table, Object.keys(schema)), schema);

  const {
    ids,
    cells: merged,
    rows: named,
  } = byId(
    raw[`c${key}`] as (string | null)[],
    usable.map((_, place) => raw[`c${place}`]),
  );
  checkMatched(tableName, first, key, ids, logged, run);
  run.onNote(
    `Read ${counted(ids.length, tableName.slice(0, -1))} from ${label}, by column ${quoted(first.names[key])}. Change with ${columnOption(tableName)}.`,
  );
  if (named < length) run.onNote(`Skipped ${counted(length - named, "row")} of ${label} with no id.`);
  if (ids.length < named)
    run.onNote(
      `Skipped ${counted(named - ids.length, "row")} of ${label} with a repeated id. Of each, the last full one is kept.`,
    );

  const kinds = new Map(
    Object.entries(declared.kinds ?? {}).map(([name, kind]) => [declaredColumn(tableName, first, name), kind]),
  );
  const inferred = usable.flatMap(({ name }, place) => {
    if (place === key || first.nesting?.containers.has(first.names[place])) return [];
    const cell = (value: Value) => (kindAt(place) === "time" && value !== null ? new Date(value as number) : value);
    const texts = merged[place].map((value) => asText(cell(value)));
    const subject = `Column ${quoted(name)} of ${label}`;
    const format = inferColumn({ name, subject, format: formatAt(first, place) }, texts, kinds.get(place), run);
    return [{ name, subject, texts, ...format }];
  });
  const verdicts = [...groupBy(inferred, ({ meaning, reason }) => (reason ? `${meaning} (${reason})` : meaning))].map(
    ([verdict, members]) => `${verdict}: ${listed(members.map(({ name }) => quoted(name)))}`,
  );
  if (verdicts.length > 0)
    run.onNote(`Columns of ${label}. ${verdicts.join("; ")}. Change with ${option("kinds", { NAME: "KIND" })}.`);

  const columns = inferred
    .filter(({ meaning }) => meaning !== "useless")
    .map(({ name, subject, texts, reason: _, ...format }) => ({
      name,
      ...format,
      cells: readCells(subject, format, texts, run),
    }));
  return { key: usable[key].name, ids, columns };
}

/** The column with this name, however it is cased or spaced. */
export function findAttribute<Named extends { name: string }>(
  columns: readonly Named[],
  name: string,
): Named | undefined {
  return columns.find((own) => own.name === name) ?? columns.find((own) => plainName(own.name) === plainName(name));
}
