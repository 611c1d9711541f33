// What tokenizing needs. Patterns keep to what RE2, Java and JavaScript read alike.

import type { Primitive } from "./primitive.ts";

const charactersIn = (from: number, to: number): string[] =>
  Array.from({ length: to - from + 1 }, (_, step) => String.fromCodePoint(from + step));

/**
 * Latin and Greek letters without their accents, and full-width forms as ASCII. Engines' own functions for this also
 * take the vowels out of Hindi. They disagree too on the lower case of a final Σ, so ς is σ here.
 */
const PLAIN = new Map([
  ...[charactersIn(0xe0, 0x21f), charactersIn(0x390, 0x3ce), charactersIn(0x1e00, 0x1ef9), charactersIn(0xff10, 0xff5a)]
    .flat()
    .map((letter) => [letter, letter.normalize("NFKD").replace(/\p{M}/gu, "")] as const)
    .filter(([letter, plain]) => letter === letter.toLowerCase() && plain !== letter && plain.length === 1),
  ["ς", "σ"],
  // The dot that JavaScript leaves of İ. With nothing in its place, it must come last.
  ["\u0307", ""],
]);
const BEYOND_ASCII = "[^\\x00-\\x7f]";

export const words: Record<string, Primitive> = {
  fold: {
    sql([text], _, dialect) {
      const [from, to] = [PLAIN.keys(), PLAIN.values()].map((letters) => dialect.text([...letters].join("")));
      const folded = `translate(lower(${dialect.composed(text)}), ${from}, ${to})`;
      return `CASE WHEN ${dialect.matches(text, dialect.pattern(BEYOND_ASCII))} THEN ${folded} ELSE lower(${text}) END`;
    },
    js() {
      const pattern = new RegExp(BEYOND_ASCII, "gu");
      return (text: string) =>
        text
          .normalize("NFC")
          .toLowerCase()
          .replace(pattern, (letter) => PLAIN.get(letter) ?? letter);
    },
  },
  replaceAll: {
    sql: ([text], { param }, dialect) => dialect.replaceAll(text, ...(param as [string, string])),
    js({ param }) {
      const [source, replacement] = param as string[];
      const pattern = new RegExp(source, "gu");
      return (text: string) => text.replace(pattern, replacement);
    },
  },
  extractAll: {
    sql: ([text], { param }, dialect) => `regexp_extract_all(${text}, ${dialect.pattern(param as string)}, 0)`,
    js({ param }) {
      const pattern = new RegExp(param as string, "gu");
      return (text: string) => text.match(pattern) ?? [];
    },
  },
};
