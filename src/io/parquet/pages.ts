// One column of a row group as its pages: a dictionary if that saves room, and one page of data.

import type { Encoding, PageHeader, Statistics } from "hyparquet";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { writePageHeader } from "hyparquet-writer/src/datapage.js";
import { compressSync } from "snappy";
import { Floats, Ints } from "../../base/floats.ts";
import { PairCoder } from "../../base/pair-coder.ts";
import { compareTexts } from "../../base/sorted.ts";
import type { Threaded } from "../../compute/threads.ts";
import { isList, isTextual, type Kind } from "../../expr/tree.ts";
import { unitOf, writeBits, writeHybrid, writeLevels, writePlain, writeTexts } from "./encodings.ts";
import { CONTINUES, type ColumnJob } from "./row-group.ts";
import { scalarKind } from "./schema.ts";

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
const coder = new PairCoder();
const room = { present: new Floats(), distinct: new Floats(), levels: new Ints(), codes: new Ints() };

function encodeColumn(job: ColumnJob): Pages {
  const kind = scalarKind(job.kind);
  const count = job.values.length;
  const parts: Uint8Array[] = [];
  let uncompressedBytes = 0;
  function endPage(header: Omit<PageHeader, "uncompressed_page_size" | "compressed_page_size">): void {
    const compressed = compressSync(page.getBytes(), { copyOutputData: true });
    const head = new ByteWriter(64);
    writePageHeader(head, { ...header, uncompressed_page_size: page.index, compressed_page_size: compressed.length });
    parts.push(head.getBytes(), compressed);
    uncompressedBytes += head.index + page.index;
    page.index = 0;
  }

  const present = withoutNulls(job.values);
  const dictionary = isTextual(kind) || kind === "boolean" ? undefined : dictionaryOf(present);
  const size = dictionary?.distinct.length ?? job.texts.length;
  if (size > 0) {
    if (dictionary) writePlain(page, dictionary.distinct, kind);
    else writeTexts(page, job.texts);
    endPage({ type: "DICTIONARY_PAGE", dictionary_page_header: { num_values: size, encoding: "PLAIN" } });
  }
  const dictionaryBytes = parts.reduce((sum, { length }) => sum + length, 0);

  writeAllLevels(job, present.length);
  if (size > 0) {
    const width = Math.max(1, 32 - Math.clz32(size - 1));
    page.appendUint8(width);
    writeHybrid(page, dictionary?.codes ?? asCodes(present), width);
  } else if (kind === "boolean") writeBits(page, asCodes(present), 1);
  else writePlain(page, present, kind);
  const encoding = size > 0 ? "RLE_DICTIONARY" : "PLAIN";
  const levels = { definition_level_encoding: "RLE", repetition_level_encoding: "RLE" } as const;
  endPage({ type: "DATA_PAGE", data_page_header: { num_values: count, encoding, ...levels } });

  const range = isTextual(kind) ? rangeOfTexts(job.texts) : rangeOf(dictionary?.distinct ?? present, kind);
  const statistics = { null_count: BigInt(count - present.length), ...(present.length > 0 && range) };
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

/** Values are coded so many at a time. After the first lot, it must pay. */
const TRIAL = 1 << 14;

/** Undefined once over half the values so far are distinct. */
function dictionaryOf(values: Float64Array): { distinct: Float64Array; codes: Int32Array } | undefined {
  const codes = room.codes.first(values.length);
  coder.clear();
  room.distinct.length = 0;
  for (let from = 0; from < values.length; from += TRIAL) {
    const to = Math.min(from + TRIAL, values.length);
    coder.codeBits(values.subarray(from), codes.subarray(from, to));
    if (2 * coder.size > to) return undefined;
    for (const row of coder.firstRows) room.distinct.push(values[from + row]);
  }
  return { distinct: room.distinct.view(), codes };
}

function writeAllLevels({ kind, values, levels: both }: ColumnJob, present: number): void {
  const { length } = values;
  const levels = room.levels.first(length);
  if (isList(kind)) {
    for (let place = 0; place < length; place++) levels[place] = Number(both[place] >= CONTINUES);
    writeLevels(page, levels, length, 1);
    for (let place = 0; place < length; place++) levels[place] = (both[place] | 0) % CONTINUES;
    writeLevels(page, levels, length, 2);
  } else if (present < length) {
    for (let place = 0; place < length; place++) levels[place] = Number(!Number.isNaN(values[place]));
    writeLevels(page, levels, length, 1);
  } else writeLevels(page, 1, length, 1);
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
  // A build output, and this path finds it from src/ and dist/ alike.
  script: new URL("../../../dist/io/parquet/worker.js", import.meta.url),
  work: (columns) => columns.map(encodeColumn),
};
