import type { Scalar } from "../tree.ts";
import { type Primitive, unary } from "./primitive.ts";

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

export const lists: Record<string, Primitive> = {
  list: {
    sql: (args, _, dialect) => dialect.withoutNulls(dialect.list(args)),
    js: (args) => (row) => args.map((arg) => arg(row) as Scalar).filter((element) => element !== null),
  },
  split: {
    sql: ([text], { param }, dialect) => dialect.split(text, dialect.text(param as string)),
    js: (args, { param }) => unary<string>(args, (text) => text.split(param as string)),
  },
  parseList: { sql: ([text], _, dialect) => dialect.parseList(text), js: (args) => unary(args, parseList) },
  element: {
    sql: ([list], { param }, dialect) => dialect.element(list, param as number),
    js: (args, { param }) =>
      unary<readonly Scalar[]>(
        args,
        (list) => list.at((param as number) > 0 ? (param as number) - 1 : (param as number)) ?? null,
      ),
  },
  contains: {
    sql: ([list, element]) => `coalesce(array_contains(${list}, ${element}), false)`,
    js:
      ([list, element]) =>
      (row) =>
        element(row) !== null && ((list(row) as Scalar[] | null)?.includes(element(row) as Scalar) ?? false),
  },
  each: {
    sql: ([list, body], _, dialect) => dialect.mapList(list, dialect.name(ELEMENT), body),
    js: ([list, body]) =>
      unary<readonly Scalar[]>([list], (elements) => elements.map((element) => body({ [ELEMENT]: element }) as Scalar)),
  },
};
