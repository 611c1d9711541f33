import type { Scalar } from "../tree.ts";
import type { Primitive } from "./primitive.ts";

/** The only column that the body of an `each` may read. */
export const ELEMENT = "_element";

function parseList(text: string): Scalar[] | null {
  try {
    const parsed: unknown = JSON.parse(text);
    return Array.isArray(parsed)
      ? parsed.map((element) => (element === null || typeof element === "string" ? element : JSON.stringify(element)))
      : null;
  } catch {
    return null;
  }
}

/** As DuckDB writes an element of a list. */
function spellElement(element: Scalar, isDouble: boolean): string {
  if (element === null) return "NULL";
  if (typeof element !== "string") return isDouble ? spellDouble(element as number) : `${element}`;
  const isQuoted = /^$|^null$|^[ \t-\r]|[ \t-\r]$|["'(),:=[\]{}]/i.test(element);
  return isQuoted ? `'${element.replace(/['\\]/g, "\\$&")}'` : element;
}

function spellDouble(number: number): string {
  const size = Math.abs(number);
  if (size > 0 && (size < 1e-4 || size >= 1e16)) return number.toExponential().replace(/(?<=e[+-])\d$/, "0$&");
  return `${Object.is(number, -0) ? "-" : ""}${number}${Number.isInteger(number) ? ".0" : ""}`;
}

export const lists: Record<string, Primitive> = {
  /** Stored fingerprints depend on it. */
  spellList: {
    sql: ([list], _, dialect) => dialect.spellList(list),
    js:
      ({ args: [{ kind }] }) =>
      (list: readonly Scalar[]) =>
        `[${list.map((element) => spellElement(element, kind === "number[]")).join(", ")}]`,
  },
  list: {
    sql: (args, _, dialect) => dialect.withoutNulls(dialect.list(args)),
    js:
      () =>
      (...elements: Scalar[]) =>
        elements.filter((element) => element !== null),
    takesNull: true,
  },
  split: {
    sql: ([text], { param }, dialect) => dialect.split(text, dialect.text(param as string)),
    js:
      ({ param }) =>
      (text: string) =>
        text.split(param as string),
  },
  length: { sql: ([list], _, dialect) => dialect.length(list), js: () => (list: readonly Scalar[]) => list.length },
  parseList: { sql: ([text], _, dialect) => dialect.parseList(text), js: () => parseList },
  element: {
    sql: ([list], { param }, dialect) => dialect.element(list, param as number),
    js:
      ({ param }) =>
      (list: readonly Scalar[]) =>
        list.at((param as number) > 0 ? (param as number) - 1 : (param as number)) ?? null,
  },
  contains: {
    sql: ([list, element]) => `coalesce(array_contains(${list}, ${element}), false)`,
    js: () => (list: readonly Scalar[] | null, element: Scalar) => element !== null && list?.includes(element) === true,
    takesNull: true,
  },
};
