// What every store does. LMDB is held to it in `npm test`, and Redis in checks/serving.

import { expect, onTestFinished, test } from "vitest";
import { HOUR } from "../../src/base/durations.ts";
import { topics } from "../../src/store/entries.ts";
import { openStore } from "../../src/store/open.ts";
import { OverQuota, pagesOf, RECORDS } from "../../src/store/store.ts";

const ANY = { after: 0, most: 1e6 };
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
    const [store, other] = [await opened(address), await opened(address, false)];
    const edit = { type: "item", id: "mug", hidden: true, attributes: { tags: [], price: 0.1 }, replaces: {} };
    const entries = [event("ann"), event("bob"), edit, event("ann", undefined, 1_700_000_000_123)];
    expect(await store.append(entries, ANY)).toEqual({ stored: 4, position: 4 });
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
    expect((await store.append([event("a", "1"), event("a", "1"), event("a"), event("a")], ANY)).stored).toBe(3);
    const receipts = await Promise.all(
      Array.from({ length: 20 }, (_, turn) => store.append([event("a", `${turn % 5}`)], ANY)),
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
    await store.append(
      ids.map((id) => event(id, id)),
      ANY,
    );
    for (const [place, id] of ids.entries())
      expect(await store.about(topics.userEvents(id), 0)).toEqual([{ ...event(id, id), position: place + 1 }]);
  });

  test("stores nothing of a batch that is over the quota, not even its ids", async () => {
    const store = await opened();
    await store.append([event("ann", "1"), event("ann", "2")], ANY);
    const batch = [event("bob", "3"), event("ann", "4")];
    await expect(store.append(batch, { after: 0, most: 2 })).rejects.toThrow(OverQuota);
    expect((await store.append([event("ann", "2")], { after: 0, most: 2 })).stored).toBe(0);
    expect(await store.append(batch, { after: 1, most: 2 })).toEqual({ stored: 2, position: 4 });
  });

  test("a deletion removes a user's events, edits and records, and no retry brings them back", async () => {
    const store = await opened();
    const edit = { type: "user", id: "ann", hidden: true, attributes: { age: 3 }, replaces: {} };
    await store.append([event("ann", "1"), event("anne"), edit], ANY);
    await Promise.all([store.record("ann's", ["x", "ann"]), store.record("anne's", ["anne"])]);
    await store.append([{ type: "deletion", id: "ann", time: 5 }], ANY);
    await store.append([event("ann", "1"), event("ann", "2")], ANY);
    expect(positions((await store.since(0, 10)).entries)).toEqual([2, 4, 5]);
    expect(positions(await store.about(topics.userEvents("ann"), 0))).toEqual([5]);
    expect(positions(await store.about(topics.changes, 0))).toEqual([4]);
    expect(await store.about(topics.userEdits("ann"), 0)).toEqual([]);
    expect(await store.records()).toEqual(["anne's"]);
  });

  test("knows up to where all events are earlier than a time", async () => {
    const store = await opened();
    for (const hour of [1, 5, 2, 9, 3]) await store.append([event("ann", undefined, hour * HOUR)], ANY);
    expect(await Promise.all([0, 2, 5, 6, 10].map((hour) => store.before(hour * HOUR)))).toEqual([0, 1, 1, 3, 5]);
  });

  test("pages through a long log, and keeps only the latest records", async () => {
    const store = await opened();
    for (let turn = 0; turn < 3; turn++)
      await store.append(
        Array.from({ length: 900 }, (_, user) => event(`${user}`)),
        ANY,
      );
    const found = [];
    for await (const { entries } of pagesOf(store, 5)) found.push(...positions(entries));
    expect(found).toEqual(Array.from({ length: 2695 }, (_, place) => place + 6));
    for (let from = 0; from < RECORDS + 1000; from += 1000)
      await Promise.all(Array.from({ length: 1000 }, (_, place) => store.record(`${from + place}`, [])));
    const kept = (await store.records()).map(Number);
    expect([kept.length, Math.min(...kept)]).toEqual([RECORDS, 1000]);
  });

  test("only a server makes one", () =>
    expect(openStore(freshAddress(), { create: false })).rejects.toThrow(/There is no store/));
}
