// A store in a folder. Several processes of one machine may have it open.

import { randomUUID } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { type Database, type Key, open, type RootDatabase } from "lmdb";
import { messageOf, RecsmithError } from "../base/errors.ts";
import { listFiles } from "../base/folder.ts";
import { groupBy } from "../base/grouping.ts";
import { type Entry, type Filing, filingOf, keyOf, type Logged, loggedOf, STORE_VERSION } from "./entries.ts";
import {
  checkVersion,
  hourOf,
  latestHour,
  OverQuota,
  type Page,
  type Quota,
  RECORDS,
  type Receipt,
  type Store,
  StoreDown,
} from "./store.ts";

const DATA_FILE = "data.mdb";
const LAST = Number.MAX_SAFE_INTEGER;

export async function openLmdb(folder: string, create: boolean): Promise<Store> {
  const files = await listFiles(folder);
  if (!files.includes(DATA_FILE)) {
    if (!create) throw new RecsmithError(`There is no store in ${folder}.`);
    if (files.some((file) => !["lock.mdb", "lost+found"].includes(file)))
      throw new RecsmithError(`${folder} holds other files and is not a store. Choose a new or empty folder.`);
    await mkdir(folder, { recursive: true, mode: 0o700 });
  }
  // With overlappingSync, a commit could be read, and its position given out, before it is on the disk.
  const root = open({ path: folder, noSubdir: false, overlappingSync: false, encoding: "string" });
  try {
    return new LmdbStore(folder, root);
  } catch (error) {
    await root.close();
    throw error;
  }
}

class LmdbStore implements Store {
  readonly label: string;
  readonly #root: RootDatabase;
  readonly #meta: Database<string, string>;
  readonly #log: Database<string, number>;
  readonly #topics: Database<string, [topic: string, position: number]>;
  readonly #ids: Database<string, string>;
  readonly #hours: Database<string, number>;
  readonly #records: Database<string, number>;
  readonly #recordUsers: Database<string, number>;

  constructor(label: string, root: RootDatabase) {
    const table = <Of extends Key>(name: string) => root.openDB<string, Of>({ name, encoding: "string" });
    this.label = label;
    this.#root = root;
    this.#meta = table("meta");
    checkVersion(label, this.#number("version"));
    this.#log = table("log");
    this.#topics = table("topics");
    this.#ids = table("ids");
    this.#hours = table("hours");
    this.#records = table("records");
    this.#recordUsers = table("recordUsers");
    root.transactionSync(() => {
      if (this.#meta.doesExist("id")) return;
      this.#meta.putSync("id", randomUUID());
      this.#meta.putSync("version", `${STORE_VERSION}`);
    });
  }

  append(entries: readonly Entry[], quota: Quota): Promise<Receipt> {
    const [filings, hour] = [entries.map(filingOf), latestHour(entries)];
    return this.#write(() => {
      const head = this.#number("head");
      const fresh = filings.filter(({ id }) => id === undefined || this.#claim(id));
      for (const [owner, own] of groupBy(fresh, (filing) => filing.owner))
        if (
          owner &&
          head - quota.after + own.length > quota.most &&
          this.#count(owner, quota.after) + own.length > quota.most
        )
          throw new OverQuota(owner, quota);
      for (const [place, filing] of fresh.entries()) this.#file(filing, head + place + 1);
      const [reached = Number.NEGATIVE_INFINITY] = this.#hours.getKeys({ reverse: true, limit: 1 });
      if (hour !== undefined && hour > reached) this.#hours.putSync(hour, `${head}`);
      this.#meta.putSync("head", `${head + fresh.length}`);
      return { stored: fresh.length, position: head + fresh.length };
    });
  }

  async since(after: number, most: number): Promise<Page> {
    this.#root.resetReadTxn();
    const head = this.#number("head");
    const until = Math.min(head, after + most);
    const found = until > after ? [...this.#log.getRange({ start: after + 1, end: until + 1 })] : [];
    return {
      store: `${this.#meta.get("id")}`,
      until,
      head,
      entries: found.map(({ key, value }) => loggedOf(key, value)),
    };
  }

  async about(topic: string, after: number): Promise<Logged[]> {
    this.#root.resetReadTxn();
    return this.#positions(topic, after).flatMap((position) => {
      const text = this.#log.get(position);
      return text === undefined ? [] : loggedOf(position, text);
    });
  }

  async before(time: number): Promise<number> {
    this.#root.resetReadTxn();
    const [first] = this.#hours.getRange({ start: hourOf(time), limit: 1 });
    return first ? Number(first.value) : this.#number("head");
  }

  record(text: string, users: readonly string[]): Promise<void> {
    return this.#write(() => {
      const count = this.#number("records") + 1;
      this.#meta.putSync("records", `${count}`);
      this.#records.putSync(count % RECORDS, text);
      this.#recordUsers.putSync(count % RECORDS, users.map(keyOf).join());
    });
  }

  async records(): Promise<string[]> {
    this.#root.resetReadTxn();
    return [...this.#records.getRange()].map(({ value }) => value);
  }

  close(): Promise<void> {
    return this.#root.close();
  }

  /** A plain transaction would keep the puts that came before a throw. */
  async #write<Result>(work: () => Result): Promise<Result> {
    try {
      return await this.#root.childTransaction(work);
    } catch (error) {
      if (error instanceof RecsmithError) throw error;
      const cause = await (error as { commitError?: Promise<never> }).commitError?.catch((reason) => reason);
      throw new StoreDown(`The store in ${this.label} cannot be written: ${messageOf(cause ?? error)}.`);
    }
  }

  #number(name: string): number {
    return Number(this.#meta.get(name) ?? 0);
  }

  #claim(id: string): boolean {
    if (this.#ids.doesExist(id)) return false;
    this.#ids.putSync(id, "");
    return true;
  }

  #positions(topic: string, after: number): number[] {
    return [...this.#topics.getKeys({ start: [topic, after + 1], end: [topic, LAST] })].map(([, position]) => position);
  }

  #count(topic: string, after: number): number {
    return this.#topics.getKeysCount({ start: [topic, after + 1], end: [topic, LAST] });
  }

  #file({ text, topics, erases }: Filing, position: number): void {
    if (erases) this.#erase(erases);
    this.#log.putSync(position, text, { append: true });
    for (const topic of topics) this.#topics.putSync([topic, position], "");
  }

  #erase({ topics, key }: Required<Filing>["erases"]): void {
    for (const topic of topics)
      for (const position of this.#positions(topic, 0)) {
        this.#log.removeSync(position);
        this.#topics.removeSync([topic, position]);
      }
    for (const { key: slot } of [...this.#recordUsers.getRange().filter(({ value }) => value.includes(key))]) {
      this.#records.removeSync(slot);
      this.#recordUsers.removeSync(slot);
    }
  }
}
