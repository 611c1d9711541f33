// Whether delimited text is already what `plainText` would make of it. Whole chunks are searched, with no work for each
// line. Any doubt is a no, which costs only the copy.

import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import type { Run } from "../base/run.ts";
import { HEAD_BYTES, type LocatedFile } from "./located.ts";
import { blankOf, type Delimited, isTotal, mendingTest, seldomQuotes } from "./rows.ts";
import { encodingOf } from "./text.ts";

export interface Tidy {
  /** Whether no cell has padding, or an apostrophe that shields a formula. */
  readonly hasBareCells: boolean;
}

/** Two of these are below the limit on a line's length. */
const CHUNK_BYTES = 1 << 20;
const LINE_FEED = 10;
/** The text is searched as Latin-1, in which a character is a byte. */
const BYTE_ORDER_MARK = "\xef\xbb\xbf";
const NO_BREAK_SPACE = "\xc2\xa0";

/** Undefined if the file needs tidying. */
export async function checkTidy(file: LocatedFile, layout: Delimited, run: Run): Promise<Tidy | undefined> {
  const { delimiter, header, headLines, names, isPadded } = layout;
  const isUtf8Named = new TextDecoder(encodingOf(file, run)).encoding === "utf-8";
  if (!isUtf8Named || headLines !== Number(header) || names.length < 2 || /[^\t -~]/.test(delimiter)) return undefined;

  const [firstLine] = Buffer.from(file.head).toString("latin1").split("\n", 1);
  const lineEnd = firstLine.endsWith("\r") ? "\r\n" : "\n";
  const heading = firstLine.replace(new RegExp(`^${BYTE_ORDER_MARK}|\r$`, "g"), "");
  const isFirstLineTidy = header
    ? heading.split(delimiter).every((name) => /^("[^"]*"|[^"]*)$/.test(name))
    : !firstLine.startsWith(BYTE_ORDER_MARK);
  if (!isFirstLineTidy) return undefined;

  const blankLine = new RegExp(`\\n${blankOf(layout)}*\\r?\\n`);
  const hasOtherLineEnd = (text: string) => (lineEnd === "\n" ? text.includes("\r") : /\r(?!\n)|[^\r]\n/.test(text));
  // The engine would keep the carriage return of a line break inside a cell.
  const mayHaveQuotes = lineEnd === "\n" && !isPadded && !seldomQuotes(layout);
  const isMended = mendingTest(layout, NO_BREAK_SPACE);
  let hasBareCells = true;
  let last = "";
  for await (const bytes of wholeLines(file, lineEnd)) {
    run.signal.throwIfAborted();
    if (!bytes || !isUtf8(bytes)) return undefined;
    const text = `\n${bytes.toString("latin1")}`;
    const repeatsHeader = header && text.includes(heading + lineEnd, last ? 0 : firstLine.length + 1);
    if (repeatsHeader || blankLine.test(text) || hasOtherLineEnd(text)) return undefined;
    if (!mayHaveQuotes && text.includes('"')) return undefined;
    hasBareCells &&= !isMended(text);
    last = text.slice(text.lastIndexOf("\n", text.length - 2) + 1);
  }
  return isTotal(Buffer.from(last, "latin1").toString(), delimiter) ? undefined : { hasBareCells };
}

/** The file's bytes in pieces of whole lines. Gives undefined at a line that is longer than a chunk. */
export async function* wholeLines({ path, head }: LocatedFile, lineEnd: string): AsyncGenerator<Buffer | undefined> {
  const chunks = head.length < HEAD_BYTES ? [head] : createReadStream(path, { highWaterMark: CHUNK_BYTES });
  let rest = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const bytes = Buffer.concat([rest, chunk]);
    const end = bytes.lastIndexOf(LINE_FEED) + 1;
    rest = bytes.subarray(end);
    if (rest.length > CHUNK_BYTES) return yield undefined;
    if (end > 0) yield bytes.subarray(0, end);
  }
  if (rest.length > 0) yield Buffer.concat([rest, Buffer.from(lineEnd)]);
}
