// Delimited text without the lines that are no rows of its table.

import type { Run } from "../base/run.ts";
import { counted } from "../base/words.ts";
import type { FileLayout } from "../engine/engine.ts";

export type Delimited = FileLayout & { format: "delimited" };

export function isTotal(line: string, delimiter: string): boolean {
  const cells = line.split(delimiter).map((cell) => cell.replaceAll('"', "").trim());
  const [name = "", ...sums] = cells.filter(Boolean);
  return /^(grand )?totals?:?$/i.test(name) && cells.length > 1 && sums.every((cell) => !/\p{L}/u.test(cell));
}

/** The delimiter, as a pattern. */
const markOf = ({ delimiter }: Delimited): string => delimiter.replace("|", "\\|");

/** A pattern for a piece of a row that has nothing in it. */
export const blankOf = (layout: Delimited): string => `(?:[ \\t]|${markOf(layout)}|""(?!"))`;

/** Programs that separate by tabs or bars seldom quote, and a title may then start with a quote. */
export const seldomQuotes = ({ delimiter }: Delimited): boolean => /^[\t|]$/.test(delimiter);

/** Tells whether `delimitedCell` might change a cell of some whole lines. */
export function mendingTest(layout: Delimited, noBreakSpace = "\xa0"): (lines: string) => boolean {
  const paddings = [" ", "\t", noBreakSpace].map((sign) => {
    // The delimiter itself can only pad a cell that is in quotes.
    const edge = sign === layout.delimiter ? '"' : `(?:^|${markOf(layout)}|["\\r\\n])`;
    return { sign, pattern: new RegExp(`${sign}(?:${edge}|(?<=${edge}${sign}))`) };
  });
  const signs = [...paddings, { sign: "'", pattern: /'[\s"]*(?:[=+@-]|$)/ }];
  // Looking for one character is many times as fast as for a pattern.
  return (lines) => signs.some(({ sign, pattern }) => lines.includes(sign) && pattern.test(lines));
}

/** Follows quoted cells from line to line. */
class Quotes {
  isOpen = false;
  #isStray = false;
  /** Whether every line of the open cell would be a whole row by itself. */
  #spansRows = false;
  readonly #layout: Delimited;
  readonly #closed: RegExp;
  readonly #opening: RegExp;
  readonly #trailed: RegExp;

  constructor(layout: Delimited, mark: string) {
    this.#layout = layout;
    this.#closed = new RegExp(`(^|${mark}) *"[^"]*(?:""[^"]*)*"(?!")`, "g");
    this.#opening = new RegExp(`(^|${mark}) *"`);
    this.#trailed = new RegExp(`\\n *[^ ${layout.delimiter}]`);
  }

  follow(line: string): void {
    const wasOpen = this.isOpen;
    const { delimiter, names } = this.#layout;
    const rest = (wasOpen ? `"${line}` : line).replace(this.#closed, "$1\n");
    this.isOpen = this.#opening.test(rest);
    this.#spansRows = (wasOpen ? this.#spansRows : this.isOpen) && line.split(delimiter).length === names.length;
    this.#isStray ||= this.#trailed.test(rest) || (this.#spansRows && !this.isOpen);
  }

  get areText(): boolean {
    return seldomQuotes(this.#layout) && (this.#isStray || (this.#spansRows && this.isOpen));
  }
}

/** `texts` are of whole lines. Blank lines stay for those that go, so that the engine counts lines as the file does. */
export async function* rowsOnly(
  texts: AsyncIterable<string>,
  layout: Delimited,
  label: string,
  found: { isQuoted: boolean; hasBareCells: boolean },
  run: Run,
): AsyncGenerator<string> {
  const { delimiter, names, headLines } = layout;
  const mark = markOf(layout);
  const quotes = new Quotes(layout, mark);
  const blank = new RegExp(`^${blankOf(layout)}+$`);
  const paddedQuote = new RegExp(`(^|${mark}) +(?=")`, "g");
  let passed = 0;
  let empty = 0;
  let repeated = 0;
  let header = "";
  function plain(line: string): string {
    if (!quotes.isOpen && line) {
      const isEmpty = names.length > 1 && blank.test(line);
      const isHeader = line.length <= header.length + 1 && line.replace(/^\ufeff/, "") === header;
      if (isEmpty) empty++;
      if (isHeader) repeated++;
      if (isEmpty || isHeader) return "";
    }
    if (!found.isQuoted || !(quotes.isOpen || line.includes('"'))) return line;
    quotes.follow(line);
    return layout.isPadded && delimiter !== " " ? line.replace(paddedQuote, "$1") : line;
  }

  // The last line that has anything is held back, with the blank ones after it.
  let held: string[] = [];
  const isMended = mendingTest(layout);
  for await (const text of texts) {
    found.hasBareCells &&= !isMended(text);
    for (const line of text.slice(0, -1).split("\n")) {
      if (passed++ >= headLines) held.push(plain(line));
      else if (layout.header && names.length > 1) header = line;
    }
    const last = held.findLastIndex(Boolean);
    if (last > 0) yield `${held.slice(0, last).join("\n")}\n`;
    held = held.slice(Math.max(last, 0));
  }
  if (quotes.areText) found.isQuoted = false;
  if (empty > 0) run.onNote(`Skipped ${counted(empty, "empty row")} of ${label}.`);
  if (repeated > 0) run.onNote(`Skipped ${counted(repeated, "repeated header")} of ${label}.`);
  if (isTotal(held[0] ?? "", delimiter)) run.onNote(`Skipped the last row of ${label}, which holds totals.`);
  else yield `${held[0] ?? ""}\n`;
}
