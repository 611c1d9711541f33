// Vectors on disk, each in a file that is named after the network and the very text or bytes that it was made from.

import { hash } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { checkpoint, type Run } from "../../base/run.ts";
import type { Encoder } from "./transformers.ts";

interface Network<Input> {
  readonly identity: string;
  /** Called only if some vector is not in the cache. */
  load(): Promise<Encoder<Input>>;
}

const BATCH = 16;
const CHECKSUM_BYTES = 16;
const checksum = (bytes: Uint8Array): Buffer => hash("md5", bytes, "buffer");

/** A vector for each input that `read` finds. Inputs of about equal length should be neighbours, since a batch is padded. */
export async function encodeAll<Input extends string | Uint8Array>(
  count: number,
  read: (place: number) => Promise<Input | null>,
  network: Network<Input>,
  cache: string,
  run: Run,
): Promise<(Float32Array | null)[]> {
  const folder = join(cache, "vectors", hash("sha256", network.identity).slice(0, 16));
  const vectors = new Array<Float32Array | null>(count).fill(null);
  const waiting = new Map<string, { input: Input; places: number[] }>();
  let encode: Encoder<Input> | undefined;

  async function encodeWaiting(): Promise<void> {
    encode ??= await network.load();
    const made = await encode([...waiting.values()].map(({ input }) => input));
    for (const [turn, [path, { places }]] of [...waiting].entries()) {
      const vector = made[turn];
      if (!vector?.every(Number.isFinite)) continue;
      for (const place of places) vectors[place] = vector;
      await keep(path, vector);
    }
    waiting.clear();
  }

  for (let place = 0; place < count; place++) {
    if (place % BATCH === 0) await checkpoint(run, { stage: "embedding", done: place, total: count });
    const input = await read(place);
    if (input === null) continue;
    const name = hash("sha256", input);
    const path = join(folder, name.slice(0, 2), name.slice(2, 32));
    vectors[place] = await recall(path);
    if (!vectors[place]) waiting.set(path, { input, places: [...(waiting.get(path)?.places ?? []), place] });
    if (waiting.size === BATCH) await encodeWaiting();
  }
  if (waiting.size > 0) await encodeWaiting();
  return vectors;
}

async function keep(path: string, vector: Float32Array): Promise<void> {
  const bytes = new Uint8Array(vector.buffer, vector.byteOffset, vector.byteLength);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, [checksum(bytes), bytes]);
}

/** A file that a crash cut short fails its checksum, and is made again. */
async function recall(path: string): Promise<Float32Array | null> {
  const file = await readFile(path).catch(() => Buffer.alloc(0));
  const bytes = Uint8Array.from(file.subarray(CHECKSUM_BYTES));
  return checksum(bytes).equals(file.subarray(0, CHECKSUM_BYTES)) ? new Float32Array(bytes.buffer) : null;
}
