// Chunks as a Parquet file. While one row group is filled, other threads encode the earlier ones.

import { type FileHandle, open } from "node:fs/promises";
import type { ColumnChunk, FileMetaData, RowGroup as RowGroupMetadata } from "hyparquet";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { writeMetadata } from "hyparquet-writer/src/metadata.js";
import { Threads } from "../../compute/threads.ts";
import type { Chunk } from "../../expr/columns/chunk.ts";
import type { Schema } from "../../expr/tree.ts";
import { type Pages, pages } from "./pages.ts";
import { type ColumnJob, RowGroup } from "./row-group.ts";
import { pathOf, physicalType, scalarKind, schemaElements } from "./schema.ts";

const MAGIC = Buffer.from("PAR1");
/** More would wait for the thread that works the rows out. */
const MOST_THREADS = 4;

export async function writeParquet(
  path: string,
  schema: Schema,
  chunks: AsyncIterable<Chunk>,
  threads: number,
): Promise<void> {
  const file = await open(path, "w");
  const layout = new FileLayout(file, schema);
  const underWay: { group: RowGroup; written: Promise<void> }[] = [];
  let encoders: Threads<readonly ColumnJob[], Pages[]> | undefined;
  let written = layout.start();

  function send(group: RowGroup, others: number): void {
    encoders ??= new Threads(pages, others);
    const { rows } = group;
    written = Promise.all([encoders.run(group.take()), written]).then(([columns]) => layout.add(rows, columns));
    // A failure is met when the group is waited for, and must not count as unhandled before that.
    written.catch(() => {});
    underWay.push({ group, written });
  }

  try {
    let group = new RowGroup(schema);
    for await (const chunk of chunks) {
      if (!group.takes(chunk)) {
        send(group, threads > 1 ? Math.min(threads, MOST_THREADS) : 0);
        const oldest = underWay.length > (encoders?.size ?? 0) ? underWay.shift() : undefined;
        await oldest?.written;
        group = oldest?.group ?? new RowGroup(schema);
      }
      group.add(chunk);
    }
    // A table of one group is done before a thread could start.
    if (group.rows > 0) send(group, 0);
    await written;
    await layout.end();
  } finally {
    await encoders?.close();
    await written.catch(() => {});
    await file.close();
  }
}

/** Puts the pages in the file, and at its end says where they are. */
class FileLayout {
  readonly #file: FileHandle;
  readonly #schema: Schema;
  readonly #groups: RowGroupMetadata[] = [];
  #size = 0;

  constructor(file: FileHandle, schema: Schema) {
    this.#file = file;
    this.#schema = schema;
  }

  start(): Promise<void> {
    return this.#append([MAGIC]);
  }

  add(rows: number, columns: readonly Pages[]): Promise<void> {
    let offset = this.#size;
    const described = Object.entries(this.#schema).map(([name, kind], place): ColumnChunk => {
      const { parts, dictionaryBytes, uncompressedBytes, count, encoding, statistics } = columns[place];
      const start = offset;
      for (const { length } of parts) offset += length;
      return {
        file_offset: 0n,
        meta_data: {
          type: physicalType(scalarKind(kind)),
          encodings: [...new Set(["PLAIN", "RLE", encoding] as const)],
          path_in_schema: pathOf(name, kind),
          codec: "SNAPPY",
          num_values: BigInt(count),
          total_uncompressed_size: BigInt(uncompressedBytes),
          total_compressed_size: BigInt(offset - start),
          data_page_offset: BigInt(start + dictionaryBytes),
          dictionary_page_offset: dictionaryBytes > 0 ? BigInt(start) : undefined,
          statistics,
        },
      };
    });
    const bytes = columns.reduce((sum, { uncompressedBytes }) => sum + uncompressedBytes, 0);
    this.#groups.push({ columns: described, num_rows: BigInt(rows), total_byte_size: BigInt(bytes) });
    return this.#append(columns.flatMap(({ parts }) => parts));
  }

  end(): Promise<void> {
    const footer = new ByteWriter();
    const metadata: FileMetaData = {
      version: 1,
      created_by: "recsmith",
      schema: schemaElements(this.#schema),
      num_rows: this.#groups.reduce((sum, group) => sum + group.num_rows, 0n),
      row_groups: this.#groups,
      metadata_length: 0,
    };
    writeMetadata(footer, metadata);
    return this.#append([footer.getBytes(), MAGIC]);
  }

  async #append(parts: readonly Uint8Array[]): Promise<void> {
    for (const part of parts) {
      this.#size += part.length;
      await this.#file.appendFile(part);
    }
  }
}
