// Columns from the JSON text in other columns. Each is only an expression, so one that nothing reads costs nothing.

import { isList, type Kind, type Row } from "../../expr/tree.ts";
import type { NestedScan } from "../engine.ts";
import { type Engine, ORDINAL, type Scan } from "../engine.ts";
import { NESTED_START, pathOf, typedFieldsAmong } from "../nesting.ts";
import { fetchRows } from "../query.ts";
import { dialect } from "./dialect.ts";
import { fieldsOf, findShape, pairKeyOf, type Shape, step, validJson } from "./shapes.ts";

interface Field {
  readonly name: string;
  readonly sql: string;
  /** The outermost list that it is in. */
  readonly list?: string;
  /** Whether other fields have all its contents. */
  readonly isContainer: boolean;
  readonly isArray?: boolean;
}

/** Of a file whose cells are not all parsed anyway, so many rows tell which columns have JSON: the first, or the first that have the column. */
const FIRST_ROWS = 10_000;
/** DuckDB's time to plan these aggregates grows with the square of their number. */
const COLUMNS_A_QUERY = 200;
const ARRAY_START = /^\s*\[\s*["\d]/;
const PRINTED_START = /^\[?(\{'|\{\w+[=:]|Row\()/;

export async function withNestedFields(engine: Engine, scan: Scan, isSampled: boolean): Promise<NestedScan> {
  const { table } = scan;
  const texts = [...scan.names.keys()].filter((place) => table.schema[`c${place}`] === "text");
  const matching = (place: number, { source }: RegExp) => dialect.matches(`c${place}`, dialect.pattern(source));
  async function examine(places: readonly number[], where = "true"): Promise<Row> {
    const tests = places.flatMap((place) => [
      `bool_or(${matching(place, NESTED_START)} OR ${matching(place, ARRAY_START)}) AS json${place}`,
      `max(CASE WHEN ${matching(place, PRINTED_START)} THEN left(c${place}, 200) END) AS printed${place}`,
      `bool_or(c${place} <> '') AS filled${place}`,
    ]);
    const rows = isSampled ? `(SELECT * FROM ${table.sql} WHERE ${where} LIMIT ${FIRST_ROWS})` : table.sql;
    return (await fetchRows(engine, `SELECT ${tests} FROM ${rows}`))[0];
  }
  const found: Row = {};
  for (let from = 0; from < texts.length; from += COLUMNS_A_QUERY)
    Object.assign(found, await examine(texts.slice(from, from + COLUMNS_A_QUERY)));
  if (isSampled && scan.rows > FIRST_ROWS)
    for (const place of texts.filter((one) => !found[`filled${one}`]))
      Object.assign(found, await examine([place], `c${place} <> ''`));
  const shapes = new Map<number, Shape>();
  const damaged = new Map<string, number>();
  const printed = new Map<string, string>();
  for (const place of texts) {
    if (found[`printed${place}`]) printed.set(scan.names[place], found[`printed${place}`] as string);
    if (!found[`json${place}`] && !scan.structs?.includes(place)) continue;
    const own = await findShape(engine, table.sql, `c${place}`);
    shapes.set(place, own.shape);
    if (own.damaged > 0) damaged.set(scan.names[place], own.damaged);
  }
  const isFlat = shapes.size + printed.size === 0 && !Object.values(table.schema).some(isList);
  return isFlat ? scan : expanded(engine, { base: scan, shapes, damaged, printed, elements: new Set() });
}

interface Roots {
  readonly base: NestedScan;
  /** By place. */
  readonly shapes: ReadonlyMap<number, Shape>;
  readonly damaged: ReadonlyMap<string, number>;
  readonly printed: ReadonlyMap<string, string>;
  /** The columns that were fields of others, before their lists gave rows. */
  readonly elements: ReadonlySet<string>;
}

function expanded(engine: Engine, roots: Roots): NestedScan {
  const { base, shapes, damaged, printed, elements } = roots;
  const taken = new Set(base.names);
  const containers = new Set<string>();
  const lists = new Map<string, string>();
  const arrays = new Set(base.names.filter((_, place) => isList(base.table.schema[`c${place}`])));
  const added: Field[] = [];
  for (const [place, shape] of shapes) {
    const [root, ...fields] = fieldsIn(shape, base.names[place], validJson(`c${place}`), "$", undefined, elements);
    if (root.isContainer) containers.add(root.name);
    if (root.isArray) arrays.add(root.name);
    for (const field of fields.filter(({ name }) => !taken.has(name) && taken.add(name))) {
      added.push(field);
      if (field.isContainer) containers.add(field.name);
      if (field.isArray) arrays.add(field.name);
      if (field.list !== undefined) lists.set(field.name, field.list);
    }
  }
  const names = [...base.names, ...added.map(({ name }) => name)];
  const columnOf = (place: number) => `c${base.names.length + place}`;
  const list = added.map(({ sql }, place) => `, ${sql} AS ${columnOf(place)}`).join("");
  const table = {
    ...base.table,
    sql: added.length > 0 ? `(SELECT *${list} FROM ${base.table.sql})` : base.table.sql,
    schema: {
      ...base.table.schema,
      ...Object.fromEntries(added.map((_, place): [string, Kind] => [columnOf(place), "text"])),
    },
  };
  const scan = { ...base, names, table };
  const fields = new Set([...elements, ...added.map(({ name }) => name)]);
  return {
    ...scan,
    nesting: {
      fields,
      containers,
      lists,
      arrays,
      damaged,
      printed,
      explode: (...asked) => exploded(engine, roots, scan, ...asked),
    },
  };
}

/** The field itself comes first. `apart` are fields that have columns of their own. */
function fieldsIn(
  shape: Shape,
  name: string,
  json: string,
  path: string,
  list: string | undefined,
  apart: ReadonlySet<string>,
): Field[] {
  const inner = (own: Shape, ownName: string, ownPath: string, ownList = list) =>
    apart.has(ownName) && ownName !== name ? [] : fieldsIn(own, ownName, json, ownPath, ownList, apart);
  const keyField = pairKeyOf(shape);
  const within = [
    ...fieldsOf(shape).flatMap(([key, field]) => inner(field, pathOf(name, key), step(path, key))),
    ...(keyField ? pairsIn(shape, keyField, name, json, path) : []),
    ...(shape.element && !keyField ? inner(shape.element, name, `${path}[*]`, list ?? name).slice(1) : []),
  ];
  const value = `json_extract_string(${json}, ${dialect.text(path)})`;
  const sql = list === undefined ? value : `CAST(to_json(${dialect.withoutNulls(value)}) AS VARCHAR)`;
  return [
    { name, sql, list, isContainer: within.length > 0 && !shape.hasScalars, isArray: shape.element?.hasScalars },
    ...within,
  ];
}

function pairsIn({ keys = [], element }: Shape, keyField: string, name: string, json: string, path: string): Field[] {
  const typed = typedFieldsAmong([...(element?.fields.get("value")?.fields.keys() ?? [])]);
  const paths = typed.length > 0 ? typed.map((field) => step("$.value", field)) : ["$.value"];
  const all = (own: string) => `json_extract(${json}, ${dialect.text(own)})`;
  return keys.map((key) => {
    const isWanted = `json_extract_string(pair, ${dialect.text(step("$", keyField))}) = ${dialect.text(key)}`;
    const pair = `list_filter(${all(`${path}[*]`)}, lambda pair: ${isWanted})[1]`;
    const values = paths.map((own) => `json_extract_string(${pair}, ${dialect.text(own)})`);
    return { name: pathOf(name, key), sql: `coalesce(${values})`, isContainer: false };
  });
}

async function exploded(engine: Engine, roots: Roots, whole: Scan, list: string, unless?: string): Promise<NestedScan> {
  const { base } = roots;
  const cellOf = (name: string) => `c${whole.names.indexOf(name)}`;
  const cell = cellOf(list);
  const place = base.names.includes(list) ? base.names.indexOf(list) : base.names.length;
  const isText = whole.table.schema[cell] === "text";
  const all = isText ? `json_extract_string(${validJson(cell)}, '$[*]')` : `CAST(${cell} AS VARCHAR[])`;
  const isWanted = unless === undefined ? "true" : `coalesce(trim(CAST(${cellOf(unless)} AS VARCHAR)), '') = ''`;
  // A cell that is no list, such as one object or one id, is its own only element.
  const alone = isText ? `CASE WHEN NOT starts_with(ltrim(${cell}), '[') THEN ${cell} END` : "NULL";
  const parts = `CASE WHEN ${isWanted} AND len(${all}) > 0 THEN ${all} ELSE [${alone}] END`;
  const names = base.names.toSpliced(place, 1, list);
  const cells = names.map((_, own) => (own === place ? `unnest(${parts}) AS c${own}` : `c${own}`));
  const stored = await engine.store(`SELECT ${ORDINAL} AS origin, ${cells} FROM ${whole.table.sql}`);
  const sql = `(SELECT rowid AS ${ORDINAL}, * EXCLUDE (origin) FROM ${stored})`;
  const [{ rows }] = await fetchRows<{ rows: number }>(engine, `SELECT count(*) AS rows FROM ${stored}`);
  const origins = base.origins
    ? `(SELECT later.rowid AS ${ORDINAL}, earlier.origin FROM ${stored} AS later JOIN ${base.origins} AS earlier ON later.origin = earlier.${ORDINAL})`
    : `(SELECT rowid AS ${ORDINAL}, origin FROM ${stored})`;
  const { shape } = await findShape(engine, sql, `c${place}`);
  return expanded(engine, {
    ...roots,
    base: {
      names,
      rows,
      origins,
      table: { sql, schema: { ...base.table.schema, [`c${place}`]: "text" }, ordered: true },
    },
    shapes: new Map([...roots.shapes, [place, shape]]),
    elements: place < base.names.length ? roots.elements : new Set([...roots.elements, list]),
  });
}
