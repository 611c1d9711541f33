// Working files, which must not outlive the work.

import { randomUUID } from "node:crypto";
import { createWriteStream, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { explainFull } from "./errors.ts";

const pending = new Set<() => void>();

function tidyAll(): void {
  for (const tidy of pending) tidy();
}

/** Gives a function that runs `tidy`. If the process ends first, which skips every `finally`, it is run then. */
export function alsoAtExit(tidy: () => void): () => void {
  if (pending.size === 0) process.on("exit", tidyAll);
  pending.add(tidy);
  return () => {
    pending.delete(tidy);
    if (pending.size === 0) process.off("exit", tidyAll);
    tidy();
  };
}

export const explainFullScratch = (error: unknown): unknown =>
  explainFull(error, `the temporary folder ${tmpdir()}`, "set TMPDIR to a folder on another disk");

export function makeScratch(): { scratch: string; removeScratch(): void } {
  try {
    const scratch = mkdtempSync(join(tmpdir(), "recsmith-"));
    // An engine's threads may still be spilling into it.
    const removeScratch = alsoAtExit(() => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));
    return { scratch, removeScratch };
  } catch (error) {
    throw explainFullScratch(error);
  }
}

/** Gives the new file's path. */
export async function writeScratch(
  scratch: string,
  chunks: Iterable<string> | AsyncIterable<string | Uint8Array>,
  signal: AbortSignal,
): Promise<string> {
  const path = join(scratch, randomUUID());
  await pipeline(chunks, createWriteStream(path), { signal }).catch((error) => {
    throw explainFullScratch(error);
  });
  return path;
}
