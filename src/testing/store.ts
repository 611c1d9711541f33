// What every store does. LMDB is held to it in `npm test`, and PostgreSQL and Redis in checks/serving.

import assert from "node:assert/strict";
import { mapValues } from "../base/grouping.ts";
import { type Edit, type EventEntry, erasureOf, type Logged, topics } from "../store/entries.ts";
import type { KeyRange } from "../store/key-values.ts";
import type { StoreOpener } from "../store/open.ts";
import { pagesOf, RECORDS, type Store } from "../store/store.ts";
import type { Contract } from "./contract.ts";

/** Makes an empty store. `reopen` opens that same one again. */
type Maker = () => Promise<{ store: Store; reopen(): Promise<Store> }>;

const event = (user: string | undefined, id?: string, time = 0): EventEntry => ({
  type: "event",
  time,
  mark: [0, 0],
  row: { user, item: "mug" },
  ...(id && { id }),
});
const editOf = (type: Edit["type"], id: string, attributes: Edit["attributes"]): Edit => ({
  type,
  id,
  hidden: true,
  attributes,
  replaces: {},
});
const positions = (entries: readonly Logged[]) => entries.map(({ position }) => position);
const positionsOf = async (store: Store, topic: string) => positions(await store.about(topic, 0));
const scrub = (store: Store) => store.scrub(new AbortController().signal);

const CHECKS: Readonly<Record<string, (make: Maker) => Promise<void>>> = {
  async "gives entries back in order, by position and by topic, also to another that has it open"(make) {
    const { store, reopen } = await make();
    const other = await reopen();
    const edit = editOf("item", "mug", { tags: [], price: 0.1 });
    const entries = [event("ann"), event("bob"), edit, event("ann", undefined, 1_700_000_000_123)];
    assert.deepEqual(await store.append(entries), { stored: 4, position: 4 });
    const page = await other.since(1, 2);
    assert.deepEqual([page.until, page.head], [3, 4]);
    assert.deepEqual(page.entries, [
      { ...entries[1], position: 2 },
      { ...edit, position: 3 },
    ]);
    assert.equal(page.store, (await store.since(0, 0)).store);
    assert.notEqual(page.store, (await (await make()).store.since(0, 0)).store);
    assert.deepEqual(await other.about(topics.userEvents("ann"), 1), [{ ...entries[3], position: 4 }]);
    assert.deepEqual(await positionsOf(other, topics.changes), [3]);
    assert.deepEqual((await other.since(4, 10)).entries, []);
  },

  async "stores an id once, within a batch, across batches and under concurrent writers"(make) {
    const { store } = await make();
    assert.equal((await store.append([event("a", "1"), event("a", "1"), event("a"), event("a")])).stored, 3);
    const receipts = await Promise.all(
      Array.from({ length: 20 }, (_, turn) => store.append([event("a", `${turn % 5}`)])),
    );
    assert.equal(
      receipts.reduce((sum, { stored }) => sum + stored, 0),
      4,
    );
    assert.deepEqual(positions((await store.since(0, 100)).entries), [1, 2, 3, 4, 5, 6, 7]);
  },

  async "keeps apart any texts"(make) {
    const { store } = await make();
    const ids = [
      "a",
      "a\0",
      'a"',
      "a\\",
      "A",
      "7",
      "07",
      "\ud800",
      "\udfff",
      "é",
      "e\u0301",
      "log",
      "\u0001".repeat(256),
      "😀",
    ];
    await store.append(ids.map((id) => event(id, id)));
    for (const [place, id] of ids.entries())
      assert.deepEqual(await store.about(topics.userEvents(id), 0), [{ ...event(id, id), position: place + 1 }]);
  },

  async "a deletion removes a user's events, edits and records, and no retry brings them back"(make) {
    const { store } = await make();
    await store.append([event("ann", "1"), event("anne"), editOf("user", "ann", { age: 3 })]);
    await Promise.all([store.record("ann's", ["x", "ann"]), store.record("anne's", ["anne"])]);
    await store.append([erasureOf("ann", 5, "salt")]);
    await store.append([event("ann", "1"), event("ann", "2")]);
    assert.deepEqual(positions((await store.since(0, 10)).entries), [2, 4, 5]);
    assert.deepEqual(await positionsOf(store, topics.userEvents("ann")), [5]);
    assert.deepEqual(await positionsOf(store, topics.changes), [4]);
    assert.deepEqual(await positionsOf(store, topics.userEdits("ann")), []);
    assert.deepEqual(await store.records(), ["anne's"]);
  },

  async "a scrub loses nothing, not even what is written meanwhile or by another that has it open"(make) {
    const { store, reopen } = await make();
    const other = await reopen();
    const guest = { ...event(undefined, 'g"\\1'), row: { session: "s", item: "mug" } };
    await store.append([
      event("ann", "1"),
      guest,
      event("bob", "2"),
      erasureOf("ann", 5, "salt"),
      erasureOf("session:s", 5, "salt"),
    ]);
    await store.record("bob's", ["bob"]);
    const { store: id } = await store.since(0, 0);
    async function write(): Promise<void> {
      for (let turn = 0; turn < 20; turn++) await store.append([event("bob", `b${turn}`)]);
    }
    await Promise.all([write(), scrub(other)]);
    const again = [event("ann", "1"), guest, event("bob", "2"), event("bob", "b3"), event("cat")];
    assert.equal((await store.append(again)).stored, 1);
    for (const one of [store, other, await reopen()]) {
      const page = await one.since(0, 0);
      assert.deepEqual([page.store, page.head], [id, 26]);
      assert.equal((await positionsOf(one, topics.userEvents("bob"))).length, 21);
      assert.deepEqual(await one.records(), ["bob's"]);
      assert.deepEqual(await positionsOf(one, topics.guestEvents("s")), []);
    }
  },

  async "keeps a table in the order of its keys, and writes to it only if a value is as expected"(make) {
    const { lists } = (await make()).store;
    const changes = ["b/2", "a", "b/1", "b/10", "c"].map((key) => [key, `"é${key}"`] as const);
    assert.equal(await lists.write({ changes, expected: ["a", null] }), true);
    assert.equal(await lists.write({ changes: [["d", "lost"]], expected: ["a", null] }), false);
    assert.equal(await lists.write({ changes: [["c", null]], expected: ["a", '"éa"'] }), true);
    assert.deepEqual(await lists.get(["b/1", "c", "d"]), ['"éb/1"', null, null]);
    const keysIn = async (range: Omit<KeyRange, "most">, most = 9) =>
      (await lists.range({ ...range, most })).map(([key]) => key);
    assert.deepEqual(await keysIn({ from: "a", to: "b/2" }), ["a", "b/1", "b/10"]);
    assert.deepEqual(await keysIn({ from: "a", to: "b/2", isReversed: true }), ["b/10", "b/1", "a"]);
    assert.deepEqual(await keysIn({ from: "b", to: "~", isReversed: true }, 1), ["b/2"]);
    assert.deepEqual(await keysIn({ from: "c", to: "a" }), []);
  },

  async "loses no change to that table while it is scrubbed"(make) {
    const { store } = await make();
    const keyOf = (row: number) => `row/${`${row}`.padStart(5, "0")}`;
    await store.lists.write({ changes: Array.from({ length: 11_000 }, (_, row) => [keyOf(row), "old"]), erases: true });
    let isScrubbed = false;
    const scrubbing = scrub(store).finally(() => {
      isScrubbed = true;
    });
    let turns = 0;
    for (; !isScrubbed && turns < 5000; turns++)
      await store.lists.write({
        changes: [
          [keyOf(2 * turns), "new"],
          [keyOf(2 * turns + 1), null],
        ],
      });
    await scrubbing;
    const values = (await store.lists.range({ from: "row/", to: "row/~", most: 20_000 })).map(([, value]) => value);
    assert.deepEqual(values, [...new Array(turns).fill("new"), ...new Array(11_000 - 2 * turns).fill("old")]);
  },

  async "pages through a long log, and keeps only the latest records"(make) {
    const { store } = await make();
    for (let turn = 0; turn < 3; turn++) await store.append(Array.from({ length: 900 }, (_, user) => event(`${user}`)));
    const found: number[] = [];
    for await (const { entries } of pagesOf(store, 5)) found.push(...positions(entries));
    assert.deepEqual(
      found,
      Array.from({ length: 2695 }, (_, place) => place + 6),
    );
    for (let from = 0; from < RECORDS + 1000; from += 1000)
      await Promise.all(Array.from({ length: 1000 }, (_, place) => store.record(`${from + place}`, [])));
    const kept = (await store.records()).map(Number);
    assert.deepEqual([kept.length, Math.min(...kept)], [RECORDS, 1000]);
  },

  async "finds each of many events by its user and its id, and removes those that expire, even during a scrub"(make) {
    const { store } = await make();
    const events = Array.from({ length: 15_000 }, (_, id) => event(id % 4 === 0 ? "busy" : `u${id % 999}`, `${id}`));
    await store.append([editOf("item", "mug", {}), erasureOf("gone", 5, "salt")]);
    for (let from = 0; from < events.length; from += 1000) await store.append(events.slice(from, from + 1000));
    async function checkFound(expired: number): Promise<void> {
      for (const user of ["busy", "u1", "u998", "nobody"])
        assert.deepEqual(
          await positionsOf(store, topics.userEvents(user)),
          events.flatMap(({ row }, place) => (row.user === user && place + 3 > expired ? place + 3 : [])),
        );
      assert.deepEqual([await store.expired(), await positionsOf(store, topics.changes)], [expired, [1, 2]]);
      assert.equal((await store.append(events.filter((_, place) => place > expired && place % 17 === 0))).stored, 0);
    }
    await checkFound(0);
    const scrubbing = scrub(store);
    for (const until of [900, 1800, 2700, 3600, 900]) await store.expire(until);
    await scrubbing;
    await checkFound(3600);
    assert.equal((await store.append([events[0], events[3597], events[3598]])).stored, 2);
  },
};

/** Each call of `freshAddress` gives one that has no store yet. */
export const storeContract = (open: StoreOpener, freshAddress: () => string): Contract => ({
  ...mapValues(CHECKS, (check) => async () => {
    const opened: Store[] = [];
    async function openAt(address: string, create: boolean): Promise<Store> {
      const store = await open(address, { create });
      opened.push(store);
      return store;
    }
    try {
      await check(async () => {
        const address = freshAddress();
        return { store: await openAt(address, true), reopen: () => openAt(address, false) };
      });
    } finally {
      for (const store of opened.reverse()) await store.close();
    }
  }),
  "only a server makes one": () => assert.rejects(open(freshAddress(), { create: false }), /There is no store/),
});
