// An Arrow file or stream, such as Feather, as typed CSV.

import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import {
  type Codec,
  CompressionType,
  type DataType,
  getCompressionCodec,
  setCompressionCodec,
  type Table,
  Type,
  tableFromIPC,
} from "@uwdata/flechette";
import { decompress } from "fzstd";
import { isSystemError, messageOf, RecsmithError } from "../base/errors.ts";
import { requirePackage } from "../base/installed.ts";
import type { Run } from "../base/run.ts";
import type { TypedKind } from "../engine/engine.ts";
import { LIMITS, pastLimit } from "./limits.ts";
import { HEAD_BYTES, type LocatedFile, written } from "./located.ts";

const DECODERS = [
  [CompressionType.ZSTD, (bytes: Uint8Array) => decompress(bytes)],
  [
    CompressionType.LZ4_FRAME,
    (bytes: Uint8Array) =>
      requirePackage<typeof import("lz4-napi")>("lz4-napi").decompressFrameSync(Buffer.from(bytes)),
  ],
] as const;

// Codecs hold for the whole process, so a program's own are left in place. Nothing is compressed here.
for (const [type, decode] of DECODERS)
  if (!getCompressionCodec(type)) setCompressionCodec(type, { decode, encode: (bytes) => bytes } satisfies Codec);

export async function readArrow({ label, path }: LocatedFile, scratch: string, run: Run): Promise<LocatedFile> {
  if ((await stat(path)).size > LIMITS.arrowBytes)
    throw pastLimit(`${label} is an Arrow file of`, LIMITS.arrowBytes, "bytes", "Save it as Parquet.");
  try {
    const table = tableFromIPC(await readFile(path), { useBigInt: true, useDecimalInt: true });
    const columns = table.schema.fields.map(({ name, type }) => ({ name, kind: kindOf(type) }));
    return { ...(await written(label, linesOf(table), scratch, run)), layout: { format: "typed", columns } };
  } catch (error) {
    if (isSystemError(error) || run.signal.aborted) throw error;
    throw new RecsmithError(`${label} is a damaged Arrow file: ${messageOf(error).replace(/\.$/, "")}.`);
  }
}

/** As in Parquet, decimals and 64-bit unsigned integers are text, and so keep their digits. */
function kindOf(type: DataType): TypedKind {
  if (type.typeId === Type.Dictionary) return kindOf(type.dictionary);
  if (type.typeId === Type.Int) return type.signed || type.bitWidth < 64 ? "integer" : "text";
  if (type.typeId === Type.Float) return "number";
  if (type.typeId === Type.Bool) return "boolean";
  return type.typeId === Type.Timestamp || type.typeId === Type.Date ? "time" : "text";
}

/** The cell as JSON would hold it. */
function plain(cell: unknown, type: DataType): unknown {
  if (cell === null || cell === undefined) return null;
  switch (type.typeId) {
    case Type.Dictionary:
      return plain(cell, type.dictionary);
    case Type.Timestamp:
    case Type.Date:
      return new Date(Math.floor(cell as number)).toJSON();
    case Type.Decimal:
      return withPoint(cell as bigint, type.scale);
    case Type.Struct:
      return Object.fromEntries(
        type.children.map((field) => [field.name, plain((cell as Record<string, unknown>)[field.name], field.type)]),
      );
    case Type.Map: {
      const [key, value] = (type.children[0].type as DataType & { typeId: typeof Type.Struct }).children;
      const entries = cell as [unknown, unknown][];
      return Object.fromEntries(entries.map((entry) => [plain(entry[0], key.type), plain(entry[1], value.type)]));
    }
    case Type.List:
    case Type.LargeList:
    case Type.FixedSizeList:
    case Type.ListView:
    case Type.LargeListView:
      return Array.from(cell as Iterable<unknown>, (element) => plain(element, type.children[0].type));
    default:
      if (typeof cell === "bigint") return Number.isSafeInteger(Number(cell)) ? Number(cell) : `${cell}`;
      return cell instanceof Uint8Array ? textOfBytes(Buffer.from(cell)) : cell;
  }
}

const textOfBytes = (bytes: Buffer): string => (isUtf8(bytes) ? bytes.toString() : `\\x${bytes.toString("hex")}`);

function withPoint(unscaled: bigint, scale: number): string {
  if (scale <= 0) return `${unscaled}${"0".repeat(-scale)}`;
  const digits = `${unscaled}`.replace(/\d+/, (all) => all.padStart(scale + 1, "0"));
  return `${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

function csvCell(value: unknown): string {
  if (value === null) return "";
  if (typeof value === "object") return csvCell(JSON.stringify(value));
  return typeof value === "string" ? `"${value.replaceAll('"', '""')}"` : `${value}`;
}

function* linesOf({ children, numRows }: Table): Generator<string> {
  const columns = children.map((column) => ({ type: column.type, cells: column[Symbol.iterator]() }));
  let pending = "";
  for (let row = 0; row < numRows; row++) {
    pending += `${columns.map(({ cells, type }) => csvCell(plain(cells.next().value, type))).join(",")}\n`;
    if (pending.length < HEAD_BYTES) continue;
    yield pending;
    pending = "";
  }
  yield pending;
}
