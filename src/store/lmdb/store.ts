// A store in a folder. Several processes of one machine may have it open.
//
// A scrub puts a new data file in the old one's place, and first removes the lock file. Each process looks for that
// before it reads, and again once it holds the right to write, and then opens the folder afresh.

import { randomUUID } from "node:crypto";
import { closeSync, fsyncSync, openSync, renameSync, rmSync, statSync } from "node:fs";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { open, type RootDatabase } from "lmdb";
import { messageOf, RecsmithError } from "../../base/errors.ts";
import { listFiles } from "../../base/folder.ts";
import type { Entry, Erasure, Logged } from "../entries.ts";
import { filingOf, keyOf, STORE_VERSION, topics, upgraded } from "../entries.ts";
import type { Page, Receipt, Store } from "../store.ts";
import { checkVersion, RECORDS, StoreDown } from "../store.ts";
import { copyBulk, copyRest } from "./rewrite.ts";
import { Tables } from "./tables.ts";

const [DATA_FILE, LOCK_FILE] = ["data.mdb", "lock.mdb"];
/** An empty database, whose lock keeps any process from opening the two files while they are being replaced. */
const GUARD_FILE = "guard.mdb";
const COPY_PREFIX = "copy-";
const MOST_TRIES = 3;

export async function openLmdb(folder: string, create: boolean): Promise<Store> {
  const files = await listFiles(folder);
  if (!files.includes(DATA_FILE)) {
    if (!create) throw new RecsmithError(`There is no store in ${folder}.`);
    if (files.some((file) => ![LOCK_FILE, "lost+found"].includes(file) && !file.startsWith(GUARD_FILE)))
      throw new RecsmithError(`${folder} holds other files and is not a store. Choose a new or empty folder.`);
    await mkdir(folder, { recursive: true, mode: 0o700 });
  }
  const store = new LmdbStore(folder);
  try {
    store.start(create);
    return store;
  } catch (error) {
    await store.close();
    throw error;
  }
}

class LmdbStore implements Store {
  readonly label: string;
  readonly #guard: RootDatabase;
  #opened: { readonly tables: Tables; readonly lock: bigint | undefined };
  #closing: Promise<unknown> = Promise.resolve();

  constructor(folder: string) {
    this.label = folder;
    this.#guard = open({ path: join(folder, GUARD_FILE), noSubdir: true, overlappingSync: false });
    this.#opened = this.#open();
  }

  /** Only a server upgrades a store, since one of an earlier release may have it open until then. */
  start(isServer: boolean): void {
    const { tables } = this.#opened;
    const version = tables.number("version");
    checkVersion(this.label, version);
    if (version === STORE_VERSION || (version > 0 && !isServer)) return;
    tables.root.transactionSync(() => {
      if (!tables.meta.doesExist("id")) tables.meta.putSync("id", randomUUID());
      for (const { position, ...entry } of tables.about(topics.changes, 0)) {
        if (entry.type !== "deletion") continue;
        tables.log.putSync(position, filingOf(upgraded(entry, tables.id)).text);
        tables.meta.putSync("deletions", `${tables.number("deletions") + 1}`);
      }
      tables.meta.putSync("version", `${STORE_VERSION}`);
    });
  }

  append(entries: readonly (Entry | Erasure)[]): Promise<Receipt> {
    const filings = entries.map(filingOf);
    return this.#write((tables) => {
      const head = tables.number("head");
      let position = head;
      for (const filing of filings)
        if (filing.id === undefined || !tables.hasHad(filing.id)) tables.file(filing, ++position);
      tables.meta.putSync("head", `${position}`);
      return { stored: position - head, position };
    });
  }

  async since(after: number, most: number): Promise<Page> {
    const tables = this.#latest();
    const head = tables.number("head");
    const until = Math.min(head, after + most);
    return { store: tables.id, until, head, entries: tables.between(after, until) };
  }

  async about(topic: string, after: number): Promise<Logged[]> {
    return this.#latest().about(topic, after);
  }

  record(text: string, users: readonly string[]): Promise<void> {
    return this.#write((tables) => {
      const count = tables.number("records") + 1;
      tables.meta.putSync("records", `${count}`);
      tables.records.putSync(count % RECORDS, text);
      tables.recordUsers.putSync(count % RECORDS, users.map(keyOf).join());
    });
  }

  async records(): Promise<string[]> {
    return [...this.#latest().records.getRange()].map(({ value }) => value);
  }

  async scrub(signal: AbortSignal): Promise<void> {
    for (let tries = 0; ; tries++) {
      const tables = this.#latest();
      if (tables.number("scrubbed") === tables.number("deletions")) break;
      if (tries === MOST_TRIES)
        throw new RecsmithError(`Users were deleted from ${this.label} each time that it was copied.`);
      await this.#replace(tables, signal).catch((error) => {
        // Another process has done it meanwhile.
        if (signal.aborted || this.#latest() === tables) throw error;
      });
    }
    // Those of scrubs that were killed, or have been overtaken.
    for (const file of await listFiles(this.label))
      if (file.startsWith(COPY_PREFIX)) await rm(join(this.label, file), { recursive: true, force: true });
  }

  async close(): Promise<void> {
    await Promise.all([this.#closing, this.#opened.tables.root.close(), this.#guard.close()]);
  }

  /** It changes nothing if a deletion comes while it copies. */
  async #replace(tables: Tables, signal: AbortSignal): Promise<void> {
    const [deletions, folder] = [tables.number("deletions"), await mkdtemp(join(this.label, COPY_PREFIX))];
    const copy = new Tables(folder);
    try {
      const copied = await copyBulk(tables, copy, signal);
      this.#guard.transactionSync(() =>
        tables.root.transactionSync(() => {
          if (this.#opened.tables !== tables || this.#isReplaced() || tables.number("deletions") !== deletions) return;
          copyRest(tables, copy, copied);
          rmSync(join(this.label, LOCK_FILE));
          renameSync(join(folder, DATA_FILE), join(this.label, DATA_FILE));
          // Or a power cut could bring the old file back, without what is written from now on.
          const directory = openSync(this.label, "r");
          fsyncSync(directory);
          closeSync(directory);
        }),
      );
    } finally {
      await copy.root.close();
      await rm(folder, { recursive: true, force: true });
    }
  }

  #lock(): bigint | undefined {
    return statSync(join(this.label, LOCK_FILE), { bigint: true, throwIfNoEntry: false })?.ino;
  }

  #isReplaced(): boolean {
    return this.#lock() !== this.#opened.lock;
  }

  #open(): { tables: Tables; lock: bigint | undefined } {
    return this.#guard.transactionSync(() => ({ tables: new Tables(this.label), lock: this.#lock() }));
  }

  #latest(): Tables {
    const { tables } = this.#opened;
    if (this.#isReplaced()) {
      this.#opened = this.#open();
      this.#closing = Promise.all([this.#closing, tables.root.close()]);
    }
    this.#opened.tables.root.resetReadTxn();
    return this.#opened.tables;
  }

  async #write<Result>(work: (tables: Tables) => Result): Promise<Result> {
    try {
      for (;;) {
        const tables = this.#latest();
        const isCurrent = () => this.#opened.tables === tables && !this.#isReplaced();
        // A plain transaction would keep the puts that came before a throw.
        const done = await tables.root.childTransaction(() => (isCurrent() ? { result: work(tables) } : undefined));
        if (done) return done.result;
      }
    } catch (error) {
      const cause = await (error as { commitError?: Promise<never> }).commitError?.catch((reason) => reason);
      throw new StoreDown(`The store in ${this.label} cannot be written: ${messageOf(cause ?? error)}.`);
    }
  }
}
