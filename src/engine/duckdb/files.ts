// The SQL that reads and writes files.

import { resolve } from "node:path";
import { RecsmithError } from "../../base/errors.ts";
import { matches } from "../../expr/text.ts";
import { column, isList, isTextual, type Kind } from "../../expr/tree.ts";
import {
  type Engine,
  type FileLayout,
  MOST_COLUMNS,
  ORDINAL,
  type OutputFormat,
  type Scan,
  type Table,
} from "../engine.ts";
import { countWhere, fetchRows, inOrder, materialize } from "../query.ts";
import { dialect, millisOf } from "./dialect.ts";

interface ScannedColumn {
  readonly name: string;
  readonly kind: Kind;
  readonly sql: string;
  readonly isStruct?: boolean;
}

/** An absolute path is never taken for a URL, and a wildcard in brackets stands for itself. */
export const fileLiteral = (path: string): string => dialect.text(resolve(path).replace(/[[*?]/g, "[$&]"));

function open(engine: Engine, file: string, layout: FileLayout): Promise<Opened> {
  if (layout.format === "delimited") return openDelimited(engine, file, layout);
  if (layout.format === "typed") return openTyped(engine, file, layout);
  return layout.format === "json" ? openJson(engine, file, layout) : openParquet(engine, file);
}

export async function scanFile(engine: Engine, path: string, layout: FileLayout): Promise<Scan> {
  const { fields, from, position } = await open(engine, fileLiteral(path), layout);
  const list = [`${position} AS ${ORDINAL}`, ...fields.map(({ sql }, index) => `${sql} AS c${index}`)];
  const schema = Object.fromEntries(fields.map(({ kind }, index) => [`c${index}`, kind]));
  const [{ rows }] = await fetchRows<{ rows: number }>(engine, `SELECT count(*) AS rows FROM ${from}`);
  return {
    table: { sql: `(SELECT ${list.join(", ")} FROM ${from})`, schema, ordered: true },
    names: fields.map(({ name }) => name),
    rows,
    structs: [...fields.keys()].filter((place) => fields[place].isStruct),
  };
}

interface Opened {
  readonly fields: readonly ScannedColumn[];
  readonly from: string;
  readonly position: string;
}

/** Text is parsed once and kept. DuckDB stores rows in the file's order, so their row ids are their ordinals. */
async function storeText(engine: Engine, reader: string, names: readonly string[]): Promise<Opened> {
  const from = await engine.store(`SELECT * FROM ${reader} AS file(${names.map((_, index) => `c${index}`)})`);
  return { fields: names.map((name, index) => ({ name, kind: "text", sql: `c${index}` })), from, position: "rowid" };
}

const asText = (names: readonly string[]): string => `{${names.map((name) => `${dialect.text(name)}: 'VARCHAR'`)}}`;

function openDelimited(engine: Engine, file: string, layout: FileLayout & { format: "delimited" }): Promise<Opened> {
  const quote = dialect.text(layout.isQuoted ? '"' : "");
  const shape = `delim = ${dialect.text(layout.delimiter)}, header = ${layout.header}, quote = ${quote}, escape = ${quote}`;
  const columns = asText(layout.names.map((_, index) => `c${index}`));
  return storeText(engine, `read_csv(${file}, ${shape}, columns = ${columns}, ${CSV_OPTIONS})`, layout.names);
}

async function openTyped(engine: Engine, file: string, { columns }: FileLayout & { format: "typed" }): Promise<Opened> {
  const types = columns.map(({ kind }, index) => `c${index}: '${kind === "time" ? "TIMESTAMP" : dialect.type(kind)}'`);
  const shape = `delim = ',', header = false, quote = '"', escape = '"', new_line = '\\n', columns = {${types}}`;
  const from = await engine.store(`SELECT * FROM read_csv(${file}, ${shape}, ${CSV_OPTIONS})`);
  const fields = columns.map(({ name, kind }, index) => ({
    name,
    kind,
    sql: kind === "time" ? millisOf(`c${index}`) : `c${index}`,
  }));
  return { fields, from, position: "rowid" };
}

const FIRST_OBJECTS = 100;
const ALL_OBJECTS = -1;

async function openJson(engine: Engine, file: string, layout: FileLayout & { format: "json" }): Promise<Opened> {
  const format = layout.isArray ? "array" : layout.isIndented ? "unstructured" : "newline_delimited";
  const shape = `${file}, format = '${format}', records = true, ${AS_IT_IS}`;
  const read = (names: readonly string[]) =>
    storeText(engine, `read_json(${shape}, columns = ${asText(names)})`, names);
  if (layout.names) return read(layout.names);
  const everyKey = "maximum_depth = 1, map_inference_threshold = -1, field_appearance_threshold = 0";
  const objects = `read_json_objects(${file}, format = '${format}', ${AS_IT_IS})`;
  // A row that is no object has no keys, and counts as a null among the names.
  const shapes = `SELECT DISTINCT json_keys(json) AS names FROM ${objects}`;
  const keys = `SELECT DISTINCT unnest(CASE WHEN len(names) > 0 THEN names ELSE [NULL] END) AS name FROM (${shapes})`;
  const [{ count, withNull }] = await fetchRows<Record<string, number>>(
    engine,
    `SELECT count(name) AS count, count(*) AS withNull FROM (${keys})`,
  );
  if (count === 0) throw new RecsmithError("Its rows have no fields.");
  if (count > MOST_COLUMNS)
    throw new RecsmithError(
      `Its rows have over ${MOST_COLUMNS.toLocaleString("en-US")} different fields, which is the limit.`,
    );
  const namesIn = async (rows: number) =>
    (await describe(engine, `read_json(${shape}, sample_size = ${rows}, ${everyKey})`)).map(({ name }) => name);
  // The first rows mostly have every key, which spares a pass.
  const early = count === withNull ? await namesIn(FIRST_OBJECTS) : [];
  return read(early.length === count ? early : await namesIn(ALL_OBJECTS));
}

// The caller has unpacked the file, and folders named key=value add no columns.
const AS_IT_IS = "compression = 'uncompressed', hive_partitioning = false";
const CSV_OPTIONS = `auto_detect = false, max_line_size = 16000000, ${AS_IT_IS}`;

async function openParquet(engine: Engine, file: string): Promise<Opened> {
  const from = `read_parquet(${file}, hive_partitioning = false)`;
  const fields = (await describe(engine, from)).map(({ name, type }) => ({
    name,
    ...fromParquet(dialect.name(name), type),
  }));
  return { fields, from, position: "file_row_number" };
}

/** Decimals and 64-bit unsigned integers may hold ids too long for a number, so they are read as text. */
function fromParquet(column: string, type: string): Omit<ScannedColumn, "name"> {
  if (/^(TIMESTAMP[\w ]*|DATE)$/.test(type)) return { kind: "time", sql: millisOf(`CAST(${column} AS TIMESTAMP)`) };
  // Older writers store text as bytes. A cast would escape every quote and accent, so it is only for what is not UTF-8.
  const decoded = (bytes: string) => `coalesce(try(decode(${bytes})), CAST(${bytes} AS VARCHAR))`;
  if (/^(STRUCT|MAP)\(/.test(type)) return { kind: "text", sql: `CAST(to_json(${column}) AS VARCHAR)`, isStruct: true };
  if (type === "BLOB") return { kind: "text", sql: decoded(column) };
  if (type === "BLOB[]") return { kind: "id[]", sql: dialect.mapList(column, "bytes", decoded("bytes")) };
  const kind = PARQUET_KINDS.find(([pattern]) => pattern.test(type))?.[1] ?? "text";
  return { kind, sql: `CAST(${column} AS ${dialect.type(kind)})` };
}

const PARQUET_KINDS: readonly (readonly [RegExp, Kind])[] = [
  [/^(U?(TINYINT|SMALLINT|INTEGER)|BIGINT)$/, "integer"],
  [/^(FLOAT|DOUBLE)$/, "number"],
  [/^BOOLEAN$/, "boolean"],
  [/^(FLOAT|DOUBLE)\[\d*\]$/, "number[]"],
  [/^\w+\[\d*\]$/, "id[]"],
];

function describe(engine: Engine, from: string): Promise<{ name: string; type: string }[]> {
  return fetchRows(engine, `SELECT column_name AS name, column_type AS type FROM (DESCRIBE SELECT * FROM ${from})`);
}

/** DuckDB quotes only for its own delimiter, and a spreadsheet may be told to split at others too. Gives the rows to write, and the columns that have one. */
export async function quotingOf(engine: Engine, table: Table): Promise<{ rows: Table; inQuotes: string[] }> {
  const texts = Object.keys(table.schema).filter((name) => isTextual(table.schema[name]));
  if (texts.length === 0) return { rows: table, inQuotes: [] };
  const rows = await materialize(engine, table);
  const tests = texts.map((name, place) => [`c${place}`, matches(column(name, "text"), /[;\t]/)]);
  const counts = await countWhere<string>(engine, rows, Object.fromEntries(tests));
  return { rows, inQuotes: texts.filter((_, place) => counts[`c${place}`] > 0) };
}

export function copyStatement(
  table: Table,
  path: string,
  format: OutputFormat,
  inQuotes: readonly string[] = [],
): string {
  const list = Object.entries(table.schema).map(([name, kind]) => {
    const column = dialect.name(name);
    if (kind === "time") return `${dialect.timestamp(column)} AS ${column}`;
    return isList(kind) && format === "csv" ? `to_json(${column}) AS ${column}` : column;
  });
  const quoting = inQuotes.length > 0 ? `, FORCE_QUOTE (${inQuotes.map(dialect.name)})` : "";
  return `COPY (${inOrder(table, list)}) TO ${dialect.text(resolve(path))} (FORMAT ${format}${format === "parquet" ? PARQUET_OPTIONS : quoting})`;
}

// Features are mostly distinct numbers. Giving up on a dictionary early, and on filters, saves a quarter of the time.
const PARQUET_OPTIONS = ", DICTIONARY_SIZE_LIMIT 2048, WRITE_BLOOM_FILTER false";
