/**
 * What a column holds. An id is text that names something, and keeps every digit. A time is milliseconds since
 * 1970 UTC. Any value may be null.
 */
export type Kind = "id" | "text" | "number" | "integer" | "time" | "boolean";

export type Value = string | number | boolean | null;
export type Row = Readonly<Record<string, Value>>;
export type Schema = Readonly<Record<string, Kind>>;

/** An expression is immutable plain data: a primitive's name, its arguments, and a constant that it may need. */
export interface Expr<K extends Kind = Kind> {
  readonly op: string;
  readonly kind: K;
  readonly args: readonly Expr[];
  readonly param?: unknown;
}

export type Numeric = Expr<"number" | "integer" | "time">;
export type Textual = Expr<"id" | "text">;
export type Condition = Expr<"boolean">;

export function node<K extends Kind>(op: string, kind: K, args: readonly Expr[], param?: unknown): Expr<K> {
  return param === undefined ? { op, kind, args } : { op, kind, args, param };
}

export function column<K extends Kind>(name: string, kind: K): Expr<K> {
  return node("column", kind, [], name);
}

export function literal<K extends Kind>(value: Value, kind: K): Expr<K> {
  return node("literal", kind, [], value);
}

/** One expression for each column of a schema. */
export type Columns<S extends Schema> = { readonly [Name in keyof S]: Expr<S[Name]> };

export function columnsOf<S extends Schema>(schema: S): Columns<S> {
  return Object.fromEntries(Object.entries(schema).map(([name, kind]) => [name, column(name, kind)])) as Columns<S>;
}

/** The same values under another kind that is stored alike, such as a number read as a time. */
export function retyped<K extends Kind>(expr: Expr, kind: K): Expr<K> {
  return node("cast", kind, [expr]);
}
