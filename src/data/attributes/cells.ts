// What a cell of a catalogue, or of a table of users, says. Such tables are often dirty, and one bad price is no reason
// to stop: a cell that cannot be read is null, and the caller counts it.

import { decodeHTMLStrict } from "entities";
import { toProgram } from "../../expr/program.ts";
import { column, type Scalar, type Value } from "../../expr/tree.ts";
import { textReader, withoutMarks } from "../read/cells.ts";
import { wordsOf } from "../read/kinds.ts";
import { EMAIL, type Meaning } from "../read/meanings.ts";

const cell = column("cell", "text");
const [readNumber, readTime, readList] = (["number", "time", "id[]"] as const).map(textReader);
const unmarked = toProgram({ text: withoutMarks(cell) });

/** Any value as a file would have it, or null if it is missing. */
export function asText(value: unknown): string | null {
  if (value === null || value === undefined) return null;
  const plain = ArrayBuffer.isView(value) ? Array.from(value as Float64Array) : value;
  const text =
    plain instanceof Date ? plain.toJSON() : typeof plain === "object" ? JSON.stringify(plain) : String(plain);
  return text === "[]" ? null : (unmarked({ cell: text?.trim() }).text as string | null);
}

const UNIT = /^([$€£¥]|USD|EUR|GBP)\s?|\s?([$€£¥%]|USD|EUR|GBP)$/g;
/** Commas that cannot be decimal ones: there are two, or a point follows, or the amount is in dollars or pounds. */
const THOUSANDS = /^\D*\d{1,3}(,\d{3})+(,\d{3}|\.\d+)\D*$|^[$£]\d{1,3},\d{3}$/;
/** With one or two digits after it, a comma cannot separate thousands. */
const DECIMAL_COMMA = /^\D*(\d+|\d{1,3}([.\s]\d{3})+),\d\d?\D*$/;

function numberIn(text: string): Value {
  const bare = text.replace(UNIT, "");
  if (THOUSANDS.test(text)) return readNumber(bare.replaceAll(",", ""));
  return readNumber(DECIMAL_COMMA.test(text) ? bare.replace(/[.\s]/g, "").replace(",", ".") : bare);
}

/** A JSON array, or parts between bars. */
function listIn(text: string): string[] {
  const parts = (text.startsWith("[") && (readList(text) as Scalar[] | null)) || text.split("|");
  return parts.flatMap((part) => asText(part) ?? []);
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

export function readCell(meaning: Meaning, text: string): Value {
  if (meaning === "number") return numberIn(text);
  if (meaning === "time") return readTime(text);
  if (meaning === "list") return listIn(text).map((part) => decodeHTMLStrict(part));
  if (meaning === "vector") return vectorIn(text);
  if (meaning === "image") return listIn(text)[0] ?? null;
  return decodeHTMLStrict(meaning === "text" && text.startsWith("[") ? listIn(text).join(" ") : text);
}

const IMAGE = /\.(jpe?g|png|webp|gif|avif|tiff?)$/i;
const ADDRESS = /^(https?:\/\/|www\.)\S+$/i;
/** Codes, not amounts: zip codes, category ids, and digits that a number would lose. */
export const isCodeName = (name: string): boolean => /(^|[^a-z])(id|code|zip|zipcode|postcode)s?$/.test(wordsOf(name));
const CODE_DIGITS = /^(0\d+|\d{16,})$/;
/** Where values differ more often than this and have several words, they are text and not categories. */
const DISTINCT_SHARE = 0.5;

/** From a sample of a column's cells that are not missing. A useless one gets its reason. */
export function judgeCells(name: string, cells: readonly string[]): { meaning: Meaning; reason?: string } {
  const share = (test: (text: string) => unknown, among = cells) => among.filter(test).length / among.length;
  const parts = cells.flatMap(listIn);
  const distinct = new Set(cells).size / cells.length;
  if (cells.length === 0) return { meaning: "useless", reason: "empty" };
  if (share((text) => IMAGE.test(text), parts) > 0.5) return { meaning: "image" };
  if (share((text) => ADDRESS.test(text) || EMAIL.test(text), parts) > 0.5)
    return { meaning: "useless", reason: "addresses" };

  const lengths = cells.flatMap((text) => vectorIn(text)?.length ?? []);
  // Lists of ids are whole numbers too, but seldom all of one length.
  const isRegular = lengths[0] >= 4 && lengths.every((length) => length === lengths[0]);
  if (lengths.length > cells.length / 2 && (isRegular || share((text) => /\d\.\d/.test(text)) > 0.1))
    return { meaning: "vector" };
  if (share((text) => numberIn(text) !== null) > 0.7)
    return { meaning: isCodeName(name) || share((text) => CODE_DIGITS.test(text)) > 0.02 ? "category" : "number" };
  if (share((text) => readTime(text) !== null) > 0.7) return { meaning: "time" };

  const wordy = (least: number) =>
    share((text) => text.split(/\s+/).length >= least || /[^\0-\u0dff]{4}/.test(text), parts);
  if (wordy(6) > 0.3) return { meaning: "text" };
  if (share((text) => text.includes("|") || listIn(text)[0] !== text) > 0.1) return { meaning: "list" };
  return { meaning: distinct > DISTINCT_SHARE && wordy(2) > 0.3 ? "text" : "category" };
}
