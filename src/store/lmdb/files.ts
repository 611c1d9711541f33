// A store's files, as this process has them open. Several processes of one machine may.
//
// To put a new data file in the old one's place, an empty lock file is put in the old one's first. Each process looks for that before it
// reads, and again once it holds the right to write, and then opens the folder afresh.
//
// The locks are taken by synchronous transactions alone. The library lets go of an asynchronous one's lock whenever this
// thread waits for another database's.

import {
  chmodSync,
  chownSync,
  closeSync,
  existsSync,
  fsyncSync,
  openSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { open, type RootDatabase } from "lmdb";
import { Tables } from "./tables.ts";

export const DATA_FILE = "data.mdb";
export const LOCK_FILE = "lock.mdb";
/** An empty database, whose lock keeps any process from opening the two files while they are being replaced. */
export const GUARD_FILE = "guard.mdb";

export interface OpenedFiles {
  readonly tables: Tables;
  /** Whether the folder has other files by now. */
  isReplaced(): boolean;
}

function identityOf(path: string): string | undefined {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.dev} ${stats.ino}`;
}

/** A training may run as root, and the server as a user who must still be able to open what it leaves. */
function ownAsStore(path: string, folder: string): void {
  const wanted = statSync(join(folder, DATA_FILE));
  const own = statSync(path);
  if (own.uid !== wanted.uid || own.gid !== wanted.gid) chownSync(path, wanted.uid, wanted.gid);
  chmodSync(path, wanted.mode);
}

/**
 * By their guard. A process that opens a lock file twice loses its POSIX locks on it, and the next to come would then
 * take itself for the only one, and clear the table of locks.
 */
const inUse = new Map<string | undefined, StoreFiles>();

export class StoreFiles {
  readonly #folder: string;
  readonly #guard: RootDatabase;
  readonly #identity: string | undefined;
  #opened: OpenedFiles | undefined;
  #retiring: Promise<unknown> = Promise.resolve();
  #closing: Promise<void> | undefined;
  #users = 0;

  /** Each call is to be matched by a `release`. */
  static async take(folder: string): Promise<StoreFiles> {
    const files = inUse.get(identityOf(join(folder, GUARD_FILE))) ?? new StoreFiles(folder);
    if (files.#closing) return files.#closing.then(() => StoreFiles.take(folder));
    files.#users++;
    return files;
  }

  private constructor(folder: string) {
    this.#folder = resolve(folder);
    const isAdded = existsSync(join(folder, DATA_FILE)) && !existsSync(join(folder, GUARD_FILE));
    this.#guard = open({ path: join(folder, GUARD_FILE), noSubdir: true, overlappingSync: false });
    if (isAdded && process.getuid?.() === 0)
      for (const name of [GUARD_FILE, `${GUARD_FILE}-lock`]) ownAsStore(join(folder, name), folder);
    this.#identity = identityOf(join(folder, GUARD_FILE));
    inUse.set(this.#identity, this);
  }

  /** With every commit so far in view. */
  latest(): OpenedFiles {
    if (!this.#opened || this.#opened.isReplaced()) {
      const earlier = this.#opened;
      this.#opened = this.#open();
      this.#retiring = Promise.all([this.#retiring, earlier?.tables.root.close()]);
    }
    this.#opened.tables.root.resetReadTxn();
    return this.#opened;
  }

  /** While nothing can be written, asks `finish` to complete the data file in another folder, and if it does, takes that. */
  replace({ tables, isReplaced }: OpenedFiles, from: string, finish: () => boolean): void {
    const move = (): void => {
      if (!finish()) return;
      const data = join(from, DATA_FILE);
      const lock = join(from, "empty");
      writeFileSync(lock, "");
      for (const path of [data, lock]) ownAsStore(path, this.#folder);
      renameSync(lock, join(this.#folder, LOCK_FILE));
      renameSync(data, join(this.#folder, DATA_FILE));
      // Or a power cut could bring the old file back, without what is written from now on.
      const folder = openSync(this.#folder, "r");
      fsyncSync(folder);
      closeSync(folder);
    };
    this.#guard.transactionSync(() => isReplaced() || tables.root.transactionSync(move));
  }

  async release(): Promise<void> {
    if (--this.#users > 0) return;
    this.#closing = Promise.all([this.#retiring, this.#opened?.tables.root.close(), this.#guard.close()])
      .then(() => {})
      .finally(() => inUse.delete(this.#identity));
    return this.#closing;
  }

  #open(): OpenedFiles {
    const lock = join(this.#folder, LOCK_FILE);
    return this.#guard.transactionSync(() => {
      const tables = new Tables(this.#folder);
      const identity = identityOf(lock);
      // Once these files are closed, a new lock file may get the old one's number.
      return { tables, isReplaced: () => this.#opened?.tables !== tables || identityOf(lock) !== identity };
    });
  }
}
