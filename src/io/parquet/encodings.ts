// Parquet's encodings of values, as in its Encodings.md.

import type { ByteWriter } from "hyparquet-writer";
import type { Kind } from "../../expr/tree.ts";

/** Gives the next so many bytes of the writer, to be filled. */
function claim(writer: ByteWriter, bytes: number): DataView {
  writer.ensure(bytes);
  const view = new DataView(writer.buffer, writer.index, bytes);
  writer.index += bytes;
  writer.offset += bytes;
  return view;
}

/** `width` bits for each, the lowest first, in whole groups of eight. At most 24 bits. */
export function writeBits(writer: ByteWriter, values: Int32Array, width: number): void {
  const bytes = Math.ceil(values.length / 8) * width;
  // Words are written whole, so there must be room past the end.
  writer.ensure(bytes + 8);
  const end = writer.index + bytes;
  for (let at = packWords(writer.view, writer.index, values, width); at < end; at++) writer.view.setUint8(at, 0);
  claim(writer, bytes);
}

/** Gives where the last word ends. */
function packWords(view: DataView, start: number, values: Int32Array, width: number): number {
  let at = start;
  let word = 0;
  let filled = 0;
  for (let place = 0; place < values.length; place++) {
    word |= values[place] << filled;
    view.setInt32(at, word, true);
    // Whole bytes are passed by shifts, since a test for a full word would be mispredicted.
    filled += width;
    at += filled >> 3;
    word >>>= filled & ~7;
    filled &= 7;
  }
  return at + Math.min(filled, 1);
}

/** The hybrid of runs and packed bits, as packed bits alone, since compression takes care of runs. */
export function writeHybrid(writer: ByteWriter, values: Int32Array, width: number): void {
  writer.appendVarInt((Math.ceil(values.length / 8) << 1) | 1);
  writeBits(writer, values, width);
}

/** With their length in bytes before them. A number stands for `count` equal levels. */
export function writeLevels(writer: ByteWriter, levels: Int32Array | number, count: number, width: number): void {
  const start = writer.index;
  writer.appendUint32(0);
  if (typeof levels === "number") {
    writer.appendVarInt(count << 1);
    writer.appendUint8(levels);
  } else writeHybrid(writer, levels, width);
  writer.view.setUint32(start, writer.index - start - 4, true);
}

/** Times are stored in microseconds. */
export const unitOf = (kind: Kind): number => (kind === "time" ? 1000 : 1);

/** For doubles and whole numbers. */
export function writePlain(writer: ByteWriter, values: Float64Array, kind: Kind): void {
  if (kind === "number") writer.appendBytes(new Uint8Array(values.buffer, values.byteOffset, values.byteLength));
  else writeIntegers(writer, values, unitOf(kind));
}

function writeIntegers(writer: ByteWriter, values: Float64Array, unit: number): void {
  const view = claim(writer, values.byteLength);
  for (let place = 0; place < values.length; place++) {
    // Each half is scaled by itself, which is exact where the whole product would not be.
    const high = Math.floor(values[place] / 2 ** 32);
    const low = (values[place] - high * 2 ** 32) * unit;
    view.setInt32(8 * place, low, true);
    view.setInt32(8 * place + 4, high * unit + Math.floor(low / 2 ** 32), true);
  }
}

export function writeTexts(writer: ByteWriter, texts: readonly string[]): void {
  // No unit of UTF-16 takes more than three bytes.
  writer.ensure(texts.reduce((most, text) => most + 4 + 3 * text.length, 0));
  const bytes = Buffer.from(writer.buffer);
  let at = writer.index;
  for (const text of texts) {
    const length = bytes.write(text, at + 4);
    bytes.writeUInt32LE(length, at);
    at += 4 + length;
  }
  claim(writer, at - writer.index);
}
