// Vectors for texts and for the pictures that a column names.

import { groupBy } from "../../base/grouping.ts";
import type { Run } from "../../base/run.ts";
import { encodeAll } from "./cache.ts";
import { type ImageFault, readImage } from "./images.ts";
import {
  cacheFolder,
  identityOf,
  imageEncoder,
  type Loading,
  PLAIN_USAGE,
  type TextUsage,
  textEncoder,
} from "./transformers.ts";

/** About 250 tokens, which is what sentence models are trained on. */
const LONGEST_TEXT = 1000;

/** Null for empty text. */
export async function textVectors(
  texts: readonly string[],
  loading: Loading,
  run: Run,
  { pooling, documentPrefix }: TextUsage = PLAIN_USAGE,
): Promise<(Float32Array | null)[]> {
  const cut = texts.map((text) => text && documentPrefix + text.slice(0, LONGEST_TEXT));
  const order = [...cut.keys()].sort((a, b) => cut[a].length - cut[b].length);
  const kind = pooling === PLAIN_USAGE.pooling ? "text" : `text ${pooling}`;
  const network = { identity: `${kind} ${await identityOf(loading.model)}`, load: () => textEncoder(loading, pooling) };
  const made = await encodeAll(cut.length, async (turn) => cut[order[turn]] || null, network, cacheFolder(), run);
  const vectors = made.slice();
  for (const [turn, row] of order.entries()) vectors[row] = made[turn];
  return vectors;
}

/** `faults` has the paths that gave no vector, by the reason. */
export async function imageVectors(
  paths: readonly (string | null)[],
  folder: string,
  loading: Loading,
  run: Run,
): Promise<{ vectors: (Float32Array | null)[]; faults: Map<ImageFault, number[]> }> {
  const reasons = new Map<number, ImageFault>();
  async function read(row: number): Promise<Uint8Array | null> {
    const found = paths[row] === null ? null : await readImage(folder, paths[row]);
    if (typeof found !== "string") return found;
    reasons.set(row, found);
    return null;
  }
  const network = { identity: `image ${await identityOf(loading.model)}`, load: () => imageEncoder(loading) };
  const vectors = await encodeAll(paths.length, read, network, cacheFolder(), run);
  const failed = [...paths.keys()].filter((row) => paths[row] !== null && !vectors[row]);
  return { vectors, faults: groupBy(failed, (row) => reasons.get(row) ?? "corrupt") };
}
