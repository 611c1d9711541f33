// The tables of one LMDB file, and how entries are filed in them.

import { type Database, type Key, open, type RootDatabase } from "lmdb";
import { saltedHash } from "../../base/salted.ts";
import { type Filing, isEvent, isEventTopic, keyOf, type Logged, loggedOf, topicsOf } from "../entries.ts";
import type { KeyRange, KeyValueWrite } from "../key-values.ts";

import { EventIndex } from "./event-index.ts";

const LAST = Number.MAX_SAFE_INTEGER;

export class Tables {
  readonly root: RootDatabase;
  readonly meta: Database<string, string>;
  readonly log: Database<string, number>;
  /** Version 1 filed events here and in `topics`. Later ones are in the index. */
  readonly ids: Database<string, string>;
  /** The hashes of deleted events' ids, so that a retry brings none back. */
  readonly erasedIds: Database<string, string>;
  readonly records: Database<string, number>;
  readonly recordUsers: Database<string, number>;
  readonly lists: Database<string, string>;
  /** While the store is being copied, the keys of `lists` that have changed. */
  readonly changedLists: Database<string, string>;
  readonly #topics: Database<string, [topic: string, position: number]>;
  readonly #index: EventIndex;

  constructor(folder: string) {
    // With overlappingSync, a commit could be read, and its position given out, before it is on the disk.
    // With eventTurnBatching, a commit that fails, as on a full disk, also rejects a promise that no caller can catch.
    this.root = open({
      path: folder,
      noSubdir: false,
      overlappingSync: false,
      eventTurnBatching: false,
      encoding: "string",
    });
    const table = <Of extends Key>(name: string) => this.root.openDB<string, Of>({ name, encoding: "string" });
    this.meta = table("meta");
    this.log = table("log");
    this.ids = table("ids");
    this.erasedIds = table("erasedIds");
    this.records = table("records");
    this.recordUsers = table("recordUsers");
    this.lists = table("lists");
    this.changedLists = table("changedLists");
    this.#topics = table("topics");
    this.#index = new EventIndex(this.root.openDB({ name: "eventIndex", encoding: "binary" }));
  }

  get id(): string {
    return `${this.meta.get("id")}`;
  }

  number(name: string): number {
    return Number(this.meta.get(name) ?? 0);
  }

  /** The entries at the positions after one, and up to another. */
  between(after: number, until: number): Logged[] {
    const found = until > after ? [...this.log.getRange({ start: after + 1, end: until + 1 })] : [];
    return found.map(({ key, value }) => loggedOf(key, value));
  }

  about(topic: string, after: number): Logged[] {
    const filed = Array.from(this.#topics.getKeys({ start: [topic, after + 1], end: [topic, LAST] }), ([, at]) => at);
    const entries = this.#at(filed);
    if (!isEventTopic(topic)) return entries;
    return entries.concat(this.#at(this.#index.find(topic, after)).filter((event) => topicsOf(event).includes(topic)));
  }

  /** Whether an event with this id is stored, or was until its user was deleted. */
  hasHad(id: string): boolean {
    return (
      this.#at(this.#index.find(id, 0)).some((entry) => isEvent(entry) && keyOf(entry.id ?? "") === id) ||
      this.ids.doesExist(id) ||
      (this.meta.doesExist("deletions") && this.erasedIds.doesExist(saltedHash(this.id, id)))
    );
  }

  /** Each with its position, ascending. */
  file(filings: readonly (readonly [Filing, number])[]): void {
    const texts: string[] = [];
    const positions: number[] = [];
    const index = () => this.#index.add(texts.splice(0), positions.splice(0), this.number("expired"));
    for (const [{ text, topics, id, erases }, position] of filings) {
      if (erases) {
        index();
        this.#erase(erases);
      }
      this.log.putSync(position, text, { append: true });
      for (const topic of topics)
        if (isEventTopic(topic)) texts.push(topic);
        else this.#topics.putSync([topic, position], "");
      if (id !== undefined) texts.push(id);
      while (positions.length < texts.length) positions.push(position);
    }
    index();
  }

  /** Removes the events at the positions after those that have expired, and up to this one. */
  expire(until: number): void {
    const after = this.number("expired");
    for (const event of this.between(after, until).filter(isEvent)) {
      this.log.removeSync(event.position);
      for (const topic of topicsOf(event)) this.#topics.removeSync([topic, event.position]);
      if (event.id !== undefined) this.ids.removeSync(keyOf(event.id));
    }
    this.meta.putSync("expired", `${Math.max(after, until)}`);
  }

  listsIn({ from, to, most, isReversed }: KeyRange): [string, string][] {
    const bounds = isReversed
      ? { start: to, end: from, reverse: true, exclusiveStart: true, inclusiveEnd: true }
      : { start: from, end: to };
    return from < to
      ? Array.from(this.lists.getRange({ ...bounds, limit: most }), ({ key, value }) => [key, value])
      : [];
  }

  writeLists({ changes, expected, erases }: KeyValueWrite): boolean {
    if (expected && (this.lists.get(expected[0]) ?? null) !== expected[1]) return false;
    const isCopied = this.meta.doesExist("copying");
    for (const [key, value] of changes) {
      if (value === null) this.lists.removeSync(key);
      else this.lists.putSync(key, value);
      if (isCopied) this.changedLists.putSync(key, "");
    }
    if (erases) this.countDeletion();
    return true;
  }

  countDeletion(): void {
    this.meta.putSync("deletions", `${this.number("deletions") + 1}`);
  }

  /** Of those that are still there. */
  #at(positions: readonly number[]): Logged[] {
    return positions.flatMap((position) => {
      const text = this.log.get(position);
      return text === undefined ? [] : loggedOf(position, text);
    });
  }

  #erase({ topics, key }: Required<Filing>["erases"]): void {
    for (const topic of topics)
      for (const entry of this.about(topic, 0)) {
        this.log.removeSync(entry.position);
        this.#topics.removeSync([topic, entry.position]);
        if (entry.type !== "event" || entry.id === undefined) continue;
        this.ids.removeSync(keyOf(entry.id));
        this.erasedIds.putSync(saltedHash(this.id, keyOf(entry.id)), "");
      }
    for (const { key: slot } of [...this.recordUsers.getRange().filter(({ value }) => value.includes(key))]) {
      this.records.removeSync(slot);
      this.recordUsers.removeSync(slot);
    }
    this.countDeletion();
  }
}
