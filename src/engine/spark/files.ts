// Finding and reading files that the cluster can see. All that one pattern matches are read as one.

import { createReadStream, existsSync } from "node:fs";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { RecsmithError } from "../../base/errors.ts";
import { isUri } from "../../base/machine.ts";
import type { Batch, Kind } from "../../expr/tree.ts";
import { type Engine, type FileLayout, type Located, ORDINAL, type Scan } from "../engine.ts";
import { batchOf, fetchRows } from "../query.ts";
import { dialect, millisOf } from "./dialect.ts";
import type { WorkingTables } from "./tables.ts";

const HEAD_LINES = 300;
const UPLOAD_LINES = 20_000;

/** Folders named key=value add no columns. */
const source = (format: string, path: string, options: Record<string, string> = {}, schema?: string): object => ({
  read: { source: { format, paths: [path], schema, options: { recursiveFileLookup: "true", ...options } } },
});

export async function locate(engine: Engine, tables: WorkingTables, label: string): Promise<Located> {
  const path = isUri(label)
    ? label
    : `file:${existsSync(label) ? resolve(label).replace(/[[\]{}*?\\]/g, "\\$&") : resolve(label)}`;
  const found = await tables
    .view(source("binaryFile", path))
    .then((files) => fetchRows<{ first: string | null }>(engine, `SELECT min(path) AS first FROM ${files}`))
    .catch((error) => {
      if (error instanceof RecsmithError && /Path does not exist/.test(error.message)) return [];
      throw error;
    });
  if (!found[0]?.first)
    throw new RecsmithError(
      `Spark finds nothing at ${label}, or only empty files. It must be on storage that the whole cluster can read.`,
    );
  const lines = await tables.view(source("text", found[0].first.replace(/[[\]{}*?\\]/g, "\\$&")));
  // LIMIT alone takes its rows from whichever block of a large file answers first.
  const head = await fetchRows<{ line: string }>(
    engine,
    `SELECT hex(substr(CAST(value AS BINARY), 1, 1000000)) AS line FROM ${lines} WHERE input_file_block_start() = 0 LIMIT ${HEAD_LINES}`,
  );
  return { label, path, head: Buffer.from(head.map(({ line }) => `${line}0A`).join(""), "hex") };
}

export async function scanFile(engine: Engine, tables: WorkingTables, path: string, layout: FileLayout): Promise<Scan> {
  const read =
    layout.format === "delimited"
      ? readDelimited(engine, tables, path, layout)
      : (layout.format === "json" ? readJson : readParquet)(engine, tables, path);
  const { names, kinds, sql, rows } = await read;
  return {
    names,
    rows,
    table: { sql, schema: Object.fromEntries(names.map((_, place) => [`c${place}`, kinds?.[place] ?? "text"])) },
  };
}

interface Read {
  readonly names: readonly string[];
  readonly kinds?: readonly Kind[];
  readonly sql: string;
  readonly rows: number;
}

/**
 * Spark numbers no rows of a file, and packs files into tasks by their sizes. But within one block of a file its ids
 * rise by one. So rows are stored with those, and a row's ordinal is the rows in all earlier blocks plus its place in its own.
 */
async function numbered(
  engine: Engine,
  tables: WorkingTables,
  from: string,
  cells: readonly string[],
  hasHeader = false,
): Promise<Pick<Read, "sql" | "rows">> {
  const names = cells.map((_, place) => `c${place}`);
  const raw = await engine.store(
    `SELECT input_file_name() AS file, input_file_block_start() AS block, monotonically_increasing_id() AS id, ${cells.map((cell, place) => `${cell} AS ${names[place]}`)} FROM ${from}`,
  );
  const header = hasHeader
    ? `CASE WHEN block = 0 THEN lower(regexp_replace(min_by(concat_ws(',', ${names}), id), '[\\\\s\\uFEFF]', '')) END`
    : "''";
  const skipped = hasHeader ? "CASE WHEN block = 0 THEN 1 ELSE 0 END" : "0";
  const blocks = await fetchRows<{ file: string; block: number; first: string; size: number; header: string | null }>(
    engine,
    `SELECT file, block, CAST(min(id) + ${skipped} AS STRING) AS first, count(*) - ${skipped} AS size, ${header} AS header FROM ${raw} GROUP BY file, block ORDER BY file, block`,
  );
  const odd = blocks.find((block) => block.header !== null && block.header !== blocks[0].header);
  if (odd)
    throw new RecsmithError(
      `${odd.file} has another header than ${blocks[0].file}. Name such files one by one, and not by one pattern.`,
    );
  let rows = 0;
  const starts = blocks.map((block) => {
    rows += block.size;
    return { ...block, before: rows - block.size };
  });
  const schema = { file: "text", block: "integer", first: "text", before: "integer" } as const;
  const offsets = await engine.load(schema, [batchOf(starts, schema)]);
  const sql =
    await engine.store(`SELECT r.before + l.id - CAST(r.first AS BIGINT) AS ${ORDINAL}, ${names} FROM ${raw} AS l
    JOIN ${offsets.sql} AS r ON l.file = r.file AND l.block = r.block AND l.id >= CAST(r.first AS BIGINT)`);
  await tables.run(`DROP TABLE ${raw}`);
  return { sql, rows };
}

async function readDelimited(
  engine: Engine,
  tables: WorkingTables,
  path: string,
  { delimiter, header, names, isQuoted }: FileLayout & { format: "delimited" },
): Promise<Read> {
  const cells = names.map((_, place) => `c${place}`);
  // Where a cell may hold a line break, a file cannot be cut into blocks, and one task reads it.
  const options = {
    sep: delimiter,
    quote: delimiter === "::" ? "" : '"',
    escape: '"',
    mode: "FAILFAST",
    multiLine: `${isQuoted}`,
    ignoreLeadingWhiteSpace: `${/\S/.test(delimiter)}`,
  };
  const rows = await tables.view(source("csv", path, options, cells.map((cell) => `${cell} STRING`).join()));
  const from = names.length > 1 ? `(SELECT * FROM ${rows} WHERE trim(concat_ws('', ${cells})) <> '')` : rows;
  return {
    names,
    ...(await numbered(engine, tables, from, cells, header).catch(
      asMalformed(`every row must have ${names.length} cells`),
    )),
  };
}

const asMalformed =
  (rule: string) =>
  (error: unknown): never => {
    const isMalformed =
      error instanceof RecsmithError && /Malformed|Encountered error while reading/.test(error.message);
    throw isMalformed ? new RecsmithError(`${error.message} It must be whole, and ${rule}.`) : error;
  };

/** Rows that a program gave have been written to this machine's scratch folder, which the cluster cannot see. */
async function* linesOf(path: string): AsyncGenerator<Batch> {
  const lines: string[] = [];
  const batch = (): Batch => ({ length: lines.length, columns: { c0: lines.splice(0) } });
  for await (const line of createInterface({ input: createReadStream(path) }))
    if (lines.push(line) === UPLOAD_LINES) yield batch();
  yield batch();
}

/** from_json gives the number 12345678.0, which may be an id, as 1.2345678E7. */
const asWritten = (cell: string): string =>
  `CASE WHEN ${cell} RLIKE '^-?[0-9][.][0-9]+E[12]?[0-9]$' AND NOT contains(line, ${cell}) AND ${cell} % 1 = 0 THEN CAST(CAST(${cell} AS DECIMAL(38, 1)) AS STRING) ELSE ${cell} END`;

async function readJson(engine: Engine, tables: WorkingTables, path: string): Promise<Read> {
  const lines = path.startsWith(engine.scratch)
    ? await engine.load({ c0: "text" }, linesOf(path))
    : await numbered(
        engine,
        tables,
        `(SELECT * FROM ${await tables.view(source("text", path))} WHERE trim(value) <> '')`,
        ["value"],
      );
  const objects = `(SELECT ${ORDINAL}, c0 AS line, from_json(c0, 'MAP<STRING, STRING>', map('mode', 'FAILFAST')) AS fields FROM ${lines.sql})`;
  const keys = `SELECT name FROM (SELECT ${ORDINAL}, posexplode(map_keys(fields)) AS (place, name) FROM ${objects}) GROUP BY name ORDER BY min(struct(${ORDINAL}, place))`;
  const names = (
    await fetchRows<{ name: string }>(engine, keys).catch(asMalformed("every line must be one JSON object"))
  ).map(({ name }) => name);
  if (names.length === 0) throw new RecsmithError("Its rows have no fields.");
  const sql = await engine.store(
    `SELECT ${ORDINAL}, ${names.map((name, place) => `${asWritten(`fields[${dialect.text(name)}]`)} AS c${place}`)} FROM ${objects}`,
  );
  return {
    names,
    sql,
    rows: (await fetchRows<{ rows: number }>(engine, `SELECT count(*) AS rows FROM ${sql}`))[0].rows,
  };
}

/** Decimals, which unsigned 64-bit integers become, may hold ids too long for a number, so they are read as text. */
const PARQUET_KINDS: readonly (readonly [RegExp, Kind])[] = [
  [/^(timestamp\w*|date)$/, "time"],
  [/^(tiny|small|big)?int$/, "integer"],
  [/^(float|double)$/, "number"],
  [/^boolean$/, "boolean"],
  [/^array<(float|double)>$/, "number[]"],
  [/^array<\w+>$/, "id[]"],
];

async function readParquet(engine: Engine, tables: WorkingTables, path: string): Promise<Read> {
  const from = await tables.view(source("parquet", path, { mergeSchema: "true" }));
  const fields = await fetchRows<{ col_name: string; data_type: string }>(
    engine,
    `DESCRIBE QUERY SELECT * FROM ${from}`,
  );
  const kinds = fields.map(
    ({ data_type }) => PARQUET_KINDS.find(([pattern]) => pattern.test(data_type))?.[1] ?? "text",
  );
  const cells = fields.map(({ col_name }, place) => {
    const cell = dialect.name(col_name);
    const kind = kinds[place];
    return kind === "time" ? millisOf(`CAST(${cell} AS TIMESTAMP)`) : `CAST(${cell} AS ${dialect.type(kind)})`;
  });
  return { names: fields.map(({ col_name }) => col_name), kinds, ...(await numbered(engine, tables, from, cells)) };
}
