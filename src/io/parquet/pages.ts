// One column of a row group as its pages: a dictionary if that saves room, and one page of data.

import type { Encoding, PageHeader, Statistics } from "hyparquet";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { writePageHeader } from "hyparquet-writer/src/datapage.js";
import { Floats, Ints } from "../../base/floats.ts";
import { requirePackage } from "../../base/installed.ts";
import { compareTexts } from "../../base/sorted.ts";
import type { Threaded } from "../../compute/threads.ts";
import { gatherCodes, gatherNumbers } from "../../expr/columns/chunk.ts";
import { isList, isTextual, type Kind } from "../../expr/tree.ts";
import type { Indexed } from "./dictionary.ts";
import { indexCodes, indexValues } from "./dictionary.ts";
import { unitOf, writeBits, writeHybrid, writeLevels, writePlain, writeTexts } from "./encodings.ts";
import { CONTINUES, type ColumnJob } from "./row-group.ts";
import { scalarKind } from "./schema.ts";

const { compressSync } = requirePackage<typeof import("snappy")>("snappy");

export interface Pages {
  /** In the file's order, each header before its page. */
  readonly parts: readonly Uint8Array[];
  readonly dictionaryBytes: number;
  readonly uncompressedBytes: number;
  readonly count: number;
  readonly encoding: Encoding;
  readonly statistics: Statistics;
}

// Used again for every column, since fresh memory costs more than the encoding does.
const page = new ByteWriter();
const room = {
  decoded: new Floats(),
  present: new Floats(),
  distinct: new Floats(),
  levels: new Ints(),
  codes: new Ints(),
};

interface Prepared {
  /** With their nulls. Absent if there is none. */
  readonly values?: Float64Array;
  /** How many are not null. */
  readonly present: number;
  /** The dictionary, or else each value. For text, nothing. */
  readonly plain: Float64Array;
  readonly indices?: Int32Array;
}

function prepared(
  { kind, values: given, codes }: ColumnJob,
  indexed: (codes: Int32Array, size: number) => Indexed | undefined,
): Prepared {
  const own = scalarKind(kind);
  const distinctOf = (all: Float64Array, { firsts }: Indexed) =>
    gatherNumbers(all, firsts, room.distinct.first(firsts.length));
  const known = codes && own !== "boolean" ? indexed(codes, given.length) : undefined;
  if (known) {
    const plain = distinctOf(given, known);
    // Many keys may have one value, as with a count.
    const merged = indexValues(plain);
    if (!plain.includes(Number.NaN))
      return {
        present: known.indices.length,
        plain: merged ? gatherNumbers(plain, merged.firsts, room.present.first(merged.firsts.length)) : plain,
        indices: merged
          ? gatherCodes(merged.indices, known.indices, room.codes.first(known.indices.length))
          : known.indices,
      };
  }
  const values = codes ? gatherNumbers(given, codes, room.decoded.first(codes.length)) : given;
  const present = withoutNulls(values);
  const common = { values, present: present.length };
  if (present.length === 0 || own === "boolean") return { ...common, plain: present };
  if (isTextual(own)) return { ...common, plain: present.subarray(0, 0), indices: asCodes(present) };
  const found = indexValues(present);
  return { ...common, plain: found ? distinctOf(present, found) : present, indices: found?.indices };
}

function encodeColumns(columns: readonly ColumnJob[]): Pages[] {
  let last: { codes: Int32Array; indexed?: Indexed } | undefined;
  function indexed(codes: Int32Array, size: number): Indexed | undefined {
    if (last?.codes !== codes) last = { codes, indexed: indexCodes(codes, size) };
    return last.indexed;
  }
  return columns.map((job) => encodeColumn(job, prepared(job, indexed)));
}

function encodeColumn(job: ColumnJob, { values, present, plain, indices }: Prepared): Pages {
  const kind = scalarKind(job.kind);
  const count = values?.length ?? present;
  const parts: Uint8Array[] = [];
  let uncompressedBytes = 0;
  function endPage(header: Omit<PageHeader, "uncompressed_page_size" | "compressed_page_size">): void {
    const compressed = compressSync(page.getBytes());
    const head = new ByteWriter(64);
    writePageHeader(head, { ...header, uncompressed_page_size: page.index, compressed_page_size: compressed.length });
    parts.push(head.getBytes(), compressed);
    uncompressedBytes += head.index + page.index;
    page.index = 0;
  }

  const size = isTextual(kind) ? job.texts.length : plain.length;
  if (indices) {
    if (isTextual(kind)) writeTexts(page, job.texts);
    else writePlain(page, plain, kind);
    endPage({ type: "DICTIONARY_PAGE", dictionary_page_header: { num_values: size, encoding: "PLAIN" } });
  }
  const dictionaryBytes = parts.reduce((sum, { length }) => sum + length, 0);

  if (isList(job.kind)) writeListLevels(job.levels);
  else if (values && present < count) writeNulls(values);
  else writeLevels(page, 1, count, 1);
  if (indices) {
    const width = Math.max(1, 32 - Math.clz32(size - 1));
    page.appendUint8(width);
    writeHybrid(page, indices, width);
  } else if (kind === "boolean") writeBits(page, asCodes(plain), 1);
  else writePlain(page, plain, kind);
  const encoding = indices ? "RLE_DICTIONARY" : "PLAIN";
  const levels = { definition_level_encoding: "RLE", repetition_level_encoding: "RLE" } as const;
  endPage({ type: "DATA_PAGE", data_page_header: { num_values: count, encoding, ...levels } });

  const range = isTextual(kind) ? rangeOfTexts(job.texts) : rangeOf(plain, kind);
  const statistics = { null_count: BigInt(count - present), ...(present > 0 && range) };
  return { parts, dictionaryBytes, uncompressedBytes, count, encoding, statistics };
}

function withoutNulls(values: Float64Array): Float64Array {
  const present = room.present.first(values.length);
  let count = 0;
  for (let place = 0; place < values.length; place++) {
    present[count] = values[place];
    count += Number(!Number.isNaN(values[place]));
  }
  return present.subarray(0, count);
}

function asCodes(values: Float64Array): Int32Array {
  const codes = room.codes.first(values.length);
  codes.set(values);
  return codes;
}

function writeListLevels(both: Float64Array): void {
  const levels = room.levels.first(both.length);
  for (let place = 0; place < both.length; place++) levels[place] = Number(both[place] >= CONTINUES);
  writeLevels(page, levels, both.length, 1);
  for (let place = 0; place < both.length; place++) levels[place] = (both[place] | 0) % CONTINUES;
  writeLevels(page, levels, both.length, 2);
}

function writeNulls(values: Float64Array): void {
  const levels = room.levels.first(values.length);
  for (let place = 0; place < values.length; place++) levels[place] = Number(!Number.isNaN(values[place]));
  writeLevels(page, levels, values.length, 1);
}

function rangeOf(values: Float64Array, kind: Kind): Statistics {
  let min = values[0] ?? 0;
  let max = min;
  for (let place = 1; place < values.length; place++) {
    if (values[place] < min) min = values[place];
    if (values[place] > max) max = values[place];
  }
  // The format asks for −0 as the least and +0 as the most, since readers may tell them apart.
  if (kind === "number") return { min_value: min || -0, max_value: max || 0 };
  const stored = (value: number) =>
    kind === "boolean" ? value === 1 : BigInt(Math.floor(value)) * BigInt(unitOf(kind));
  return { min_value: stored(min), max_value: stored(max) };
}

const rangeOfTexts = (texts: readonly string[]): Statistics => ({
  min_value: texts.reduce((min, text) => (compareTexts(text, min) < 0 ? text : min), texts[0]),
  max_value: texts.reduce((max, text) => (compareTexts(text, max) > 0 ? text : max), texts[0]),
});

export const pages: Threaded<readonly ColumnJob[], Pages[]> = {
  script: "dist/io/parquet/worker.js",
  work: encodeColumns,
};
