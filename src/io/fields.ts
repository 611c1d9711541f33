// The columns that are being read, and what is found out about each in each file.

import { isList, type Kind } from "../expr/tree.ts";
import { type ColumnRef, findColumn, type InputFile } from "./input-files.ts";
import { isPlain } from "./plain.ts";
import { type Stack, stackedCell } from "./stack.ts";

export interface Field {
  readonly name: string;
  readonly kind: Kind;
  /** Its place among the fields, and so among a stack's columns. */
  readonly place: number;
  readonly from: ColumnRef;
  /** What ends the error for a cell that is not of its kind. */
  readonly advice: string;
}

export const placeIn = (file: InputFile, { from }: Field): number => findColumn(file, from);

export const isPlainIn = (file: InputFile, field: Field): boolean =>
  isPlain(file, { place: placeIn(file, field), kind: field.kind });

/** A list or a time that its file has typed as one has no format. */
export function isWritten(stack: Stack, { place }: Field): boolean {
  const { kind } = stackedCell(stack, place);
  return !isList(kind) && kind !== "time";
}

export class Findings<Value> {
  readonly #byField = new Map<Field, Map<InputFile, Value>>();

  get(file: InputFile, field: Field): Value | undefined {
    return this.#byField.get(field)?.get(file);
  }

  set(file: InputFile, field: Field, value: Value): void {
    this.#byField.set(field, (this.#byField.get(field) ?? new Map<InputFile, Value>()).set(file, value));
  }

  /** Those of all files. */
  of(field: Field): Value[] {
    return [...(this.#byField.get(field)?.values() ?? [])];
  }
}
