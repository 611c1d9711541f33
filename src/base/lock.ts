// One writer at a time in a folder, among processes and machines. Each puts down a file of its own name and then looks for
// others', so of two that come together at least one sees the other. No name is used twice, so removing a dead writer's
// file can never remove a live one's, as it can with the single path of proper-lockfile, which also hooks the host's signals.

import { randomBytes } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { readdir, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { RecsmithError } from "./errors.ts";

export const LOCK_FILE = /^saving-[0-9a-f]{16}\.lock$/;

/** In milliseconds. A writer touches its file, since a process id says nothing in another container. */
const HEARTBEAT = 1000;
const STALE = 15_000;

export class FolderLock {
  readonly #folder: string;
  readonly #name = `saving-${randomBytes(8).toString("hex")}.lock`;
  readonly #path: string;
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(folder: string) {
    this.#folder = folder;
    this.#path = join(folder, this.#name);
  }

  /** False if another writer has the folder, or is asking for it too. */
  async tryAcquire(): Promise<boolean> {
    await writeFile(this.#path, "");
    const others = (await readdir(this.#folder)).filter((name) => LOCK_FILE.test(name) && name !== this.#name);
    const alive = await Promise.all(others.map((name) => removeUnlessAlive(join(this.#folder, name))));
    if (alive.includes(true)) {
      this.release();
      return false;
    }
    const touch = () => utimes(this.#path, new Date(), new Date()).catch(() => {});
    this.#heartbeat = setInterval(touch, HEARTBEAT).unref();
    return true;
  }

  /** A writer that was suspended may have been taken for dead. */
  checkHeld(): void {
    if (existsSync(this.#path)) return;
    throw new RecsmithError(
      `This save stood still for over ${STALE / 1000} seconds, and another one took ${this.#folder}. Save again.`,
    );
  }

  release(): void {
    clearInterval(this.#heartbeat);
    rmSync(this.#path, { force: true });
  }
}

async function removeUnlessAlive(path: string): Promise<boolean> {
  const found = await stat(path).catch(() => undefined);
  if (found && Math.abs(Date.now() - found.mtimeMs) < STALE) return true;
  await rm(path, { force: true });
  return false;
}
