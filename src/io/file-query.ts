// The user's own SELECT over files, for a shape that is no log or table as it stands.

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { mapValues } from "../base/grouping.ts";
import type { Run } from "../base/run.ts";
import { listed } from "../base/words.ts";
import type { Engine, FileLayout, QueryFile, Table } from "../engine/engine.ts";
import { select } from "../engine/query.ts";
import { type Batch, columnsOf, type Textual } from "../expr/tree.ts";
import { delimitedCell } from "./cells.ts";
import { detectLayout, type HeaderHints, isParquet } from "./layout.ts";
import { type LocatedFile, readHead } from "./located.ts";
import { scanOf } from "./scan.ts";
import { linesOf } from "./text.ts";

/** `input` has all the files, `input1` those of the first path, and `lines` their text. Only the tables that the query names are read. */
export async function queryFiles(
  engine: Engine,
  groups: readonly (readonly LocatedFile[])[],
  sql: string,
  hints: HeaderHints,
  run: Run,
): Promise<LocatedFile> {
  const all = [...new Set(groups.flat())];
  const types = new Set(all.map(({ eventType }) => eventType));
  const isNamed = (table: string) => new RegExp(`\\b${table}\\b`, "i").test(sql);
  const inputs = Object.entries({
    input: all,
    ...Object.fromEntries(groups.map((group, place) => [`input${place + 1}`, group])),
  }).filter(([name]) => isNamed(name));

  const opened = new Map<LocatedFile, QueryFile & { layout: FileLayout }>();
  for (const file of new Set(inputs.flatMap(([, files]) => files))) {
    if (file.head.length === 0 && all.length > 1) continue;
    const type = types.size > 1 ? [["event_type", file.eventType ?? null] as const] : [];
    opened.set(file, {
      ...(await asParquet(engine, file, hints, run)),
      constants: [...type, ...(file.partitions ?? [])],
    });
  }
  const tables = mapValues(Object.fromEntries(inputs), (files) =>
    files.flatMap((file): QueryFile | [] => opened.get(file) ?? []),
  );
  const texts = all.filter((file) => !isParquet(file) && !file.layout);
  if (isNamed("lines") && texts.length > 0) {
    const path = await stored(engine, await engine.load(LINES, lineBatches(texts, run)));
    tables.lines = [{ path, names: Object.keys(LINES), constants: [] }];
  }

  const { path, texts: places } = await (engine.queryFiles as Required<Engine>["queryFiles"])(sql, tables);
  const hasSemicolons = [...opened.values()].some(
    ({ layout }) => layout.format === "delimited" && layout.delimiter === ";",
  );
  return {
    label: `the query over ${listed(all.map(({ label }) => label))}`,
    path,
    head: await readHead(path),
    eventType: types.size === 1 ? all[0].eventType : undefined,
    // As in JSON, its own numbers are written in one way, and its text as the files had it.
    format: texts.length > 0 ? "json" : "parquet",
    typedAsText: hasSemicolons ? new Set(places) : undefined,
  };
}

async function stored(engine: Engine, table: Table): Promise<string> {
  const path = join(engine.scratch, randomUUID());
  await engine.write(table, path, "parquet");
  return path;
}

async function asParquet(engine: Engine, file: LocatedFile, hints: HeaderHints, run: Run) {
  const layout = detectLayout(file, hints, run);
  if (layout.format === "parquet") return { layout, path: file.path };
  const { scan, hasBareCells } = await scanOf(engine, file, layout, run);
  const cells = columnsOf(scan.table.schema) as Record<string, Textual>;
  const needsMending = layout.format === "delimited" && !hasBareCells;
  const table = needsMending ? select(engine, scan.table, mapValues(cells, delimitedCell)) : scan.table;
  return { layout, path: await stored(engine, table), names: scan.names };
}

/** The numbers run on from file to file. */
const LINES = { file: "text", number: "integer", line: "text" } as const;

async function* lineBatches(files: readonly LocatedFile[], run: Run): AsyncGenerator<Batch> {
  let count = 0;
  for (const file of files) {
    for await (const line of linesOf(file, run)) {
      const number = Float64Array.from(line, () => ++count);
      yield { length: line.length, columns: { file: line.map(() => file.label), number, line } };
    }
  }
}
