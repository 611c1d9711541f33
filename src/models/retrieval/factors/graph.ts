// USearch's HNSW graph over the vectors of a very large catalogue. The longest are left out: a scan of those is quick,
// and they hold most answers, so the graph's misses cost little.

import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Index } from "usearch";
import { RecsmithError } from "../../../base/errors.ts";
import { requirePackage } from "../../../base/installed.ts";
import { retrying } from "../../../base/retry.ts";
import { checkpoint, type Run } from "../../../base/run.ts";
import { explainFullScratch, makeScratch } from "../../../base/scratch.ts";
import type { Matrix } from "../../../compute/matrix.ts";

export interface Graph {
  /** How many items it has. */
  readonly size: number;
  /** So many items can be scanned in the time of one search. */
  readonly cost: number;
  /** About the `count` items with the highest dot products. None if it cannot be loaded. */
  nearest(vector: Float32Array, count: number): number[];
}

const LINKS = 16;
const BUILDING_BREADTH = 64;
const SEARCH_BREADTH = 1280;
const SEARCH_COST = 200_000;
const BATCH = 2000;
const PADDING = 1 << 16;

/** It is native code, which npm leaves out where it has no build. The search is then exact. */
function emptyIndex(width: number): Index | undefined {
  let usearch: typeof import("usearch");
  try {
    usearch = requirePackage("usearch");
  } catch {
    return undefined;
  }
  return new usearch.Index(
    width,
    usearch.MetricKind.IP,
    usearch.ScalarKind.BF16,
    LINKS,
    BUILDING_BREADTH,
    SEARCH_BREADTH,
  );
}

/** USearch saves to files and loads from them, and nothing else. */
function throughFile<Result>(use: (path: string) => Result): Result {
  const { scratch, removeScratch } = makeScratch();
  try {
    return use(join(scratch, "graph"));
  } catch (error) {
    throw explainFullScratch(error);
  } finally {
    removeScratch();
  }
}

/** The graph of these rows as USearch stores it, and then zeros. */
export async function buildGraph({ data, width }: Matrix, rows: Int32Array, run: Run): Promise<Int32Array | undefined> {
  const index = emptyIndex(width);
  if (!index) {
    run.onNote("The package usearch is not installed, so this catalogue gets no index, and each list takes longer.");
    return undefined;
  }
  for (let done = 0; done < rows.length; done += BATCH) {
    await checkpoint(run, { stage: "Indexing the items", done, total: rows.length });
    const some = [...rows.subarray(done, done + BATCH)];
    const vectors = new Float32Array(some.length * width);
    for (const [at, row] of some.entries()) vectors.set(data.subarray(row * width, (row + 1) * width), at * width);
    // With more threads than one, the graph would differ between runs.
    index.add(BigUint64Array.from(some, BigInt), vectors, 1);
  }
  const bytes = throughFile((path) => {
    try {
      index.save(path);
    } finally {
      // USearch does not notice a disk that fills at its last write, and never says that one has. This write does both.
      appendFileSync(path, new Uint8Array(PADDING));
    }
    return readFileSync(path);
  });
  return new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length >>> 2);
}

/** It is loaded when it is first searched, which most requests never need. */
export function openGraph(stored: Int32Array, width: number, size: number): Graph {
  const load = retrying("The index of items did not load, so lists are exact and slower.", () => {
    const index = emptyIndex(width);
    if (!index) throw new RecsmithError("Install the package usearch.");
    throughFile((path) => {
      writeFileSync(path, stored);
      index.load(path);
    });
    return index;
  });
  function loaded(): Index | undefined {
    try {
      return load();
    } catch {
      return undefined;
    }
  }
  return {
    size,
    cost: SEARCH_COST,
    nearest: (vector, count) => Array.from(loaded()?.search(vector.slice(), count, 1).keys ?? [], Number),
  };
}
