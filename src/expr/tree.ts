import { UsageError } from "../base/errors.ts";

/**
 * What a column holds. An id is text that names something, and keeps every digit. A time is milliseconds since
 * 1970 UTC. Any value may be null.
 */
export const KINDS = ["id", "text", "number", "integer", "time", "boolean", "id[]", "number[]", "integer[]"] as const;
export type Kind = (typeof KINDS)[number];
export type ListKind = Extract<Kind, `${string}[]`>;
export type ElementKind<K extends ListKind> = K extends `${infer Element extends Kind}[]` ? Element : never;

export const isList = (kind: Kind): kind is ListKind => kind.endsWith("[]");
export const isTextual = (kind: Kind): boolean => kind === "id" || kind === "text";
export const isNumeric = (kind: Kind): boolean => kind === "number" || kind === "integer" || kind === "time";
export const elementKind = <K extends ListKind>(kind: K): ElementKind<K> => kind.slice(0, -2) as ElementKind<K>;

export type Scalar = string | number | boolean | null;
export type Value = Scalar | readonly Scalar[];
export type Row = Readonly<Record<string, Value>>;
export type Schema = Readonly<Record<string, Kind>>;

/** Numbers and times travel as a Float64Array in which NaN stands for null. */
export type Column = Float64Array | readonly Value[];

export interface Batch {
  readonly length: number;
  readonly columns: Readonly<Record<string, Column>>;
}

export function valueAt(column: Column, index: number): Value {
  const value = column[index];
  return Number.isNaN(value) ? null : value;
}

/**
 * What a `lookup` reads: one row for each `key` or, with a `start` column, for each key and start, sorted by both.
 * Its rows are a batch or, while a plan is being fitted, the SQL that gives them in the engine at work.
 */
export interface LookupTable {
  readonly schema: Schema;
  readonly rows: Batch | string;
}

/** An expression is immutable plain data: a primitive's name, its arguments, and a constant that it may need. */
export interface Expr<K extends Kind = Kind> {
  readonly op: string;
  readonly kind: K;
  readonly args: readonly Expr[];
  readonly param?: unknown;
  readonly table?: LookupTable;
}

export type Numeric = Expr<"number" | "integer" | "time">;
export type Textual = Expr<"id" | "text">;
export type Condition = Expr<"boolean">;

/** JavaScript would make `c.x > 2` false and `c.x + 1` text, once, while the plan is built. */
function refuseCoercion(): never {
  throw new UsageError(
    "An expression stands for a whole column, and what JavaScript's own operators and templates make of it is not an expression. Use greater(a, b), add(a, b), cross(a, b) and the like, and when(test, yes, no) in place of test ? yes : no.",
  );
}

export function node<K extends Kind>(op: string, kind: K, args: readonly Expr[], param?: unknown): Expr<K> {
  // Its own property, so that a spread copy has it too.
  const made = { op, kind, args, [Symbol.toPrimitive]: refuseCoercion };
  return param === undefined ? made : Object.assign(made, { param });
}

export function column<K extends Kind>(name: string, kind: K): Expr<K> {
  return node("column", kind, [], name);
}

export function literal<K extends Kind>(value: Value, kind: K): Expr<K> {
  return node("literal", kind, [], typeof value === "number" && !Number.isFinite(value) ? null : value);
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

/** Types are not checked when a config file is loaded, nor in JavaScript, so operators check their arguments too. */
export function expectKind<E extends Expr>(expr: E, fits: (kind: Kind) => boolean, wanted: string): E {
  if (expr?.op !== undefined && fits(expr.kind)) return expr;
  const name = expr?.op === "column" ? `column "${expr.param}"` : "an expression";
  throw new UsageError(
    `Expected ${wanted}, but got ${expr?.op === undefined ? JSON.stringify(expr) : `${name} of kind ${expr.kind}`}.`,
  );
}

/** Combines one or more expressions in halves, which keeps the tree shallow however many there are. */
export function inHalves<E extends Expr>(parts: readonly E[], combine: (first: E, second: E) => E): E {
  if (parts.length === 1) return parts[0];
  const half = parts.length >> 1;
  return combine(inHalves(parts.slice(0, half), combine), inHalves(parts.slice(half), combine));
}
