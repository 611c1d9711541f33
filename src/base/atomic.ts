import { randomBytes } from "node:crypto";
import { open, rename, rm } from "node:fs/promises";

/** Ends the name of a file that is still being written. */
export const PARTIAL_SUFFIX = /\.[0-9a-f]{8}\.partial$/;

/** Has `write` fill a file beside `path`, then renames it: a reader sees the old file or the new one, never a part. */
export async function replaceFile(path: string, write: (partial: string) => Promise<void>): Promise<void> {
  const partial = `${path}.${randomBytes(4).toString("hex")}.partial`;
  try {
    await write(partial);
    // Without this, a power cut can keep the rename and lose the contents.
    const file = await open(partial, "r+");
    await file.sync().finally(() => file.close());
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}
