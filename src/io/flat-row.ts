// A single row's nested fields, by the rules that give a file's columns.

import { fieldsAmong, NESTED_START, pairKeyAmong, pathOf, typedFieldsAmong } from "../engine/nesting.ts";

type Cells = Readonly<Record<string, unknown>>;

export interface FlatRow {
  /** By dotted name, all but the objects and the lists of objects. A field of such a list has a list of its values. */
  readonly cells: ReadonlyMap<string, unknown>;
  /** For each field of a list's objects, the outermost list that it is from. */
  readonly lists: ReadonlyMap<string, string>;
  /** The objects of each such list. */
  readonly elements: ReadonlyMap<string, readonly unknown[]>;
}

const isObject = (value: unknown): value is Cells =>
  typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));

/** Whole numbers that a double cannot hold keep their digits. */
const LONG_NUMBER = /("(?:[^"\\]|\\.)*")|(?<![\d.eE+-])-?\d{16,}(?![\d.eE])/g;

function parsed(value: unknown): unknown {
  if (typeof value !== "string" || !NESTED_START.test(value)) return value;
  try {
    return JSON.parse(value.replace(LONG_NUMBER, (match, text) => text ?? `"${match}"`));
  } catch {
    return value;
  }
}

export const isNestedValue = (value: unknown): boolean =>
  typeof value === "string"
    ? NESTED_START.test(value)
    : isObject(value) || (Array.isArray(value) && value.some(isObject));

export function flatRow(row: Cells): FlatRow {
  const cells = new Map<string, unknown>();
  const lists = new Map<string, string>();
  const elements = new Map<string, readonly unknown[]>();
  function add(name: string, value: unknown, list: string | undefined): void {
    const keys = isObject(value) ? Object.keys(value) : [];
    const fields = fieldsAmong(keys);
    if (isObject(value) && (fields.length > 0 || keys.length === 0))
      for (const key of fields) add(pathOf(name, key), value[key], list);
    else if (Array.isArray(value) && value.some(isObject)) addList(name, value, list);
    else if (list === undefined) cells.set(name, cells.get(name) ?? value);
    else {
      const values = lists.has(name) ? (cells.get(name) as unknown[]) : [];
      if (value !== null && value !== undefined) values.push(value);
      cells.set(name, values);
      lists.set(name, list);
    }
  }
  function addList(name: string, values: readonly unknown[], list: string | undefined): void {
    const objects = values.filter(isObject);
    const keyField = pairKeyAmong([...new Set(objects.flatMap(Object.keys))]);
    if (keyField === undefined) {
      if (list === undefined) elements.set(name, values);
      for (const object of objects) add(name, object, list ?? name);
    } else if (list === undefined)
      for (const { [keyField]: key, value } of objects) {
        const typed = isObject(value) ? typedFieldsAmong(Object.keys(value)).map((field) => value[field]) : [];
        if (!cells.has(pathOf(name, `${key}`)))
          cells.set(pathOf(name, `${key}`), typed.length > 0 ? typed.find((one) => one !== null) : value);
      }
  }
  for (const [name, value] of Object.entries(row)) add(name, parsed(value), undefined);
  return { cells, lists, elements };
}

/** The row's own fields, and the nested ones that are wanted. */
export function withFields(row: Cells, isWanted: (name: string) => boolean): Cells {
  if (!Object.values(row).some(isNestedValue)) return row;
  const added = [...flatRow(row).cells].filter(([name]) => !Object.hasOwn(row, name) && isWanted(name));
  return added.length > 0 ? { ...row, ...Object.fromEntries(added) } : row;
}
