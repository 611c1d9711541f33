// What every store does. LMDB is held to it in `npm test`, and PostgreSQL and Redis in checks/serving.

import { expect, onTestFinished, test } from "vitest";
import { erasureOf, topics } from "../../src/store/entries.ts";
import { openStore } from "../../src/store/open.ts";
import { pagesOf, RECORDS } from "../../src/store/store.ts";

const event = (user, id, time = 0) => ({
  type: "event",
  time,
  mark: [0, 0],
  row: { user, item: "mug" },
  ...(id && { id }),
});
const positions = (entries) => entries.map(({ position }) => position);

export function storeContract(freshAddress) {
  async function opened(address = freshAddress(), create = true) {
    const store = await openStore(address, { create });
    onTestFinished(() => store.close());
    return store;
  }

  test("gives entries back in order, by position and by topic, also to another that has it open", async () => {
    const address = freshAddress();
    const store = await opened(address);
    const other = await opened(address, false);
    const edit = { type: "item", id: "mug", hidden: true, attributes: { tags: [], price: 0.1 }, replaces: {} };
    const entries = [event("ann"), event("bob"), edit, event("ann", undefined, 1_700_000_000_123)];
    expect(await store.append(entries)).toEqual({ stored: 4, position: 4 });
    const page = await other.since(1, 2);
    expect(page).toMatchObject({
      until: 3,
      head: 4,
      entries: [
        { ...entries[1], position: 2 },
        { ...edit, position: 3 },
      ],
    });
    expect(page.store).toBe((await store.since(0, 0)).store);
    expect(page.store).not.toBe((await (await opened()).since(0, 0)).store);
    expect(await other.about(topics.userEvents("ann"), 1)).toEqual([{ ...entries[3], position: 4 }]);
    expect(positions(await other.about(topics.changes, 0))).toEqual([3]);
    expect((await other.since(4, 10)).entries).toEqual([]);
  });

  test("stores an id once, within a batch, across batches and under concurrent writers", async () => {
    const store = await opened();
    expect((await store.append([event("a", "1"), event("a", "1"), event("a"), event("a")])).stored).toBe(3);
    const receipts = await Promise.all(
      Array.from({ length: 20 }, (_, turn) => store.append([event("a", `${turn % 5}`)])),
    );
    expect(receipts.reduce((sum, { stored }) => sum + stored, 0)).toBe(4);
    expect(positions((await store.since(0, 100)).entries)).toEqual([1, 2, 3, 4, 5, 6, 7]);
  });

  test("keeps apart any texts", async () => {
    const store = await opened();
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
      expect(await store.about(topics.userEvents(id), 0)).toEqual([{ ...event(id, id), position: place + 1 }]);
  });

  test("a deletion removes a user's events, edits and records, and no retry brings them back", async () => {
    const store = await opened();
    const edit = { type: "user", id: "ann", hidden: true, attributes: { age: 3 }, replaces: {} };
    await store.append([event("ann", "1"), event("anne"), edit]);
    await Promise.all([store.record("ann's", ["x", "ann"]), store.record("anne's", ["anne"])]);
    await store.append([erasureOf("ann", 5, "salt")]);
    await store.append([event("ann", "1"), event("ann", "2")]);
    expect(positions((await store.since(0, 10)).entries)).toEqual([2, 4, 5]);
    expect(positions(await store.about(topics.userEvents("ann"), 0))).toEqual([5]);
    expect(positions(await store.about(topics.changes, 0))).toEqual([4]);
    expect(await store.about(topics.userEdits("ann"), 0)).toEqual([]);
    expect(await store.records()).toEqual(["anne's"]);
  });

  test("a scrub loses nothing, not even what is written meanwhile or by another that has it open", async () => {
    const address = freshAddress();
    const store = await opened(address);
    const other = await opened(address, false);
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
    const writing = (async () => {
      for (let turn = 0; turn < 20; turn++) await store.append([event("bob", `b${turn}`)]);
    })();
    await Promise.all([other.scrub(new AbortController().signal), writing]);
    expect(
      (await store.append([event("ann", "1"), guest, event("bob", "2"), event("bob", "b3"), event("cat")])).stored,
    ).toBe(1);
    for (const one of [store, other, await opened(address, false)]) {
      expect(await one.since(0, 0)).toMatchObject({ store: id, head: 26 });
      expect([(await one.about(topics.userEvents("bob"), 0)).length, await one.records()]).toEqual([21, ["bob's"]]);
      expect(await one.about(topics.guestEvents("s"), 0)).toEqual([]);
    }
  });

  test("keeps a table in the order of its keys, and writes to it only if a value is as expected", async () => {
    const { lists } = await opened();
    const changes = ["b/2", "a", "b/1", "b/10", "c"].map((key) => [key, `"é${key}"`]);
    expect(await lists.write({ changes, expected: ["a", null] })).toBe(true);
    expect(await lists.write({ changes: [["d", "lost"]], expected: ["a", null] })).toBe(false);
    expect(await lists.write({ changes: [["c", null]], expected: ["a", '"éa"'] })).toBe(true);
    expect(await lists.get(["b/1", "c", "d"])).toEqual(['"éb/1"', null, null]);
    const keysIn = async (range) => (await lists.range({ most: 9, ...range })).map(([key]) => key);
    expect(await keysIn({ from: "a", to: "b/2" })).toEqual(["a", "b/1", "b/10"]);
    expect(await keysIn({ from: "a", to: "b/2", isReversed: true })).toEqual(["b/10", "b/1", "a"]);
    expect(await keysIn({ from: "b", to: "~", most: 1, isReversed: true })).toEqual(["b/2"]);
    expect(await keysIn({ from: "c", to: "a" })).toEqual([]);
  });

  test("loses no change to that table while it is scrubbed", async () => {
    const store = await opened();
    const keyOf = (row) => `row/${`${row}`.padStart(5, "0")}`;
    await store.lists.write({ changes: Array.from({ length: 11_000 }, (_, row) => [keyOf(row), "old"]), erases: true });
    let isScrubbed = false;
    const scrubbing = store.scrub(new AbortController().signal).then(() => (isScrubbed = true));
    let turns = 0;
    for (; !isScrubbed; turns++)
      await store.lists.write({
        changes: [
          [keyOf(2 * turns), "new"],
          [keyOf(2 * turns + 1), null],
        ],
      });
    await scrubbing;
    const values = (await store.lists.range({ from: "row/", to: "row/~", most: 20_000 })).map(([, value]) => value);
    expect(values).toEqual([...new Array(turns).fill("new"), ...new Array(11_000 - 2 * turns).fill("old")]);
  });

  test("pages through a long log, and keeps only the latest records", async () => {
    const store = await opened();
    for (let turn = 0; turn < 3; turn++) await store.append(Array.from({ length: 900 }, (_, user) => event(`${user}`)));
    const found = [];
    for await (const { entries } of pagesOf(store, 5)) found.push(...positions(entries));
    expect(found).toEqual(Array.from({ length: 2695 }, (_, place) => place + 6));
    for (let from = 0; from < RECORDS + 1000; from += 1000)
      await Promise.all(Array.from({ length: 1000 }, (_, place) => store.record(`${from + place}`, [])));
    const kept = (await store.records()).map(Number);
    expect([kept.length, Math.min(...kept)]).toEqual([RECORDS, 1000]);
  });

  test("finds each of many events by its user and its id, and removes those that expire, even during a scrub", async () => {
    const store = await opened();
    const edit = { type: "item", id: "mug", hidden: true, attributes: {}, replaces: {} };
    const events = Array.from({ length: 15_000 }, (_, id) => event(id % 4 === 0 ? "busy" : `u${id % 999}`, `${id}`));
    await store.append([edit, erasureOf("gone", 5, "salt")]);
    for (let from = 0; from < events.length; from += 1000) await store.append(events.slice(from, from + 1000));
    async function expectFound(expired) {
      for (const user of ["busy", "u1", "u998", "nobody"])
        expect(positions(await store.about(topics.userEvents(user), 0))).toEqual(
          events.flatMap(({ row }, place) => (row.user === user && place + 3 > expired ? place + 3 : [])),
        );
      expect([await store.expired(), positions(await store.about(topics.changes, 0))]).toEqual([expired, [1, 2]]);
      expect((await store.append(events.filter((_, place) => place > expired && place % 17 === 0))).stored).toBe(0);
    }
    await expectFound(0);
    const scrubbing = store.scrub(new AbortController().signal);
    for (const until of [900, 1800, 2700, 3600, 900]) await store.expire(until);
    await scrubbing;
    await expectFound(3600);
    expect((await store.append([events[0], events[3597], events[3598]])).stored).toBe(2);
  });

  test("only a server makes one", () =>
    expect(openStore(freshAddress(), { create: false })).rejects.toThrow(/There is no store/));
}
