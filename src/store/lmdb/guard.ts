// A lock between the processes of one machine, which ends with its holder. Node has none, so it is an empty database's.

import { setTimeout } from "node:timers/promises";
import type { RootDatabase } from "lmdb";
import * as lmdb from "lmdb";
import { messageOf } from "../../base/errors.ts";

const MOST_TRIES = 20;
const MDB_RDONLY = 0x20000;

let last: Promise<unknown> = Promise.resolve();

/**
 * One at a time in this process, whatever the store. Or two processes could each hold one guard and wait for the other's,
 * and held guards could take every thread of Node's pool, with none left to commit.
 */
export function inTurn<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  const done = last.then(work);
  last = done.catch(() => {});
  return done;
}

export class Guard {
  readonly #root: RootDatabase;

  /**
   * The last process to close a database destroys its mutexes, and one that is opening it just then cannot lock them.
   * They are made anew once no process has it open.
   */
  static async open(path: string): Promise<Guard> {
    const options = { path, noSubdir: true, overlappingSync: false };
    for (let tries = 1; ; tries++) {
      // Unlike `open`, this leaves a way to close the files when the first transaction fails.
      const Root = lmdb.openAsClass(options) as unknown as RootClass;
      try {
        return new Guard(new Root(null, { ...options, isRoot: true }));
      } catch (error) {
        await Root.prototype.close.call({ isRoot: true });
        if (tries === MOST_TRIES) throw error;
        await setTimeout(tries * (1 + (process.pid % 7)));
      }
    }
  }

  private constructor(root: RootDatabase) {
    this.#root = root;
  }

  /**
   * LMDB knows a reader by its process id, and at its first read locks the byte of that number until it closes. False if a
   * process of another container has that lock. The library's own reads would try again for ten seconds, and then crash.
   */
  claimProcessId(): boolean {
    const { Txn } = (lmdb as unknown as { nativeAddon: NativeAddon }).nativeAddon;
    try {
      new Txn((this.#root as unknown as { env: object }).env, MDB_RDONLY).abort();
      return true;
    } catch (error) {
      // The C library's words for EAGAIN are all that the error has.
      return !messageOf(error).includes("temporarily unavailable");
    }
  }

  /** To be called in a turn. Another thread does the waiting. */
  hold<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    return this.#root.transaction(work) as Promise<Result>;
  }

  close(): Promise<void> {
    return this.#root.close();
  }
}

interface NativeAddon {
  readonly Txn: new (environment: object, flags: number) => { abort(): void };
}

interface RootClass {
  new (name: null, options: object): RootDatabase;
  readonly prototype: RootDatabase;
}
