// Text as words, in any script. It is an expression, so a table and a single row are cut alike.

import { toProgram } from "./program.ts";
import { column, type Expr, expectKind, isTextual, node, type Textual } from "./tree.ts";

/** Thai, Lao, Burmese, Khmer, kana and Chinese characters: the scripts that are written without spaces. */
const UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\u{20000}-\u{3134f}]";
const EDGE = "\u0001";

/** A style, a script or a comment; a tag, or one that an export cut short; an entity. "a<b and c" is none of them. */
const MARKUP = [
  "<(?:style|script)[\\s\\S]*?</(?:style|script)>|<!--[\\s\\S]*?-->",
  "</?[a-z][a-z0-9]*(?:[ \t\r\n][^<>]*)?/?>|<[a-z]+ +[a-z-]+=[^<>]*$",
  "&#?[a-z0-9]+;",
].join("|");

/** The last three turn a run ABC of an unspaced script into A AB B BC C: its characters and their pairs. */
const REWRITES = [
  [MARKUP, " "],
  [`(${UNSPACED}+)`, ` ${EDGE}$1${EDGE} `],
  [`(${UNSPACED})`, "$1 $1 $1"],
  [`${EDGE}${UNSPACED}|${UNSPACED}${EDGE}`, ""],
];
const WORD = "[\\p{L}\\p{N}][\\p{L}\\p{M}\\p{N}]*";

/** The runs of letters and digits, in lower case and without accents or HTML. Empty text has none. */
export function tokenize(text: Textual): Expr<"id[]"> {
  const folded: Textual = node("fold", "text", [expectKind(text, isTextual, "text")]);
  const spaced = REWRITES.reduce((sofar, rewrite) => node("replaceAll", "text", [sofar], rewrite), folded);
  return node("extractAll", "id[]", [spaced], WORD);
}

const program = toProgram({ words: tokenize(column("text", "text")) });

export const wordsIn = (text: string): string[] => program({ text }).words as string[];

export const withoutMarkup = (text: string): string => text.replace(new RegExp(MARKUP, "gi"), " ").trim();
