// Columns of text that need no mending. Whoever has a column's distinct texts at hand can tell, and so spare the scans
// that would look at every cell for padding and formats.

import type { Kind } from "../expr/tree.ts";
import { COLUMN_FORMATS, VERBATIM } from "./formats/all.ts";
import type { InputFile } from "./input-files.ts";

interface Field {
  readonly place: number;
  readonly kind: Kind;
}

const plainFields = new WeakMap<InputFile, Set<string>>();
const nameOf = ({ place, kind }: Field): string => `${place} ${kind}`;

/** Whether each of the texts means just what it says, in a column of this kind. */
export function arePlain(kind: Kind, texts: readonly (string | null)[]): boolean {
  const formats = COLUMN_FORMATS.filter((format) => format.kind === kind && format !== VERBATIM);
  const sign = new RegExp(["^$|^[ \\t\\xa0]|[ \\t\\xa0]$", ...formats.map(({ some }) => some.source)].join("|"));
  return texts.every((text) => text === null || !sign.test(text));
}

export function markPlain(file: InputFile, field: Field): void {
  plainFields.set(file, (plainFields.get(file) ?? new Set<string>()).add(nameOf(field)));
}

export const isPlain = (file: InputFile, field: Field): boolean => plainFields.get(file)?.has(nameOf(field)) ?? false;
