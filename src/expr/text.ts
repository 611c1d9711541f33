import { type Condition, type Expr, literal, node, type Textual } from "./tree.ts";

/** Null if any part is null. */
export function concat(...parts: (Textual | string)[]): Textual {
  return parts
    .map((part): Textual => (typeof part === "string" ? literal(part, "text") : part))
    .reduce((joined, part) => node("concat", "text", [joined, part]));
}

/** Without the spaces, tabs and no-break spaces at either end. */
export const trim = (text: Textual): Expr<"text"> => node("trim", "text", [text]);

export const matches = (text: Textual, pattern: RegExp): Condition =>
  node("matches", "boolean", [text], pattern.source);

/** The pattern's first group, or "" where it is not found. */
export const extract = (text: Textual, pattern: RegExp): Expr<"text"> =>
  node("extract", "text", [text], pattern.source);

/** A value as text. Engines agree on whole numbers and booleans, but not on very large or very small fractions. */
export const spell = (value: Expr): Expr<"text"> => node("spell", "text", [value]);

/** Null unless the whole text is a decimal number. */
export const parseNumber = (text: Textual): Expr<"number"> => node("parseNumber", "number", [text]);

/** Null unless the whole text is an ISO date, with or without a time of day. It is read as UTC. */
export const parseMoment = (text: Textual): Expr<"time"> => node("parseMoment", "time", [text]);

/** A JSON array's elements as text. Null for anything else. */
export const parseList = (text: Textual): Expr<"id[]"> => node("parseList", "id[]", [text]);

export const replace = (text: Textual, from: string, to: string): Expr<"text"> =>
  node("replace", "text", [text], [from, to]);

/** A whole number below 2⁵², from the text's MD5. */
export const hashText = (text: Textual): Expr<"integer"> => node("hash", "integer", [text]);

/** `$1` in the replacement is the pattern's first group. */
export const replaceAll = (text: Textual, pattern: string, replacement: string): Expr<"text"> =>
  node("replaceAll", "text", [text], [pattern, replacement]);

/** 0 for empty text. */
export const lastCodePoint = (text: Textual): Expr<"integer"> => node("lastCodePoint", "integer", [text]);
