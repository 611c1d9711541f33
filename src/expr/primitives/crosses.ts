// Keys that are made of several parts.

import type { Dialect } from "../dialect.ts";
import type { Expr, Kind, Scalar, Value } from "../tree.ts";
import { elementKind, isList, isTextual } from "../tree.ts";
import { ELEMENT } from "./lists.ts";
import type { Primitive } from "./primitive.ts";

const NULL_PART = "\\N";
const ESCAPED = /[\\|]/;

function crossSql(
  parts: readonly string[],
  kinds: readonly Kind[],
  isStrict: boolean,
  { text, type }: Dialect,
): string {
  const spelled = parts.map((part, place) => {
    const escaped = `replace(replace(${part}, ${text("\\")}, ${text("\\\\")}), '|', ${text("\\|")})`;
    const own = isTextual(kinds[place]) ? escaped : `CAST(${part} AS ${type("text")})`;
    return isStrict ? own : `coalesce(${own}, ${text(NULL_PART)})`;
  });
  return `(${spelled.join(" || '|' || ")})`;
}

function crossOf(parts: readonly Scalar[], isStrict: boolean): string | null {
  let key: string | null = null;
  for (const part of parts) {
    if (part === null && isStrict) return null;
    const isOdd = typeof part === "string" && ESCAPED.test(part);
    const own = isOdd ? part.replace(/[\\|]/g, "\\$&") : `${part ?? NULL_PART}`;
    key = key === null ? own : `${key}|${own}`;
  }
  return key;
}

const listPlace = ({ args }: Expr): number => args.findIndex(({ kind }) => isList(kind));

export const crosses: Record<string, Primitive> = {
  /** The parts joined by `|`. A null part is `\N` or, with the param "strict", makes the result null. */
  cross: {
    sql: (parts, { args, param }, dialect) =>
      crossSql(
        parts,
        args.map(({ kind }) => kind),
        param === "strict",
        dialect,
      ),
    js:
      ({ param }) =>
      (...parts: Scalar[]) =>
        crossOf(parts, param === "strict"),
    takesNull: true,
  },
  /** One of the parts is a list. Gives a strict cross for each of its distinct elements, in no set order. */
  crossEach: {
    sql(parts, expr, dialect) {
      const place = listPlace(expr);
      const element = dialect.name(ELEMENT);
      const kinds = expr.args.map(({ kind }) => (isList(kind) ? elementKind(kind) : kind));
      const crossed = crossSql(parts.with(place, element), kinds, true, dialect);
      return dialect.withoutNulls(dialect.mapList(`array_distinct(${parts[place]})`, element, crossed));
    },
    js(expr) {
      const place = listPlace(expr);
      return (...parts: Value[]) =>
        [...new Set(parts[place] as Scalar[] | null)].flatMap(
          (element) => crossOf(parts.with(place, element) as Scalar[], true) ?? [],
        );
    },
    takesNull: true,
  },
};
