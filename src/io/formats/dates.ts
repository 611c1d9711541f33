// Each rewrites a cell as ISO 8601, or as Unix milliseconds.

import { DAY } from "../../base/durations.ts";
import { option } from "../../base/option-names.ts";
import { add, modulo, multiply, subtract } from "../../expr/arithmetic.ts";
import { asInteger, equal, when } from "../../expr/conditions.ts";
import { concat, extract, matches, parseNumber, replace, spell } from "../../expr/text.ts";
import { literal, type Textual } from "../../expr/tree.ts";
import { ANY, type ColumnFormat, DELIMITED, oneOf, unchanged, wholly } from "./format.ts";

const text = (value: string) => literal(value, "text");
const part = (cell: Textual, source: string) => extract(cell, new RegExp(source));
const anyCase = (word: string): string => word.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
const digitsAt = (cell: Textual, from: number, count: number) => part(cell, `^.{${from}}(.{${count}})`);
const packedDate = (cell: Textual) =>
  concat(digitsAt(cell, 0, 4), "-", digitsAt(cell, 4, 2), "-", digitsAt(cell, 6, 2));
const twoDigits = (digits: Textual) => part(concat("0", digits), "(\\d\\d)$");

const CLOCK = "\\d\\d?:\\d\\d(?::\\d\\d(?:\\.\\d+)?)?";
const HALF = "[ \u202f]?[AaPp]\\.?[Mm]\\.?";
const ZONE = " ?(?:Z|UTC|GMT|(?:GMT)?[+-]\\d\\d:?\\d\\d(?: \\(.*\\))?)";
const TIME = `(?:(?:,? +|T| at )${CLOCK}(?:${HALF})?(?:${ZONE})?)?`;
const ISO = "\\d{4}-\\d\\d-\\d\\d(?:[T ].*)?";

function isoOf(cell: Textual, year: Textual, month: Textual, day: Textual): Textual {
  const hour = part(cell, "[ T](\\d\\d?):");
  const ofDay = add(modulo(parseNumber(hour), 12), when(matches(cell, /\d\W?[Pp]\.?[Mm]/), literal(12, "number"), 0));
  const hours = when(matches(cell, new RegExp(`:\\d\\d(?:\\.\\d+)?${HALF}`)), spell(asInteger(ofDay)), hour);
  const clock = concat(
    " ",
    hours,
    part(cell, "[ T]\\d\\d?(:\\d\\d(?::\\d\\d(?:\\.\\d+)?)?)"),
    part(cell, ":.*([+-]\\d\\d:?\\d\\d)(?: \\(.*\\))?$"),
  );
  const century = when(matches(year, /^\d{4}$/), text(""), when(matches(year, /^[7-9]/), text("19"), text("20")));
  return concat(century, year, "-", twoDigits(month), "-", twoDigits(day), when(equal(hour, ""), text(""), clock));
}

const numberAt = (cell: Textual, place: number) => part(cell, `^(?:\\d+[./-] ?){${place}}(\\d+)`);
const LOCAL = `\\d\\d?[./-] ?\\d\\d?[./-] ?(?:\\d{4}|\\d\\d)${TIME}`;
const YEAR_FIRST = `\\d{4}[./-]\\d\\d?[./-]\\d\\d?${TIME}`;
const OVER_12 = "(?:1[3-9]|[23]\\d)";

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const MONTH = `(?:${MONTHS.map(anyCase).join("|")})[a-zA-Z]*\\.?`;
const WEEKDAY = "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?";
const DAY_NUMBER = "\\d\\d?(?:st|nd|rd|th|\\.)?";
const NAMED = `${WEEKDAY}(?:${DAY_NUMBER}[ -]${MONTH}|${MONTH}[ -]${DAY_NUMBER}),?[ -](?:\\d{4}|\\d\\d)${TIME}`;

function ofMonthName(cell: Textual): Textual {
  const name = part(cell, `(${MONTH})`);
  const month = MONTHS.reduce<Textual>(
    (other, own, place) => when(matches(name, new RegExp(`^${anyCase(own)}`)), text(`${place + 1}`), other),
    text(""),
  );
  return isoOf(cell, part(cell, "^\\D*\\d+\\D+(\\d+)"), month, part(cell, "(\\d+)"));
}

/** A spreadsheet that opens ISO dates may turn only some of them into its own. */
const spelt = (form: string) => ({ kind: "time", formats: ANY, some: oneOf(form), all: oneOf(form, ISO) }) as const;
const DAY_NUMBERS = { kind: "time", formats: ANY, ...wholly(/^[2-5]\d{4}([.,]\d+)?$/) } as const;
/** 1 January 1970, as spreadsheets number days. */
const EPOCH_DAY = 25_569;

const YYYY = "(?:19|20)\\d\\d";
const MM = "(?:0[1-9]|1[0-2])";
const DD = "[0-3]\\d";
const HH = "[0-2]\\d";
const packed = (...forms: string[]) =>
  ({ kind: "time", formats: ANY, isPacked: true, ...wholly(oneOf(`(?:${forms.join("|")})(?:\\.0+)?`)) }) as const;

/** With a short year, 24.01.31 could start with that. But a log has more days than years, and is seldom from before 2020. */
function startWithDays(dates: readonly string[]): boolean {
  const [firsts, , lasts] = [0, 1, 2].map((place) =>
    [...new Set(dates.map((date) => Number.parseInt(date.split(/\D+/)[place], 10)))].filter(Number.isFinite),
  );
  const isRecent = Math.max(...firsts) < 20 && Math.min(...lasts) >= 20;
  const isDotted = dates.some((date) => /^\d\d?\./.test(date));
  // Without dots, the month could be first too.
  if (!isDotted)
    return Math.max(...firsts) > 12 && Math.max(...firsts) <= 31 && firsts.length >= Math.max(8, 4 * lasts.length);
  return isRecent || (firsts.length > lasts.length && Math.max(...lasts) >= 10);
}
const ofYearFirst = (cell: Textual) => isoOf(cell, numberAt(cell, 0), numberAt(cell, 1), numberAt(cell, 2));

export const DATE_FORMATS: readonly ColumnFormat[] = [
  { name: "packed date", ...packed(YYYY + MM + DD), meaning: "YYYYMMDD", rewrite: packedDate },
  {
    name: "packed time",
    ...packed(`${YYYY + MM + DD}\\d{6}`),
    meaning: "YYYYMMDDhhmmss",
    rewrite: (cell) =>
      concat(packedDate(cell), " ", digitsAt(cell, 8, 2), ":", digitsAt(cell, 10, 2), ":", digitsAt(cell, 12, 2)),
  },
  {
    name: "packed minute",
    ...packed(`${YYYY + MM + DD + HH}[0-5]\\d`),
    meaning: "YYYYMMDDhhmm",
    rewrite: (cell) => concat(packedDate(cell), " ", digitsAt(cell, 8, 2), ":", digitsAt(cell, 10, 2)),
  },
  {
    name: "packed hour",
    // As Unix seconds, these are in 2032 or later.
    ...packed(`(?:19[7-9]|20[0-4])\\d${MM + DD + HH}`),
    meaning: "YYYYMMDDhh",
    rewrite: (cell) => concat(packedDate(cell), " ", digitsAt(cell, 8, 2), ":00"),
  },
  {
    name: "packed month",
    ...packed(`${YYYY}[/-]?${MM}`),
    meaning: "a year and a month",
    rewrite: (cell) => concat(digitsAt(cell, 0, 4), "-", part(cell, "^.{4}\\D?(..)"), "-01"),
  },
  { name: "year", ...packed(YYYY), meaning: "years", rewrite: (cell) => concat(digitsAt(cell, 0, 4), "-01-01") },
  {
    name: "rounded time",
    kind: "time",
    formats: DELIMITED,
    some: /^\d([.,]\d{1,7})?E\+\d\d$/,
    meaning: "was rounded by a spreadsheet, which loses hours. Export the column with all its digits",
  },
  {
    name: "month first",
    ...spelt(LOCAL),
    settled: { by: "dates", as: "mdy", proof: new RegExp(`^\\d\\d?[./-] ?${OVER_12}[./-]`) },
    meaning: "month, day and year",
    rewrite: (cell) => isoOf(cell, numberAt(cell, 2), numberAt(cell, 0), numberAt(cell, 1)),
  },
  {
    name: "day first",
    ...spelt(LOCAL),
    // Nobody who writes dots puts the month first.
    settled: {
      by: "dates",
      as: "dmy",
      proof: new RegExp(`^(?:\\d\\d?\\. ?\\d\\d?\\. ?|${OVER_12}[/-]\\d\\d?[/-])(?:\\d{4}|3[2-9]|[4-9]\\d)`),
      jointProof: startWithDays,
    },
    meaning: "day, month and year",
    rewrite: (cell) => isoOf(cell, numberAt(cell, 2), numberAt(cell, 1), numberAt(cell, 0)),
  },
  {
    name: "short year first",
    ...spelt(LOCAL),
    settled: { by: "dates", as: "ymd" },
    meaning: "year, month and day",
    rewrite: ofYearFirst,
  },
  {
    name: "unclear order",
    ...spelt(LOCAL),
    get meaning() {
      return `may have the day or the month first, or a short year. Say which with ${option("dates", "dmy")} or ${option("dates", "mdy")}, or ${option("dates", "ymd")}`;
    },
  },
  {
    name: "year first",
    kind: "time",
    formats: ANY,
    // Whatever such a date has that ISO lacks.
    some: /^\d{4}(?:[./]|-\d-|-\d\d-\d(?:\D|$)|-.*(?:[Mm]\.?|GMT)$)/,
    all: oneOf(YEAR_FIRST, ISO),
    meaning: "year, month and day",
    rewrite: ofYearFirst,
  },
  { name: "month name", ...spelt(NAMED), meaning: "dates with the month's name", rewrite: ofMonthName },
  {
    name: "day number",
    ...DAY_NUMBERS,
    settled: { by: "dates", as: "serial" },
    meaning: "a spreadsheet's day numbers",
    // To the second, which is all that the fraction's digits are good for.
    rewrite: (cell) =>
      spell(asInteger(add(multiply(subtract(parseNumber(replace(cell, ",", ".")), EPOCH_DAY), DAY / 1000), 0.5))),
  },
  {
    name: "unclear number",
    ...DAY_NUMBERS,
    settled: { by: "dates", as: undefined },
    get meaning() {
      return `may be a spreadsheet's day number, or a second of 1 January 1970. Say which with ${option("dates", "serial")} or ${option("dates", "unix")}`;
    },
  },
  {
    name: "unclear digits",
    ...packed(
      `\\d\\d${MM + DD}(?:${HH})?`,
      `[0-3]?\\d${MM}\\d\\d`,
      `[01]?\\d${DD}\\d\\d`,
      `[0-3]?\\d${DD + YYYY}`,
      `${YYYY}(?:[0-5]|${DD})\\d`,
    ),
    // Fewer digits are too often a count of seconds.
    some: /^\d{6}/,
    get meaning() {
      return `looks like a date in digits alone, and as Unix seconds it is in the early 1970s. Write the dates as 2024-03-31 or, if they are seconds, say ${option("dates", "unix")}`;
    },
  },
  {
    name: "seconds",
    kind: "time",
    formats: ANY,
    ...wholly(/^-?\d{1,8}(\.\d+)?$/),
    isBinding: true,
    meaning: "seconds from the start of 1970",
    rewrite: unchanged,
  },
];

export const SPELT_DATE = oneOf(LOCAL, YEAR_FIRST, NAMED);
