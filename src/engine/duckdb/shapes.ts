// The fields that a column of JSON text has, over all its rows.

import { madeOnce } from "../../base/lazy.ts";
import { type Engine, ORDINAL } from "../engine.ts";
import { fieldsAmong, pairKeyAmong } from "../nesting.ts";
import { fetchRows } from "../query.ts";
import { dialect } from "./dialect.ts";

/** All that was seen in one place. */
export interface Shape {
  readonly fields: Map<string, Shape>;
  /** How many rows have it. */
  rows: number;
  element?: Shape;
  hasScalars?: boolean;
  /** There for a list of key–value pairs that is in no other list: the keys. */
  keys?: readonly string[];
}

/** Only the commonest are looked at. */
const MOST_STRUCTURES = 50_000;

const newShape = (): Shape => ({ fields: new Map(), rows: 0 });

function merge(shape: Shape, structure: unknown, rows: number): void {
  shape.rows += rows;
  if (Array.isArray(structure)) {
    shape.element ??= newShape();
    for (const one of structure) merge(shape.element, one, rows);
  } else if (typeof structure === "object" && structure !== null)
    for (const [key, one] of Object.entries(structure)) merge(madeOnce(shape.fields, key, newShape), one, rows);
  else shape.hasScalars ||= structure !== "NULL";
}

/** DuckDB's paths have no way to name these keys. */
export const fieldsOf = ({ fields }: Shape): [string, Shape][] =>
  fieldsAmong([...fields.keys()], (key) => fields.get(key)?.rows ?? 0)
    .filter((key) => key !== "" && key !== "*")
    .map((key) => [key, fields.get(key) as Shape]);

export const step = (path: string, key: string): string => `${path}."${key.replace(/["\\]/g, "\\$&")}"`;

export const pairKeyOf = ({ element }: Shape): string | undefined =>
  element && pairKeyAmong([...element.fields.keys()]);

export const validJson = (text: string): string => `CASE WHEN json_valid(${text}) THEN ${text} END`;

/** Fields come in the order of the rows that first have them. Also counts the cells that start as JSON does and are none. */
export async function findShape(
  engine: Engine,
  from: string,
  column: string,
): Promise<{ shape: Shape; damaged: number }> {
  const structure = `CASE WHEN json_valid(${column}) THEN CAST(json_structure(${column}) AS VARCHAR) END`;
  const found = await fetchRows<{ structure: string | null; rows: number }>(
    engine,
    `SELECT structure, rows FROM (
      SELECT ${structure} AS structure, count(*) AS rows, min(${ORDINAL}) AS earliest FROM ${from} WHERE regexp_matches(${column}, '^\\s*[[{]')
        GROUP BY structure ORDER BY structure IS NULL DESC, count(*) DESC, earliest LIMIT ${MOST_STRUCTURES}
    ) ORDER BY earliest`,
  );
  const shape = newShape();
  for (const one of found) if (one.structure !== null) merge(shape, JSON.parse(one.structure), one.rows);
  await findKeys(engine, from, column, shape, "$");
  return { shape, damaged: found.find((one) => one.structure === null)?.rows ?? 0 };
}

async function findKeys(engine: Engine, from: string, column: string, shape: Shape, path: string): Promise<void> {
  for (const [key, field] of fieldsOf(shape)) await findKeys(engine, from, column, field, step(path, key));
  const keyField = pairKeyOf(shape);
  if (!keyField) return;
  const keys = `json_extract_string(${validJson(column)}, ${dialect.text(step(`${path}[*]`, keyField))})`;
  const found = await fetchRows<{ key: string }>(
    engine,
    `SELECT key FROM (SELECT unnest(${keys}) AS key FROM ${from}) WHERE key <> ''
      GROUP BY key ORDER BY count(*) DESC, key LIMIT ${MOST_STRUCTURES}`,
  );
  shape.keys = fieldsAmong(found.map(({ key }) => key)).toSorted();
}
