// A table of item ids and vectors: one column of lists, or a column for each number.

import { RecsmithError } from "../base/errors.ts";
import { indexIds } from "../base/ids.ts";
import { option } from "../base/option-names.ts";
import { checkpoint, type Run } from "../base/run.ts";
import { counted, listed, quoted } from "../base/words.ts";
import type { Engine } from "../engine/engine.ts";
import { fetchBatch, fetchSample, inOrder } from "../engine/query.ts";
import { isList, type Schema } from "../expr/tree.ts";
import { readColumns } from "../io/columns.ts";
import { type ColumnRef, findColumn, type InputFile, labelOf } from "../io/input-files.ts";
import { usableColumns } from "../io/names.ts";
import type { Source } from "../io/source.ts";
import { findKey, type LoggedIds, openAttributeTable } from "./attributes/key.ts";

/** Row after row, of `size` numbers each. */
export interface Vectors {
  readonly values: Float32Array;
  readonly size: number;
}

/** Gives these items' vectors, with zeros for one that has none. */
export type VectorLookup = (items: readonly string[]) => Vectors;

const SAMPLE_ROWS = 100;

export async function readItemVectors(
  engine: Engine,
  source: Source,
  logged: LoggedIds,
  keyColumn: ColumnRef | null | undefined,
  run: Run,
): Promise<VectorLookup> {
  await checkpoint(run, { stage: "Reading the vectors" });
  const files = await openAttributeTable(engine, "items", source, logged, run);
  const label = labelOf(files);
  const key = keyColumn ? findColumn(files[0], keyColumn) : await findKey(engine, "items", files[0], logged);
  const { ids, vectorAt } = await readRows(engine, files, key, run);

  const rows = new Map<string, number>();
  let size = 0;
  for (const [row, id] of ids.entries()) {
    const vector = vectorAt(row);
    if (id === null || vector.every((value) => value === null)) continue;
    const refusal = (fault: string) => new RecsmithError(`In ${label}, item ${quoted(id)} ${fault}. Mend that row.`);
    size ||= vector.length;
    if (rows.has(id)) throw refusal("has two vectors");
    if (vector.length !== size) throw refusal(`has ${counted(vector.length, "number")}, and the first has ${size}`);
    if (!vector.every((value) => value !== null && Number.isFinite(Math.fround(value))))
      throw refusal("has a number that is missing or too large");
    rows.set(id, row);
  }
  const matched = [...logged.ids.keys()].filter((id) => rows.has(id)).length;
  if (matched === 0)
    throw new RecsmithError(
      `No item of the log, such as ${quoted([...logged.ids.keys()][0])}, has a vector in ${label}, by its column ${quoted(files[0].names[key])}. Name the ids' column with ${option("columns", { vectors: "NAME" })}.`,
    );
  run.onNote(
    `Read ${counted(rows.size, "vector")} of ${counted(size, "number")} from ${label}. In the log but with no vector: ${counted(logged.ids.size - matched, "item")}. If they were learnt from this log's held-out events too, the figures will be too good.`,
  );
  const values = new Float32Array(rows.size * size);
  for (const [place, row] of [...rows.values()].entries()) values.set(vectorAt(row) as number[], place * size);
  return vectorLookup([...rows.keys()], { values, size });
}

export function vectorLookup(ids: readonly string[], { values, size }: Vectors): VectorLookup {
  const places = indexIds(ids);
  return (items) => {
    const picked = new Float32Array(items.length * size);
    for (const [item, id] of items.entries()) {
      const place = places.get(id);
      if (place !== undefined) picked.set(values.subarray(place * size, (place + 1) * size), item * size);
    }
    return { values: picked, size };
  };
}

async function readRows(engine: Engine, files: readonly InputFile[], key: number, run: Run) {
  const [first] = files;
  const usable = usableColumns(files);
  const sample = await fetchSample(engine, first.table, SAMPLE_ROWS);
  // As `export --vectors` writes them, with the users' too.
  const kindAt = first.names.indexOf("kind");
  const hasKinds =
    kindAt >= 0 &&
    Array.from<unknown>(sample.columns[`c${kindAt}`]).every((cell) => cell === "item" || cell === "user");
  const others = [...usable.keys()].filter((place) => place !== key && !(hasKinds && place === kindAt));
  const lists = others.filter(
    (place) =>
      isList(first.table.schema[`c${place}`]) ||
      Array.from<unknown>(sample.columns[`c${place}`]).some((cell) => /^\[\s*[-+.\d]/.test(`${cell}`)),
  );
  if (lists.length > 1 || others.length === 0)
    throw new RecsmithError(
      `${first.label} has the columns ${listed(first.names.map(quoted))}. For ${option("vectors")}, give the ids with one column of lists, or with a column for each number.`,
    );
  const places = lists.length > 0 ? lists : others;
  const names = places.map((place) => `c${place}`);
  const kind = lists.length > 0 ? "number[]" : "number";
  const schema: Schema = {
    id: "id",
    ...(hasKinds && { kind: "text" }),
    ...Object.fromEntries(names.map((name) => [name, kind])),
  };
  const from = {
    id: usable[key].from,
    ...Object.fromEntries(places.map((place) => [`c${place}`, usable[place].from])),
  };
  const table = await readColumns(engine, files, schema, from, run);
  const { columns } = await fetchBatch(engine, inOrder(table, Object.keys(schema)), schema);
  const vectorAt = (row: number) =>
    (lists.length > 0 ? (columns[names[0]][row] ?? []) : names.map((name) => columns[name][row])) as (number | null)[];
  const ids = (columns.id as (string | null)[]).map((id, row) => (columns.kind?.[row] === "user" ? null : id));
  return { ids, vectorAt };
}
