// A store in a folder.

import { randomUUID } from "node:crypto";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, RecsmithError } from "../../base/errors.ts";
import { listFiles } from "../../base/folder.ts";
import { lazy } from "../../base/lazy.ts";
import {
  type Entry,
  type Erasure,
  filingOf,
  filingsOf,
  keyOf,
  type Logged,
  STORE_VERSION,
  topics,
  upgraded,
} from "../entries.ts";
import type { KeyValues } from "../key-values.ts";
import { checkVersion, type Page, RECORDS, type Receipt, type Store, StoreDown } from "../store.ts";
import { DATA_FILE, GUARD_FILE, LOCK_FILE, type OpenedFiles, StoreFiles } from "./files.ts";
import { copyBulk, copyRest } from "./rewrite.ts";
import { Tables } from "./tables.ts";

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
  const store = new LmdbStore(folder, await StoreFiles.take(folder));
  try {
    await store.start(create);
    return store;
  } catch (error) {
    await store.close();
    throw error;
  }
}

class LmdbStore implements Store {
  readonly label: string;
  readonly #files: StoreFiles;
  readonly close = lazy(() => this.#files.release());
  readonly lists: KeyValues = {
    get: (keys) => this.#files.read(({ lists }) => keys.map((key) => lists.get(key) ?? null)),
    range: (range) => this.#files.read((tables) => tables.listsIn(range)),
    write: (write) => this.#write((tables) => tables.writeLists(write)),
  };

  constructor(folder: string, files: StoreFiles) {
    this.label = folder;
    this.#files = files;
  }

  /** Only a server upgrades a store, since one of an earlier release may have it open until then. */
  async start(isServer: boolean): Promise<void> {
    const version = await this.#files.read((tables) => tables.number("version"));
    checkVersion(this.label, version);
    if (version === STORE_VERSION || (version > 0 && !isServer)) return;
    await this.#write((tables) => {
      if (!tables.meta.doesExist("id")) tables.meta.putSync("id", randomUUID());
      for (const { position, ...entry } of tables.about(topics.changes, 0)) {
        if (entry.type !== "deletion") continue;
        tables.log.putSync(position, filingOf(upgraded(entry, tables.id)).text);
        tables.countDeletion();
      }
      tables.meta.putSync("version", `${STORE_VERSION}`);
    });
  }

  append(entries: readonly (Entry | Erasure)[]): Promise<Receipt> {
    const filings = filingsOf(entries);
    return this.#write((tables) => {
      const head = tables.number("head");
      const fresh = filings.filter(({ id }) => id === undefined || !tables.hasHad(id));
      const position = head + fresh.length;
      tables.file(fresh.map((filing, place) => [filing, head + 1 + place]));
      tables.meta.putSync("head", `${position}`);
      return { stored: position - head, position };
    });
  }

  since(after: number, most: number): Promise<Page> {
    return this.#files.read((tables) => {
      const head = tables.number("head");
      const until = Math.min(head, after + most);
      return { store: tables.id, until, head, entries: tables.between(after, until) };
    });
  }

  about(wanted: string | readonly string[], after: number): Promise<Logged[]> {
    return this.#files.read((tables) => [wanted].flat().flatMap((topic) => tables.about(topic, after)));
  }

  expired(): Promise<number> {
    return this.#files.read((tables) => tables.number("expired"));
  }

  expire(until: number): Promise<void> {
    return this.#write((tables) => tables.expire(until));
  }

  record(text: string, users: readonly string[]): Promise<void> {
    return this.#write((tables) => {
      const count = tables.number("records") + 1;
      tables.meta.putSync("records", `${count}`);
      tables.records.putSync(count % RECORDS, text);
      tables.recordUsers.putSync(count % RECORDS, users.map(keyOf).join());
    });
  }

  records(): Promise<string[]> {
    return this.#files.read((tables) => [...tables.records.getRange()].map(({ value }) => value));
  }

  async scrub(signal: AbortSignal): Promise<void> {
    for (let tries = 0; ; tries++) {
      // If there is nothing left to scrub after this listing, they are of scrubs that were killed or overtaken.
      const copies = (await listFiles(this.label)).filter((file) => file.startsWith(COPY_PREFIX));
      const { opened, scrubbed, deletions } = await this.#files.read((tables, opened) => ({
        opened,
        scrubbed: tables.number("scrubbed"),
        deletions: tables.number("deletions"),
      }));
      if (scrubbed === deletions) {
        for (const copy of copies) await rm(join(this.label, copy), { recursive: true, force: true, maxRetries: 3 });
        return;
      }
      if (tries === MOST_TRIES)
        throw new RecsmithError(`Users were deleted from ${this.label} each time that it was copied.`);
      await this.#replace(opened, deletions, signal).catch((error) => {
        // Another process has done it meanwhile.
        if (signal.aborted || !opened.isReplaced()) throw error;
      });
    }
  }

  /** It changes nothing if a deletion comes while it copies. */
  async #replace(opened: OpenedFiles, deletions: number, signal: AbortSignal): Promise<void> {
    const { tables } = opened;
    const folder = await mkdtemp(join(this.label, COPY_PREFIX));
    const copy = new Tables(folder);
    try {
      await this.#write(({ meta }) => opened.isReplaced() || meta.putSync("copying", ""));
      const copied = await copyBulk(opened, copy, signal);
      await this.#files.replace(opened, folder, () => {
        const isWhole = tables.number("deletions") === deletions;
        if (isWhole) copyRest(tables, copy, copied);
        return isWhole;
      });
    } finally {
      await copy.root.close();
      await rm(folder, { recursive: true, force: true });
    }
  }

  async #write<Result>(work: (tables: Tables) => Result): Promise<Result> {
    try {
      return await this.#files.write(work);
    } catch (error) {
      const cause = await (error as { commitError?: Promise<never> }).commitError?.catch((reason) => reason);
      throw new StoreDown(`The store in ${this.label} cannot be written: ${messageOf(cause ?? error)}.`);
    }
  }
}
