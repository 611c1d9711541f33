import { randomBytes } from "node:crypto";
import { renameSync, rmdirSync, rmSync } from "node:fs";
import { mkdir, open, stat, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { explainFull, isSystemError, RecsmithError } from "./errors.ts";
import { FolderLock } from "./lock.ts";
import { alsoAtExit } from "./scratch.ts";

/** Ends the name of a file that is still being written. */
export const PARTIAL_SUFFIX = /\.[0-9a-f]{8}\.partial$/;

/** At most so many milliseconds pass between two tries for a lock. */
const LOCK_PAUSE = 100;

type Filling = string | ((partial: string) => Promise<void>);

/** Files that take their places together, once all are written. A reader sees an old file or a new one, never a part. */
export class Draft {
  readonly #files: { path: string; partial: string; isNew: boolean }[] = [];
  readonly #obsolete: string[] = [];
  /** What a failure must remove. Folders are innermost first. */
  readonly #made = { files: [] as string[], folders: [] as string[] };
  readonly #locks = new Map<string, FolderLock>();
  readonly #signal: AbortSignal | undefined;

  private constructor(signal: AbortSignal | undefined) {
    this.#signal = signal;
  }

  /** If the work fails or is cancelled, the disk is left as it was. */
  static async with<Result>(work: (draft: Draft) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const draft = new Draft(signal);
    const discard = alsoAtExit(() => draft.#discard());
    try {
      const result = await work(draft);
      signal?.throwIfAborted();
      draft.#commit();
      return result;
    } finally {
      discard();
    }
  }

  async makeFolder(folder: string): Promise<void> {
    const outermost = await mkdir(resolve(folder), { recursive: true }).catch((error) => {
      throw explainFull(error, folder);
    });
    for (let made = resolve(folder); outermost && made.startsWith(outermost); made = dirname(made))
      this.#made.folders.push(made);
  }

  /** Makes the folder, and waits until no other draft has locked it. It is this draft's until its end. */
  async lock(folder: string): Promise<void> {
    if (this.#locks.has(resolve(folder))) return;
    const lock = new FolderLock(folder);
    this.#locks.set(resolve(folder), lock);
    for (;;) {
      await this.makeFolder(folder);
      try {
        if (await lock.tryAcquire()) return;
      } catch (error) {
        // A draft that made the folder, and then failed, has removed it.
        if (!isSystemError(error) || error.code !== "ENOENT") throw explainFull(error, folder);
      }
      // At random, or two that came together would meet again.
      await setTimeout(LOCK_PAUSE * Math.random());
      this.#signal?.throwIfAborted();
    }
  }

  /** Takes the file's text, or a function that fills the path which it is given. */
  async write(path: string, filling: Filling): Promise<void> {
    const earlier = await stat(path).catch(() => undefined);
    if (earlier?.isDirectory()) throw new RecsmithError(`${path} is a folder, where a file must be written. Move it.`);
    const partial = `${path}.${randomBytes(4).toString("hex")}.partial`;
    this.#files.push({ path, partial, isNew: !earlier });
    this.#made.files.push(partial);
    try {
      await (typeof filling === "string" ? writeFile(partial, filling) : filling(partial));
      // Without this, a power cut can keep the rename and lose the contents.
      const file = await open(partial, "r+");
      await file.sync().finally(() => file.close());
    } catch (error) {
      throw explainFull(error, dirname(path));
    }
  }

  /** Once the written files are in place. */
  remove(path: string): void {
    this.#obsolete.push(path);
  }

  /** Synchronous, so that no signal is handled halfway. New names go first: only they need room, and only they can be undone. */
  #commit(): void {
    for (const lock of this.#locks.values()) lock.checkHeld();
    for (const { path, partial } of this.#files.filter(({ isNew }) => isNew)) {
      renameSync(partial, path);
      this.#made.files.push(path);
    }
    this.#made.files = this.#files.map(({ partial }) => partial);
    for (const { path, partial } of this.#files.filter(({ isNew }) => !isNew)) renameSync(partial, path);
    this.#made.files = this.#obsolete;
    this.#made.folders = [];
  }

  #discard(): void {
    for (const file of this.#made.files) attempt(() => rmSync(file));
    for (const lock of this.#locks.values()) attempt(() => lock.release());
    for (const folder of this.#made.folders) attempt(() => rmdirSync(folder));
  }
}

function attempt(removal: () => void): void {
  try {
    removal();
  } catch {
    // A file that was never made, or a folder that has others' files by now, must not change the outcome.
  }
}
