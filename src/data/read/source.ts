// Whatever the user gave becomes files that the engine can read.

import { randomUUID } from "node:crypto";
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { glob, isDynamicPattern } from "tinyglobby";
import { isSystemError, messageOf, RecsmithError, UsageError } from "../../base/errors.ts";
import type { Engine, Located } from "../../engine/engine.ts";

/** A path or a glob, several of them, or the rows themselves. */
export type Source = string | readonly string[] | Iterable<object> | AsyncIterable<object>;

export const HEAD_BYTES = 1 << 18;

export async function locateFiles(source: Source, { scratch, cluster }: Engine): Promise<Located[]> {
  const patterns = typeof source === "string" ? [source] : source;
  if (!isPaths(patterns)) {
    const path = join(scratch, randomUUID());
    await pipeline(jsonLines(patterns), createWriteStream(path));
    return [{ label: "the input", path, head: await readHead(path) }];
  }
  const files: Located[] = [];
  if (cluster) {
    for (const pattern of new Set(patterns)) files.push(await cluster.locate(pattern));
    return files;
  }
  for (const path of new Set((await Promise.all(patterns.map(expand))).flat())) files.push(await unpack(path, scratch));
  return files;
}

function isPaths(source: unknown): source is readonly string[] {
  return Array.isArray(source) && source.length > 0 && source.every((entry) => typeof entry === "string");
}

async function expand(pattern: string): Promise<string[]> {
  if (existsSync(pattern)) {
    if ((await stat(pattern)).isFile()) return [pattern];
    throw new RecsmithError(`${pattern} is not a file. Give files, or a glob such as "${join(pattern, "*.csv")}".`);
  }
  if (!isDynamicPattern(pattern)) throw new RecsmithError(`${pattern} does not exist.`);
  const matched = await glob(pattern, { expandDirectories: false });
  if (matched.length === 0) throw new RecsmithError(`No file matches ${pattern}.`);
  return matched.sort();
}

/** DuckDB can read gzip, but takes a download that was cut short for a complete file. zlib checks the trailer. */
async function unpack(label: string, scratch: string): Promise<Located> {
  const head = await readHead(label);
  if (head[0] !== 0x1f || head[1] !== 0x8b) return { label, path: label, head };
  const path = join(scratch, randomUUID());
  await pipeline(createReadStream(label), createGunzip({ chunkSize: 1 << 20 }), createWriteStream(path)).catch(
    (error) => {
      throw isSystemError(error) ? error : new RecsmithError(`${label} is a damaged gzip file: ${messageOf(error)}.`);
    },
  );
  return { label, path, head: await readHead(path) };
}

function readHead(path: string): Promise<Uint8Array> {
  return buffer(createReadStream(path, { end: HEAD_BYTES - 1 }));
}

async function* jsonLines(rows: Iterable<object> | AsyncIterable<object>): AsyncGenerator<string> {
  if (typeof rows !== "object" || rows === null || !(Symbol.iterator in rows || Symbol.asyncIterator in rows)) {
    throw new UsageError("Expected a path, a list of paths, or an iterable of objects.");
  }
  let pending = "";
  for await (const row of rows) {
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
