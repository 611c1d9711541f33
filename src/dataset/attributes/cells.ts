// What a cell of a catalogue, or of a table of users, says. Such tables are often dirty, and one bad price is no reason
// to stop: a cell that cannot be read is null, and the caller counts it.

import { decodeHTMLStrict } from "entities";
import { toProgram } from "../../expr/program.ts";
import { column, type Value } from "../../expr/tree.ts";
import { withoutMarks } from "../../io/cells.ts";
import { SPELT_DATE } from "../../io/formats/dates.ts";
import { WITH_COMMAS, WITH_POINTS } from "../../io/formats/numbers.ts";
import { wordsOf } from "../../io/kinds.ts";
import { EMAIL, type Meaning } from "../../io/meanings.ts";
import { textOf, Unreadable, valueReader } from "../../io/value.ts";

const cell = column("cell", "text");
const [readNumber, readTime, readList] = (["number", "time", "id[]"] as const).map((kind) => valueReader(kind));
const unmarked = toProgram({ text: withoutMarks(cell) });

/** Any value as a file would have it, or null if it is missing. */
export function asText(value: unknown): string | null {
  if (value === null || value === undefined) return null;
  const text = value instanceof Date ? value.toJSON() : textOf(value);
  return text === "[]" ? null : (unmarked({ cell: text?.trim().normalize() }).text as string | null);
}

/** How a column was written, beside what it means. It is stored, so that later values are read alike. */
export interface AttributeFormat {
  readonly meaning: Meaning;
  readonly columnFormat?: string;
  /** Between the values of a list, if that is not a bar. */
  readonly separator?: string;
}

const UNIT = /^([$€£¥]|USD|EUR|GBP)\s?|\s?([$€£¥%]|USD|EUR|GBP)$/g;
/** Without its unit. In dollars or pounds, a comma is between thousands. */
export const amountIn = (text: string): string =>
  (/^[$£]\d{1,3}(,\d{3})+$/.test(text) ? text.replaceAll(",", "") : text).replace(UNIT, "");

const isRead = (value: Value | Unreadable): value is Value => value !== null && !(value instanceof Unreadable);
export const isAmount = (text: string): boolean =>
  [WITH_COMMAS, WITH_POINTS].some((form) => form.test(amountIn(text))) || isRead(readNumber(amountIn(text)));

/** An element of a list as PostgreSQL or Python prints it. */
const ELEMENT = /"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'(?=\s*(?:[,']|$))|([^,\s][^,]*)/g;

/** A JSON array, `{a,b}`, `['a', 'b']`, or parts between separators. */
export function listIn(text: string, separator = "|"): string[] {
  const json = text.startsWith("[") ? readList(text) : null;
  const isPrinted = /^\{(?!"[^"]*"\s*:).*\}$|^\[['"].*['"]\]$/s.test(text);
  const printed = () =>
    [...text.slice(1, -1).matchAll(ELEMENT)].map(
      ([, double, single, bare]) => bare ?? (double ?? single).replace(/\\(.)/g, "$1"),
    );
  const parts = Array.isArray(json) ? json : isPrinted ? printed() : text.split(separator);
  return parts.flatMap((part) => asText(part) ?? []);
}

const LIST_NAME = /(^|[^a-z])(tags|genres|categories|keywords|labels|collections|topics|colou?rs|sizes)$/;

/** A comma or a semicolon is part of many names, so it separates only where the column's name, or the parts, say so. */
export function separatorOf(name: string, cells: readonly string[], isList: boolean): string | undefined {
  if (cells.some((text) => text.includes("|"))) return undefined;
  const distinct = [...new Set(cells)];
  return [";", ","].find((mark) => {
    const lists = distinct.map((text) => listIn(text, mark)).filter(({ length }) => length > 1);
    if (!distinct.some((text) => text.includes(mark) && !/^[[{]/.test(text))) return false;
    if (isList || LIST_NAME.test(wordsOf(name))) return true;
    // The parts of an address or of "Smith, John" each keep to their own place.
    const firsts = new Set(distinct.map((text) => listIn(text, mark)[0]));
    return lists.length >= 3 && lists.filter((parts) => firsts.has(parts[1])).length > lists.length / 2;
  });
}

function vectorIn(text: string): number[] | null {
  if (!/^\[[\d\s,.eE+-]+\]$/.test(text)) return null;
  const numbers = text
    .slice(1, -1)
    .trim()
    .split(/[\s,]+/)
    .map(Number);
  return numbers.every((number) => Number.isFinite(Math.fround(number))) ? numbers : null;
}

type AttributeReader = (given: unknown) => Value | Unreadable;

/** For a table's cells, and for the values of edits, requests and conditions alike. */
export function attributeReader({ meaning, columnFormat, separator }: AttributeFormat): AttributeReader {
  const readScalar = valueReader(meaning === "time" ? "time" : "number", columnFormat);
  function read(text: string, given: unknown): Value | Unreadable {
    if (meaning === "number") return readScalar(typeof given === "number" ? given : amountIn(text));
    if (meaning === "time") return readScalar(text);
    if (meaning === "list") return listIn(text, separator).map((part) => decodeHTMLStrict(part));
    if (meaning === "vector") return vectorIn(text);
    if (meaning === "image") return listIn(text)[0] ?? null;
    return decodeHTMLStrict(meaning === "text" && text.startsWith("[") ? listIn(text).join(" ") : text);
  }
  return (given) => {
    const text = asText(given);
    const value = text === null ? null : read(text, given);
    const isAmbiguous = value instanceof Unreadable && !value.reason.startsWith("is not");
    return text === null || isRead(value) || isAmbiguous ? value : new Unreadable(text, `is not a ${meaning}`);
  };
}

export const orMissing = (value: Value | Unreadable): Value => (value instanceof Unreadable ? null : value);

const IMAGE = /\.(jpe?g|png|webp|gif|avif|tiff?)([?#]\S*)?$|^data:image\//i;
/** A CDN's addresses often have no extension, so that only the column's name tells them from other links. */
const IMAGE_NAME = /(^|[^a-z])(image|img|picture|photo|thumb|thumbnail|poster|cover|artwork)s?(url|link)?([^a-z]|$)/;
const ADDRESS = /^(https?:\/\/|www\.)\S+$/i;
/** Codes, not amounts: zip codes, category ids, and digits that a number would lose. */
const isCodeName = (name: string): boolean => /(^|[^a-z])(id|code|zip|zipcode|postcode)s?$/.test(wordsOf(name));
const CODE_DIGITS = /^(0\d+|\d{16,})$/;
/** Where values differ more often than this and have several words, they are text and not categories. */
const DISTINCT_SHARE = 0.5;

/** From a sample of a column's cells that are not missing. A useless one gets its reason. */
export function inferMeaning(name: string, cells: readonly string[]): { meaning: Meaning; reason?: string } {
  const share = (test: (text: string) => unknown, among = cells) => among.filter(test).length / among.length;
  const parts = cells.flatMap((text) => listIn(text));
  const distinct = new Set(cells).size / cells.length;
  if (cells.length === 0) return { meaning: "useless", reason: "empty" };
  const isNamedImage = IMAGE_NAME.test(wordsOf(name));
  if (share((text) => IMAGE.test(text) || (isNamedImage && ADDRESS.test(text)), parts) > 0.5)
    return { meaning: "image" };
  if (share((text) => ADDRESS.test(text) || EMAIL.test(text), parts) > 0.5)
    return { meaning: "useless", reason: "addresses" };

  const lengths = cells.flatMap((text) => vectorIn(text)?.length ?? []);
  // Lists of ids are whole numbers too, but seldom all of one length.
  const isRegular = lengths[0] >= 4 && lengths.every((length) => length === lengths[0]);
  if (lengths.length > cells.length / 2 && (isRegular || share((text) => /\d\.\d/.test(text)) > 0.1))
    return { meaning: "vector" };
  if (share(isAmount) > 0.7)
    return { meaning: isCodeName(name) || share((text) => CODE_DIGITS.test(text)) > 0.02 ? "category" : "number" };
  if (share((text) => isRead(readTime(text)) && !SPELT_DATE.test(text)) > 0.7) return { meaning: "time" };
  if (separatorOf(name, cells, false)) return { meaning: "list" };

  const wordy = (least: number) =>
    share((text) => text.split(/\s+/).length >= least || /[^\0-\u0dff]{4}/.test(text), parts);
  if (wordy(6) > 0.3) return { meaning: "text" };
  if (share((text) => text.includes("|") || listIn(text)[0] !== text) > 0.1) return { meaning: "list" };
  return { meaning: distinct > DISTINCT_SHARE && wordy(2) > 0.3 ? "text" : "category" };
}
