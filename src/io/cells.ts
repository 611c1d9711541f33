// What a cell means, as expressions: the same rules hold in any engine and for a single row.

import { abs, add, divide, finite, floor, multiply, subtract } from "../expr/arithmetic.ts";
import { and, asInteger, coalesce, equal, isNull, less, not, when } from "../expr/conditions.ts";
import { contains, each } from "../expr/lists.ts";
import {
  concat,
  extract,
  matches,
  parseList,
  parseMoment,
  parseNumber,
  replace,
  replaceAll,
  spell,
  trim,
} from "../expr/text.ts";
import {
  type Condition,
  type Expr,
  elementKind,
  isList,
  isTextual,
  type Kind,
  type ListKind,
  literal,
  type Numeric,
  retyped,
  type Textual,
} from "../expr/tree.ts";

/** How exports write "no value". */
export const MISSING = /^(|NA|N\/A|n\/a|#N\/A|NULL|Null|null|\(null\)|undefined|NaN|nan|None|<NA>|NaT|\\N)$/;
/** It is null too, as in every number that is worked out. */
export const INFINITY = /^[+-]?(inf|Inf|INF|Infinity)$/;
const OFFSET = /:\d\d(?:\.\d+)? ?[+-]\d\d(?::?\d\d)?$/;

export const isMissingMark = (text: Textual): Condition => matches(text, MISSING);

/** Null in place of text that says "no value". */
export const withoutMarks = <K extends Kind>(cell: Expr<K>): Expr<K> =>
  isTextual(cell.kind) ? when(not(isMissingMark(cell as Expr as Textual)), cell) : cell;

export interface Reading {
  /** Null where the cell is missing or cannot be read. */
  readonly value: Expr;
  /** True where the cell is not missing, so that a null value is a fault. Absent if every cell can be read. */
  readonly present?: Condition;
}

export const EXPECTED: Readonly<Record<Kind, string>> = {
  id: "an id: text, or a number small enough to keep its digits",
  text: "text",
  number: "a number",
  integer: "a whole number",
  time: "a time. Write ISO 8601 (2024-03-31 09:30:00), or Unix seconds or milliseconds",
  boolean: "true or false",
  "id[]": 'a list such as ["a", "b"]. To cut text at a separator, declare it as text and use split()',
  "number[]": "a list of numbers such as [0.5, 2]",
  "integer[]": "a list of whole numbers such as [1, 2]",
};

/** Reads a column of the kind that its file gave it as the kind that is wanted. */
export function readAs(kind: Kind, cell: Expr): Reading {
  if (isList(kind)) return toList(kind, cell);
  if (isList(cell.kind)) return { value: literal(null, kind), present: not(isNull(cell)) };
  if (cell.kind === "number") return fromNumber(kind, finite(cell as Numeric));
  if (cell.kind === kind) return { value: cell };
  if (cell.kind === "text") return fromText(kind, cell as Textual);
  if (kind === "id" || kind === "text") return { value: retyped(spell(cell), kind) };
  if (cell.kind === "integer" && kind === "number") return { value: retyped(cell, kind) };
  if (cell.kind === "integer" && kind === "time") return { value: unixTime(cell as Numeric, spell(cell)) };
  return fromText(kind, spell(cell));
}

/** A list with an element that cannot be read cannot be read. */
function toList(kind: ListKind, cell: Expr): Reading {
  const list = isList(cell.kind) ? (cell as Expr<ListKind>) : parseList(spell(cell));
  const read = (element: Expr) => readAs(elementKind(kind), element);
  const faults = each(list, (element) => {
    const { value, present = literal(false, "boolean") } = read(element);
    return asInteger(and(present, isNull(value)));
  });
  const value = when(
    not(contains(faults, literal(1, "integer"))),
    each(list, (element) => read(element).value),
  );
  return { value, present: isList(cell.kind) ? not(isNull(cell)) : not(isMissingMark(spell(cell))) };
}

const isWhole = (number: Numeric): Condition => equal(floor(number), retyped(number, "number"));
const toInteger = (number: Numeric): Expr<"integer"> => asInteger(when(isWhole(number), number));

function fromNumber(kind: Kind, number: Numeric): Reading {
  const present = less(abs(number), Number.MAX_VALUE);
  if (kind === "number") return { value: number };
  if (kind === "time") return { value: unixTime(number) };
  if (kind === "integer") return { value: toInteger(number), present };
  const digits = when(isWhole(number), spell(toInteger(number)), spell(number));
  return kind === "boolean" ? fromText(kind, digits) : { value: retyped(digits, kind), present };
}

function fromText(kind: Kind, text: Textual): Reading {
  if (kind === "id") return { value: retyped(text, kind) };
  const present = not(isMissingMark(text));
  const number = finite(parseNumber(text));
  if (kind === "number") return { value: number, present: and(present, not(matches(text, INFINITY))) };
  // SQL parses the text again wherever the general rule names its number, so plain digits have a short way.
  const digits = (pattern: RegExp) => when(matches(text, pattern), parseNumber(text));
  if (kind === "integer")
    return { value: when(matches(text, /^\d{1,15}$/), asInteger(parseNumber(text)), toInteger(number)), present };
  if (kind === "time") {
    const unix = coalesce(multiply(digits(/^\d{1,11}$/), 1000), digits(/^[1-9]\d{11,13}$/));
    const rest = coalesce(zonedTime(text), unixTime(number, text));
    return { value: coalesce(parseMoment(text), coalesce(retyped(unix, kind), rest)), present };
  }
  const isFalse = when(matches(text, /^(false|False|FALSE|[fFnN]|no|No|NO|0(\.0+)?)$/), literal(false, "boolean"));
  return {
    value: when(matches(text, /^(true|True|TRUE|[tTyY]|yes|Yes|YES|\+?1(\.0+)?)$/), literal(true, "boolean"), isFalse),
    present,
  };
}

/** Seconds up to the year 5138, and past that milliseconds, microseconds or nanoseconds, a thousandfold each. */
function unixTime(count: Numeric, digits?: Textual): Expr<"time"> {
  const below = (limit: number) => less(abs(count), limit);
  // A double cannot hold nanoseconds, and may come to just under their millisecond.
  const ofNanos = digits
    ? coalesce(parseNumber(extract(digits, /^(\d+)\d{6}$/)), divide(count, 1e6))
    : divide(count, 1e6);
  const finer = when(below(1e17), divide(count, 1e3), when(below(1e20), ofNanos));
  // The half keeps 1.001 s, which is a little under 1,001 ms as a double, from rounding down.
  const millis = when(below(1e11), add(multiply(count, 1000), 0.5), when(below(1e14), retyped(count, "number"), finer));
  return retyped(floor(millis), "time");
}

/** ISO 8601 with a zone that is not Z. Capturing is slow unless a pattern never has a choice to make, as these do not. */
function zonedTime(text: Textual): Expr<"time"> {
  const utc = when(
    matches(text, /^[^U]*\d UTC$/),
    parseMoment(replace(text, " UTC", "")),
    parseMoment(extract(text, /^(.*\d) ?(?:Z|UTC)$/)),
  );
  const hours = parseNumber(extract(text, /^[\d-]+[T ][\d:.]+ ?[+-](\d\d)/));
  const pastHour = when(matches(text, /[+-]\d\d(:?00)?$/), literal(0, "number"), parseNumber(extract(text, /(\d\d)$/)));
  const sign = when(matches(text, /-\d\d(:?\d\d)?$/), literal(-1, "number"), 1);
  const ahead = multiply(add(multiply(hours, 60), pastHour), multiply(sign, 60_000));
  const local = parseMoment(extract(text, /^([\d-]+[T ][\d:.]+) ?[+-]\d\d(?::?\d\d)?$/));
  // DuckDB works out a repeated part of a coalesce for every row, unless that part is under a condition.
  const zoned = when(matches(text, OFFSET), retyped(subtract(local, ahead), "time"));
  return coalesce(when(matches(text, /(Z|UTC)$/), utc), zoned);
}

/** What a spreadsheet would run: at a cell's start, and after what ends a cell in some locale, in quotes or not. */
const FORMULA = "\\s*'*[=+@-]";
const BREAK = "[;\\t\\r\\n]";
const AFTER_BREAK = `[ "']*[=+@-]`;

/**
 * A spreadsheet runs a CSV cell that starts with one of = + - @ as a formula, unless an apostrophe comes first.
 * Writing adds one apostrophe wherever such a cell could start and reading takes it off, so every text comes back as it went.
 */
export function shieldFormula(text: Textual): Textual {
  const risky = and(matches(text, new RegExp(`^${FORMULA}`)), not(matches(text, /^-\d+(\.\d+)?$/)));
  const shielded = concat(when(risky, "'", ""), replaceAll(text, `(${BREAK})(${AFTER_BREAK})`, "$1'$2"));
  // One test passes the usual cell.
  return when(matches(text, new RegExp(`^${FORMULA}|${BREAK}`)), shielded, retyped(text, shielded.kind));
}

/** The same for an element of a list, which is written as JSON and so has no start, tab or line end of its own. */
export const shieldElement = (text: Textual): Textual => replaceAll(text, `;([ ']*[=+@-])`, ";'$1");

export const isPadded = (text: Textual): Condition => matches(text, /^[ \t\xa0]|[ \t\xa0]$/);
/** The test passes the usual cell at a fraction of the cost. */
export const unpadded = (text: Textual): Textual => when(isPadded(text), trim(text), text);

/** A cell of delimited text, without its padding or the apostrophes that `shieldFormula` adds. */
export function delimitedCell(cell: Textual): Textual {
  const bare = replaceAll(replaceAll(trim(cell), `(${BREAK})'(${AFTER_BREAK})`, "$1$2"), `^'(${FORMULA})`, "$1");
  // One test passes the usual cell, at a fifth of the cost.
  return when(matches(cell, /^[ \t\xa0]|'|[ \t\xa0]$/), bare, cell);
}
