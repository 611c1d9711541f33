import type { Dialect } from "./dialect.ts";
import { givesVectors } from "./lists.ts";
import { primitives } from "./primitives/all.ts";
import { ELEMENT } from "./primitives/lists.ts";
import { type Expr, elementKind, isList, type Kind, type Scalar, type Value } from "./tree.ts";

/** A tree as one SQL expression. Lookups need joins, which engine/project.ts adds first. */
export function toSql(expr: Expr, dialect: Dialect): string {
  const args = expr.args.map((arg) => toSql(arg, dialect));
  if (expr.op === "when") return `CASE WHEN ${args[0]} THEN ${args[1]} ELSE ${args[2]} END`;
  if (expr.op === "coalesce") return `coalesce(${args[0]}, ${args[1]})`;
  if (expr.op === "column") return dialect.name(expr.param as string);
  if (expr.op === "literal") return literalSql(expr.param as Value, expr.kind, dialect);
  if (expr.op !== "each") return primitives[expr.op].sql(args, expr, dialect);
  const mapped = dialect.mapList(args[0], dialect.name(ELEMENT), args[1]);
  return givesVectors(expr) ? dialect.meanVector(mapped) : mapped;
}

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
