// A file of text, as people save it, becomes a plain one for the engine: UTF-8, one kind of line end, and only the rows.

import { createReadStream } from "node:fs";
import { RecsmithError } from "../base/errors.ts";
import { option } from "../base/option-names.ts";
import type { Run } from "../base/run.ts";
import { writeScratch } from "../base/scratch.ts";
import type { FileLayout } from "../engine/engine.ts";
import { LIMITS, pastLimit } from "./limits.ts";
import type { LocatedFile } from "./located.ts";
import { rowsOnly } from "./rows.ts";

type Texts = AsyncIterable<string>;

export const withPlainEnds = (text: string): string => (text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text);
export const encodingOf = ({ isOwn }: LocatedFile, { encoding = "utf-8" }: Run): string => (isOwn ? "utf-8" : encoding);

async function* decoded(path: string, encoding: string, fatal: boolean): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal });
  let held = "";
  for await (const bytes of createReadStream(path, { highWaterMark: 1 << 20 })) {
    const text = held + decoder.decode(bytes, { stream: true });
    held = text.endsWith("\r") ? "\r" : "";
    yield withPlainEnds(held ? text.slice(0, -1) : text);
  }
  yield withPlainEnds(held + decoder.decode());
}

/** The file's text, which must all be in its encoding. */
async function* textOf(file: LocatedFile, run: Run): AsyncGenerator<string> {
  const encoding = encodingOf(file, run);
  try {
    yield* decoded(file.path, encoding, true);
  } catch (error) {
    if ((error as { code?: string }).code !== "ERR_ENCODING_INVALID_ENCODED_DATA") throw error;
    throw notText(file.label, await faultyLine(file.path, encoding), encoding);
  }
}

/** Its lines, some at a time. */
export async function* linesOf(file: LocatedFile, run: Run): AsyncGenerator<string[]> {
  for await (const text of wholeLines(textOf(file, run), file.label)) yield text.slice(0, -1).split("\n");
}

/** The first line with bytes that are no text. */
async function faultyLine(path: string, encoding: string): Promise<number> {
  let line = 1;
  for await (const text of decoded(path, encoding, false)) {
    const at = text.indexOf("\ufffd");
    line += text.slice(0, at < 0 ? undefined : at).split("\n").length - 1;
    if (at >= 0) break;
  }
  return line;
}

export const notText = (label: string, line: number, encoding: string): RecsmithError =>
  new RecsmithError(
    `${label}, line ${line}, is not ${encoding.toUpperCase()} text. Name its encoding with ${option("encoding")}, such as windows-1252, utf-16le or shift_jis.`,
  );

/** The same text in pieces of whole lines. */
async function* wholeLines(texts: Texts, label: string): AsyncGenerator<string> {
  let rest = "";
  for await (const text of texts) {
    const first = text.indexOf("\n");
    const last = text.lastIndexOf("\n");
    if (rest.length + (first < 0 ? text.length : first) > LIMITS.lineLength)
      throw pastLimit(`${label} has a line of`, LIMITS.lineLength, "characters", "Write one row on each line.");
    if (last >= 0) yield rest + text.slice(0, last + 1);
    rest = last < 0 ? rest + text : text.slice(last + 1);
  }
  if (rest) yield `${rest}\n`;
}

async function* shallow(texts: Texts, label: string): AsyncGenerator<string> {
  let depth = 0;
  let isInText = false;
  let isEscaped = false;
  for await (const text of texts) {
    for (let at = 0; at < text.length; at++) {
      const mark = text[at];
      if (isEscaped) isEscaped = false;
      else if (mark === '"') isInText = !isInText;
      else if (isInText) isEscaped = mark === "\\";
      else if (mark === "}" || mark === "]") depth--;
      else if ((mark === "{" || mark === "[") && ++depth > LIMITS.depth)
        throw pastLimit(`${label} is nested`, LIMITS.depth, "levels deep", "Flatten its rows.");
    }
    yield text;
  }
}

/** Gives the plain file's path and its layout, and whether it is delimited text with no cell to mend. */
export async function plainText(
  file: LocatedFile,
  layout: FileLayout,
  scratch: string,
  run: Run,
): Promise<{ path: string; layout: FileLayout; hasBareCells?: boolean }> {
  const { label } = file;
  const found = { isQuoted: layout.format === "delimited" && layout.delimiter !== "::", hasBareCells: true };
  const texts = textOf(file, run);
  const plain =
    layout.format === "delimited"
      ? rowsOnly(wholeLines(texts, label), layout, label, found, run)
      : shallow(layout.format === "json" && layout.isArray ? texts : wholeLines(texts, label), label);
  const path = await writeScratch(scratch, plain, run.signal);
  if (layout.format !== "delimited") return { path, layout };
  const { isQuoted, hasBareCells } = found;
  return { path, layout: { ...layout, header: false, isQuoted }, hasBareCells };
}
