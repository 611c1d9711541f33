// A pipe, a compressed file, a workbook or an Arrow file becomes a file that the engine can read.

import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { pipeline } from "node:stream";
import { isSystemError, messageOf, RecsmithError, UsageError } from "../base/errors.ts";
import type { Run } from "../base/run.ts";
import { writeScratch } from "../base/scratch.ts";
import { LIMITS, pastLimit } from "./limits.ts";
import { type LocatedFile, readHead, written } from "./located.ts";
import { SHEET, STANDARD_INPUT } from "./paths.ts";

/** A file's first bytes are matched as Latin-1, in which a character is a byte. */
const SIGNATURE_BYTES = 512;
const ARROW = /^ARROW1|^\xff{4}..\0\0/s;
const ZIP = "PK\x03\x04";
const EXPORT = "Export it as Parquet, CSV or JSON Lines.";
const UNPACK = "Unpack it, or pack it with gzip or zstd.";

const NOT_READ: readonly (readonly [signature: RegExp | string, kind: string, advice: string])[] = [
  ["\xd0\xcf\x11\xe0", "an old or a locked workbook", "Save it as .xlsx with no password, or as CSV."],
  ["SQLite format 3\0", "an SQLite database", "Pipe a table in: sqlite3 -csv -header FILE QUERY, with - as the path."],
  [/^.{8}DUCK.\0/s, "a DuckDB database", EXPORT],
  [/^PGDMP|^--\r?\n-- PostgreSQL database dump/, "a PostgreSQL dump", "Restore it, and give the database's URL."],
  [/^-- (MySQL|MariaDB|phpMyAdmin SQL) dump/i, "an SQL dump", EXPORT],
  [/^ORC[^ -~]/, "an ORC file", EXPORT],
  ["Obj\x01", "an Avro file", EXPORT],
  ["FEA1\0", "a Feather file of version 1", EXPORT],
  ["\x89HDF", "an HDF5 file", EXPORT],
  ["\x93NUMPY", "a NumPy array", EXPORT],
  [/^\x80[^ -~]\x95/, "a Python pickle", EXPORT],
  ["%PDF-", "a PDF", "Ask for its table as CSV or a workbook."],
  [/^BZh[1-9]1AY/, "a bzip2 file", UNPACK],
  ["\xfd7zXZ", "an xz file", UNPACK],
  ["\x04\x22\x4d\x18", "an LZ4 file", UNPACK],
  ["7z\xbc\xaf", "a 7-Zip archive", UNPACK],
  ["Rar!\x1a", "a RAR archive", UNPACK],
  [/^.{256}\0ustar/s, "a tar archive", "Unpack it, and give the folder."],
];

type Unpacker = (path: string) => AsyncIterable<Uint8Array>;

/** DuckDB can read gzip, but takes a download that was cut short for a complete file. zlib checks the trailer. */
async function* gunzipped(path: string): AsyncGenerator<Uint8Array> {
  const { createGunzip } = await import("node:zlib");
  // A fault in either stream reaches the reader of the last.
  yield* pipeline(createReadStream(path), createGunzip({ chunkSize: 1 << 20 }), () => {});
}

/** All that one piece unpacks to is held at once, and that may be 32,000 times its size. */
const ZSTD_PIECE_BYTES = 1 << 14;

async function* unzstd(path: string): AsyncGenerator<Uint8Array> {
  const { Decompress } = await import("fzstd");
  const blocks: Uint8Array[] = [];
  const decoder = new Decompress((block) => blocks.push(block));
  for await (const piece of createReadStream(path, { highWaterMark: ZSTD_PIECE_BYTES })) {
    decoder.push(piece);
    yield* blocks.splice(0);
  }
  decoder.push(new Uint8Array(), true);
  yield* blocks;
}

const COMPRESSIONS: readonly (readonly [signature: RegExp | string, name: string, unpacker: Unpacker])[] = [
  ["\x1f\x8b", "gzip", gunzipped],
  ["\x28\xb5\x2f\xfd", "zstd", unzstd],
  // A frame to be skipped, which pzstd starts with.
  ["\x50\x2a\x4d\x18", "zstd", unzstd],
];

function hasSignature({ head }: LocatedFile, signature: RegExp | string): boolean {
  const start = Buffer.from(head.subarray(0, SIGNATURE_BYTES)).toString("latin1");
  return typeof signature === "string" ? start.startsWith(signature) : signature.test(start);
}

export async function unpack(given: string, scratch: string, run: Run): Promise<LocatedFile> {
  const file = await uncompressed(await onDisk(given, scratch, run), scratch, run);
  const { label, path } = file;
  if (hasSignature(file, ZIP)) {
    const { readWorksheet } = await import("./workbook.ts");
    const { lines, typedAsText } = await readWorksheet(path, label.replace(SHEET, ""), SHEET.exec(label)?.[1], run);
    return { ...(await written(label, lines, scratch, run)), typedAsText };
  }
  if (hasSignature(file, ARROW)) return (await import("./arrow.ts")).readArrow(file, scratch, run);
  const [, kind, advice] = NOT_READ.find(([signature]) => hasSignature(file, signature)) ?? [];
  if (kind) throw new RecsmithError(`${label} is ${kind}, which is not read. ${advice}`);
  return file;
}

/** A file is read more than once, so a pipe is copied first. */
async function onDisk(given: string, scratch: string, run: Run): Promise<LocatedFile> {
  const own = given.replace(SHEET, "");
  const isStandard = given === STANDARD_INPUT;
  if (isStandard && process.stdin.isTTY) throw new UsageError("The path - is standard input, but nothing is piped in.");
  if (isStandard && process.stdin.readableEnded) throw new UsageError("Standard input can be read only once.");
  const pipe = isStandard ? process.stdin : (await stat(own)).isFile() ? undefined : createReadStream(own);
  const path = pipe ? await writeScratch(scratch, pipe, run.signal) : own;
  return { label: isStandard ? "standard input" : given, path, head: await readHead(path) };
}

async function uncompressed(file: LocatedFile, scratch: string, run: Run): Promise<LocatedFile> {
  const { label } = file;
  const [, name, unpacker] = COMPRESSIONS.find(([signature]) => hasSignature(file, signature)) ?? [];
  if (!unpacker) return file;
  const most = Math.max(LIMITS.unpackedBytes, LIMITS.inflation * (await stat(file.path)).size);
  async function* limited(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    let bytes = 0;
    for await (const chunk of chunks) {
      bytes += chunk.length;
      if (bytes > most) throw pastLimit(`${label} unpacks to`, most, "bytes", "If it is sound, unpack it yourself.");
      yield chunk;
    }
  }
  const path = await writeScratch(scratch, limited(unpacker(file.path)), run.signal).catch((error) => {
    const isKnown = isSystemError(error) || error instanceof RecsmithError || run.signal.aborted;
    throw isKnown ? error : new RecsmithError(`${label} is a damaged ${name} file: ${messageOf(error)}.`);
  });
  return { label, path, head: await readHead(path) };
}
