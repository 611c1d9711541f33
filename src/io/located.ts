// A file that is ready for the engine, whatever it was made from.

import { createReadStream } from "node:fs";
import type { Run } from "../base/run.ts";
import { writeScratch } from "../base/scratch.ts";
import type { FileLayout, Located } from "../engine/engine.ts";
import type { FileFormat } from "./formats/format.ts";

export interface LocatedFile extends Located {
  /** The type of all its events. */
  readonly eventType?: string;
  /** Whether it was written here, and so is UTF-8 whatever the user's files are. */
  readonly isOwn?: boolean;
  /** There if its writer knows it. */
  readonly layout?: FileLayout;
  /** How its cells may be written, if not as its layout says. */
  readonly format?: FileFormat;
  /** The places of the columns that have numbers as text, which may be from any locale. */
  readonly typedAsText?: ReadonlySet<number>;
  /** What its folders say of all its rows, as in event_type=view/part-0.parquet. */
  readonly partitions?: readonly (readonly [name: string, text: string | null])[];
  /** The option that could reshape it, if it has no query yet. */
  readonly queryOption?: string;
}

export const HEAD_BYTES = 1 << 18;

export async function written(
  label: string,
  texts: Iterable<string> | AsyncIterable<string>,
  scratch: string,
  run: Run,
): Promise<LocatedFile> {
  const path = await writeScratch(scratch, texts, run.signal);
  return { label, path, head: await readHead(path), isOwn: true };
}

/** Not through a Blob, as `stream/consumers` would: once any buffer has been detached, V8 checks every read of a typed array. */
export async function readHead(path: string): Promise<Uint8Array> {
  return Buffer.concat(await createReadStream(path, { end: HEAD_BYTES - 1 }).toArray());
}
