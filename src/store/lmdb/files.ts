// A store's files, as this process has them open. Several processes of one machine may.
//
// They are opened, written, replaced and closed only under the guard, since LMDB's own locks are not enough. On opening,
// the library reads the number of the last commit and later stores it in the lock file, with no lock. A commit in between
// is then written over by the next, which loses its events or crashes. Reading needs no guard.
//
// To put a new data file in the old one's place, an empty lock file is put in the old one's first. Each process looks for
// that before it reads or writes, and then opens the folder afresh.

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
import { RecsmithError } from "../../base/errors.ts";
import { Guard, inTurn } from "./guard.ts";
import { Tables } from "./tables.ts";

export const DATA_FILE = "data.mdb";
export const LOCK_FILE = "lock.mdb";
export const GUARD_FILE = "guard.mdb";

/** A held guard takes one thread of Node's pool, and a commit off the main thread needs another. */
const HAS_SPARE_THREAD = Number(process.env.UV_THREADPOOL_SIZE ?? 4) > 1;

export interface OpenedFiles {
  readonly tables: Tables;
  /** Whether the folder has other files by now. */
  isReplaced(): boolean;
}

/** The writes that wait for one commit. */
interface Batch {
  readonly works: ((tables: Tables) => unknown)[];
  readonly results: Promise<Promise<unknown>[]>;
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

async function openGuard(folder: string): Promise<Guard> {
  const isAdded = existsSync(join(folder, DATA_FILE)) && !existsSync(join(folder, GUARD_FILE));
  const guard = await Guard.open(join(folder, GUARD_FILE));
  // Before the data is opened, since closing that would clear the other's places in the table of readers.
  if (!guard.claimProcessId()) {
    await guard.close();
    throw new RecsmithError(
      `The store in ${folder} is open in another container with the same process id (${process.pid}), and LMDB cannot tell the two apart. Let them share a PID namespace, or use a PostgreSQL store.`,
    );
  }
  if (isAdded && process.getuid?.() === 0)
    for (const name of [GUARD_FILE, `${GUARD_FILE}-lock`]) ownAsStore(join(folder, name), folder);
  return guard;
}

/**
 * By their guard. A process that opens a lock file twice loses its POSIX locks on it, and the next to come would then
 * take itself for the only one, and clear the table of locks.
 */
const inUse = new Map<string | undefined, StoreFiles>();

export class StoreFiles {
  readonly #folder: string;
  readonly #guard: Guard;
  readonly #identity: string | undefined;
  #opened: OpenedFiles | undefined;
  #batch: Batch | undefined;
  #users = 0;

  /** Each call is to be matched by a `release`. */
  static take(folder: string): Promise<StoreFiles> {
    return inTurn(async () => {
      const files = inUse.get(identityOf(join(folder, GUARD_FILE))) ?? new StoreFiles(folder, await openGuard(folder));
      files.#users++;
      return files;
    });
  }

  private constructor(folder: string, guard: Guard) {
    this.#folder = resolve(folder);
    this.#guard = guard;
    this.#identity = identityOf(join(folder, GUARD_FILE));
    inUse.set(this.#identity, this);
  }

  /** With every commit so far in view. */
  async read<Result>(work: (tables: Tables, opened: OpenedFiles) => Result): Promise<Result> {
    const opened = this.#opened;
    if (!opened || opened.isReplaced()) return this.#guarded((latest) => work(latest.tables, latest));
    opened.tables.root.resetReadTxn();
    return work(opened.tables, opened);
  }

  /** All of the work is stored, or none if it throws. */
  async write<Result>(work: (tables: Tables) => Result): Promise<Result> {
    this.#batch ??= this.#newBatch();
    const { works, results } = this.#batch;
    const place = works.push(work) - 1;
    return (await results)[place] as Promise<Result>;
  }

  /** While nothing can be written, asks `finish` to complete the data file in another folder, and if it does, takes that. */
  replace({ isReplaced }: OpenedFiles, from: string, finish: () => boolean): Promise<void> {
    return this.#guarded(() => {
      if (isReplaced() || !finish()) return;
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
    });
  }

  release(): Promise<void> {
    return inTurn(async () => {
      if (--this.#users > 0) return;
      inUse.delete(this.#identity);
      await this.#guard.hold(() => this.#close()).finally(() => this.#guard.close());
    });
  }

  #newBatch(): Batch {
    const works: Batch["works"] = [];
    const end = (): void => {
      if (this.#batch?.works === works) this.#batch = undefined;
    };
    const results = this.#guarded(async ({ tables }) => {
      end();
      const { root } = tables;
      // Two threads that both find the map too small for what others wrote race to grow it. This read does so first.
      tables.number("head");
      const written = works.map(async (work) =>
        HAS_SPARE_THREAD ? root.childTransaction(() => work(tables)) : root.transactionSync(() => work(tables)),
      );
      // The writers hear of a failure only once the guard is let go, by when Node would call its cause unhandled.
      await Promise.all(written.map((one) => one.catch((error) => void error?.commitError?.catch(() => {}))));
      return written;
    });
    return { works, results: results.finally(end) };
  }

  /** On the files that the folder has, with every commit in view. */
  #guarded<Result>(work: (opened: OpenedFiles) => Result | Promise<Result>): Promise<Result> {
    return inTurn(() =>
      this.#guard.hold(async () => {
        if (this.#opened?.isReplaced()) await this.#close();
        this.#opened ??= this.#open();
        this.#opened.tables.root.resetReadTxn();
        return work(this.#opened);
      }),
    );
  }

  #open(): OpenedFiles {
    const lock = join(this.#folder, LOCK_FILE);
    const tables = new Tables(this.#folder);
    const identity = identityOf(lock);
    // Once these files are closed, a new lock file may get the old one's number.
    return { tables, isReplaced: () => this.#opened?.tables !== tables || identityOf(lock) !== identity };
  }

  async #close(): Promise<void> {
    const opened = this.#opened;
    this.#opened = undefined;
    await opened?.tables.root.close();
  }
}
