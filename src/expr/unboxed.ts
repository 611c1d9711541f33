// How values are held in generated code and in columns. A variable that may hold null is boxed, and arithmetic on it
// allocates. So numbers, times and booleans are doubles, in which NaN is null and true is 1.

import { type Column, isNumeric, type Kind, type Value } from "./tree.ts";

export const isUnboxed = (kind: Kind): boolean => isNumeric(kind) || kind === "boolean";

export const unbox = (value: Value, kind: Kind): Value => (isUnboxed(kind) ? Number(value ?? Number.NaN) : value);

export function unboxColumn(column: Column, kind: Kind): Column {
  if (!isUnboxed(kind) || column instanceof Float64Array) return column;
  return Float64Array.from(column, (value) => Number(value ?? Number.NaN));
}

// The rest give source.

export const nullTest = (variable: string, kind: Kind): string =>
  isUnboxed(kind) ? `${variable} !== ${variable}` : `${variable} === null`;

export const nullSource = (kind: Kind): string => (isUnboxed(kind) ? "NaN" : "null");

export const unboxing = (source: string, kind: Kind): string =>
  isUnboxed(kind) ? `+(${source} ?? NaN)` : `${source} ?? null`;

/** For a variable that is not null. */
export const boxingPresent = (variable: string, kind: Kind): string =>
  kind === "boolean" ? `${variable} === 1` : variable;

export const boxing = (variable: string, kind: Kind): string =>
  isUnboxed(kind) ? `${nullTest(variable, kind)} ? null : ${boxingPresent(variable, kind)}` : variable;
