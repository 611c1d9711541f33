import type { Dialect } from "../dialect.ts";
import { elementKind, isList, type Kind, type Scalar, type Value } from "../tree.ts";
import type { Primitive } from "./primitive.ts";

function literalSql(value: Value, kind: Kind, dialect: Dialect): string {
  if (typeof value === "string") return dialect.text(value);
  if (value !== null && isList(kind)) {
    const elements = (value as Scalar[]).map((element) => literalSql(element, elementKind(kind), dialect));
    return `CAST(${dialect.list(elements)} AS ${dialect.type(kind)})`;
  }
  // Engines read 0.1 as a decimal, but 1e-1 as a double.
  const spelled = typeof value === "number" && kind !== "integer" ? value.toExponential() : String(value);
  return `CAST(${spelled} AS ${dialect.type(kind)})`;
}

export const leaves: Record<string, Primitive> = {
  column: {
    sql: (_, { param }, dialect) => dialect.name(param as string),
    js:
      (_, { param }) =>
      (row) =>
        row[param as string] ?? null,
  },
  literal: {
    sql: (_, { param, kind }, dialect) => literalSql(param as Value, kind, dialect),
    js:
      (_, { param }) =>
      () =>
        param as Value,
  },
  cast: {
    sql: ([value], { kind }, dialect) => `CAST(${value} AS ${dialect.type(kind)})`,
    js: ([value]) => value,
  },
};
