// One value from a call, a request, an edit or a condition, read as a cell of its column would be in a file.

import { RecsmithError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { quoted } from "../base/words.ts";
import { toProgram } from "../expr/program.ts";
import { column, isList, type Kind, literal, type Row, type Value } from "../expr/tree.ts";
import { EXPECTED, readAs, unpadded } from "./cells.ts";
import { formatNamed, inferFormat, normalized, possibleFormats, settledBy, VERBATIM } from "./formats/all.ts";
import type { ColumnFormat } from "./formats/format.ts";
import { keepDigits } from "./source.ts";

/** Why a value cannot be read: the rest of a sentence that starts with its text. */
export class Unreadable {
  readonly text: string;
  readonly reason: string;

  constructor(text: string, reason: string) {
    this.text = text;
    this.reason = reason;
  }

  /** `subject` says where the value was. */
  error(subject: string): RecsmithError {
    return new RecsmithError(`${subject}: ${quoted(this.text)} ${this.reason}.`);
  }
}

export type ValueReader = (given: unknown) => Value | Unreadable;

const trimmed = toProgram({ text: unpadded(column("cell", "text")) });
export const withoutPadding = (text: string): string => trimmed({ cell: text }).text as string;

export function textOf(given: unknown): string {
  if (given instanceof Date) return given.toISOString();
  return typeof given === "object" ? JSON.stringify(given, keepDigits) : String(given);
}

const programs = new Map<string, ReturnType<typeof toProgram>>();

/** From a `cell` of text, or a number, to its `value` and whether it is `present`. */
function programFor(kind: Kind, given: "text" | "number", columnFormat?: ColumnFormat): ReturnType<typeof toProgram> {
  const key = `${kind} ${given} ${columnFormat?.name}`;
  if (!programs.has(key)) {
    const cell = column("cell", given);
    const { value, present = literal(false, "boolean") } = readAs(
      kind,
      columnFormat ? normalized(columnFormat, cell) : cell,
    );
    programs.set(key, toProgram({ value, present }));
  }
  return programs.get(key) as ReturnType<typeof toProgram>;
}

/** `formatName` is how the column was written in training. A value that is written otherwise is judged as a file of that one cell. */
export function valueReader(kind: Kind, formatName?: string): ValueReader {
  const stored = formatNamed(formatName);
  const dataOptions = settledBy(stored, {});
  const signs = possibleFormats(kind, "delimited", [], dataOptions).map(({ some }) => some);
  const readText = lazy(() => programFor(kind, "text"));
  const readNumber = lazy(() => programFor(kind, "number"));

  function formatFor(text: string): ColumnFormat | undefined {
    if (stored?.some.test(text) && (stored.all?.test(text) ?? true)) return stored;
    return signs.some((sign) => sign.test(text)) ? inferFormat(kind, "delimited", [text], dataOptions) : undefined;
  }

  function fromText(text: string): Value | Unreadable {
    if (text === "") return null;
    if (!text.isWellFormed()) return new Unreadable(text.toWellFormed(), "has half of a character");
    const columnFormat = formatFor(text);
    if (columnFormat && !columnFormat.rewrite) return new Unreadable(text, columnFormat.meaning);
    return checked(text, (columnFormat ? programFor(kind, "text", columnFormat) : readText())({ cell: text }));
  }

  const checked = (cell: string | number, { value, present }: Row): Value | Unreadable =>
    value !== null || !present ? value : new Unreadable(`${cell}`, `is not ${EXPECTED[kind]}`);

  return (given) => {
    if (given === undefined || given === null || Number.isNaN(given)) return null;
    if (typeof given === "string") return fromText(stored === VERBATIM ? given : withoutPadding(given));
    if (given instanceof Date && Number.isNaN(given.getTime())) return null;
    if (given instanceof Date && kind === "time") return given.getTime();
    // A number has no marks to misread, but its digits may be a date, and -1 may be false.
    if (typeof given === "number" && !((kind === "time" || kind === "boolean") && formatFor(`${given}`)))
      return checked(given, readNumber()({ cell: given }));
    const isNested = typeof given === "object" && !(given instanceof Date);
    return isNested && !isList(kind)
      ? new Unreadable(textOf(given), `is not ${EXPECTED[kind]}`)
      : fromText(textOf(given));
  };
}

/** The same for where a value that cannot be read is an error. `subject` says where it was. */
export function strictReader(subject: string, kind: Kind, formatName?: string): (given: unknown) => Value {
  const read = valueReader(kind, formatName);
  return (given) => {
    const value = read(given);
    if (value instanceof Unreadable) throw value.error(subject);
    return value;
  };
}

const readId = valueReader("id");

/** An id of a request, as it is among the `known`: just as given if it is there, and otherwise as a file would have it. */
export function knownId(given: string, known: Pick<ReadonlySet<string>, "has">): string {
  const id = known.has(given) ? given : readId(given);
  return typeof id === "string" ? id : given;
}
