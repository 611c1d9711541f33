// Whatever the user gave becomes files that the engine can read.

import { createReadStream, existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import querystring from "node:querystring";
import { pipeline } from "node:stream";
import { isSystemError, messageOf, RecsmithError, UsageError } from "../base/errors.ts";
import type { Run } from "../base/run.ts";
import { writeScratch } from "../base/scratch.ts";
import type { Engine, Located } from "../engine/engine.ts";
import { LIMITS, pastLimit } from "./limits.ts";

/** A path or a glob, several of them, or the rows themselves. `view=FILE` says that all of a file's rows are of that type. */
export type Source = string | readonly string[] | Iterable<object> | AsyncIterable<object>;

export interface LocatedFile extends Located {
  /** The type of all its events. */
  readonly eventType?: string;
  /** Whether it was written here, and so is UTF-8 whatever the user's files are. */
  readonly isOwn?: boolean;
  /** The places of a workbook's columns that have numbers as text. */
  readonly typedAsText?: ReadonlySet<number>;
  /** What its folders say of all its rows, as in event_type=view/part-0.parquet. */
  readonly partitions?: readonly (readonly [name: string, text: string | null])[];
}

export const HEAD_BYTES = 1 << 18;

export async function locateFiles(source: Source, { scratch, locate }: Engine, run: Run): Promise<LocatedFile[]> {
  const patterns = typeof source === "string" ? [source] : source;
  if (!isPaths(patterns)) return [await written("the input", jsonLines(patterns, run), scratch, run)];
  const files = new Map<string, LocatedFile>();
  for (const given of patterns) {
    const { eventType, pattern } = await typed(given);
    for (const path of locate ? [pattern] : await expand(pattern)) {
      const key = JSON.stringify([eventType, path]);
      if (!files.has(key))
        files.set(key, {
          ...(await (locate?.(path) ?? unpack(path, scratch, run))),
          eventType,
          partitions: locate ? [] : partitionsOf(path),
        });
    }
  }
  return [...files.values()];
}

/** Hive's layout, which Spark, Athena and DuckDB write. */
function partitionsOf(path: string): LocatedFile["partitions"] {
  const folders = [...path.matchAll(/(?<=^|[\\/])([^\\/=]+)=([^\\/]*)(?=[\\/])/g)];
  const cellOf = (text: string) =>
    /^(|__HIVE_DEFAULT_PARTITION__|NULL)$/.test(text) ? null : querystring.unescape(text);
  return [...new Map(folders.map(([, name, text]) => [querystring.unescape(name), cellOf(text)]))];
}

function isPaths(source: unknown): source is readonly string[] {
  return Array.isArray(source) && source.length > 0 && source.every((entry) => typeof entry === "string");
}

export const TYPE_PREFIX = /^([\p{L}\p{N}_ -]+)=(?=.)/u;

/** A path such as date=2024/a.csv is no type, if there is such a file. */
async function typed(given: string): Promise<{ eventType?: string; pattern: string }> {
  const { glob } = await import("tinyglobby");
  const [prefix, eventType] = TYPE_PREFIX.exec(given) ?? [];
  if (!prefix || existsSync(given) || (await glob(given)).length > 0) return { pattern: given };
  return { eventType, pattern: given.slice(prefix.length) };
}

/** A workbook's sheet is named after a #. */
const SHEET = /(?<=\.xls[xm])#(.+)$/i;

async function expand(pattern: string): Promise<string[]> {
  const path = pattern.replace(SHEET, "");
  if (existsSync(path)) {
    if ((await stat(path)).isFile()) return [pattern];
    throw new RecsmithError(`${pattern} is not a file. Give files, or a glob such as "${join(pattern, "*.csv")}".`);
  }
  const { glob, isDynamicPattern } = await import("tinyglobby");
  if (!isDynamicPattern(pattern)) throw new RecsmithError(`${pattern} does not exist.`);
  const matched = await glob(pattern, { expandDirectories: false });
  if (matched.length === 0) throw new RecsmithError(`No file matches ${pattern}.`);
  return matched.sort();
}

/** DuckDB can read gzip, but takes a download that was cut short for a complete file. zlib checks the trailer. */
async function unpack(label: string, scratch: string, run: Run): Promise<LocatedFile> {
  const path = label.replace(SHEET, "");
  const head = await readHead(path);
  const startsWith = (...bytes: number[]) => bytes.every((byte, place) => head[place] === byte);
  if (startsWith(0x50, 0x4b, 3, 4)) {
    const { readWorksheet } = await import("./workbook.ts");
    const { lines, typedAsText } = await readWorksheet(path, SHEET.exec(label)?.[1], run);
    return { ...(await written(label, lines, scratch, run)), typedAsText };
  }
  if (startsWith(0xd0, 0xcf, 0x11, 0xe0))
    throw new RecsmithError(`${label} is an old or a locked workbook. Save it as .xlsx with no password, or as CSV.`);
  if (!startsWith(0x1f, 0x8b)) return { label, path, head };

  const most = Math.max(LIMITS.unpackedBytes, LIMITS.inflation * (await stat(path)).size);
  async function* limited(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    let bytes = 0;
    for await (const chunk of chunks) {
      bytes += chunk.length;
      if (bytes > most) throw pastLimit(`${label} unpacks to`, most, "bytes", "If it is sound, unpack it yourself.");
      yield chunk;
    }
  }
  const { createGunzip } = await import("node:zlib");
  // A fault in either stream reaches the reader of the last.
  const unpacked = pipeline(createReadStream(path), createGunzip({ chunkSize: 1 << 20 }), () => {});
  const plain = await writeScratch(scratch, limited(unpacked), run.signal).catch((error) => {
    const isKnown = isSystemError(error) || error instanceof RecsmithError || run.signal.aborted;
    throw isKnown ? error : new RecsmithError(`${label} is a damaged gzip file: ${messageOf(error)}.`);
  });
  return { label, path: plain, head: await readHead(plain) };
}

async function written(
  label: string,
  texts: Iterable<string> | AsyncIterable<string>,
  scratch: string,
  run: Run,
): Promise<LocatedFile> {
  const path = await writeScratch(scratch, texts, run.signal);
  return { label, path, head: await readHead(path), isOwn: true };
}

/** Not through a Blob, as `stream/consumers` would: once any buffer has been detached, V8 checks every read of a typed array. */
async function readHead(path: string): Promise<Uint8Array> {
  return Buffer.concat(await createReadStream(path, { end: HEAD_BYTES - 1 }).toArray());
}

async function* jsonLines(rows: Iterable<object> | AsyncIterable<object>, run: Run): AsyncGenerator<string> {
  if (typeof rows !== "object" || rows === null || !(Symbol.iterator in rows || Symbol.asyncIterator in rows)) {
    throw new UsageError("Expected a path, a list of paths, or an iterable of objects.");
  }
  let pending = "";
  for await (const row of rows) {
    run.signal.throwIfAborted();
    if (typeof row !== "object" || row === null || Array.isArray(row)) {
      throw new UsageError(`Each row must be an object, not ${JSON.stringify(row, keepDigits)}.`);
    }
    pending += `${JSON.stringify(row, keepDigits)}\n`;
    if (pending.length < HEAD_BYTES) continue;
    yield pending;
    pending = "";
  }
  yield pending;
}

/** A number past 2⁵³ is written with an exponent: it still reads as a number, and is refused as an id. */
export function keepDigits(_key: string, value: unknown): unknown {
  if (ArrayBuffer.isView(value)) return Array.from(value as Float64Array);
  if (typeof value === "bigint") return String(value);
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? (value as number).toExponential() : value;
}
