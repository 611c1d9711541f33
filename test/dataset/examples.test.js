// Labels and splits, as `prepare` writes them.

import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { labelRows } from "../../src/dataset/examples/label.ts";
import { readRows, roleOf } from "../../src/dataset/examples/rows.ts";
import { inferExampleRules } from "../../src/dataset/examples/rules.ts";
import { openWithRoles } from "../../src/dataset/roles.ts";
import { select } from "../../src/engine/query.ts";
import { columnsOf } from "../../src/expr/tree.ts";
import { prepare, simulateShop } from "../../src/index.ts";
import { checkProperty, makeRun, useEngine, useFolder } from "../support/harness.js";

const { engine, rowsIn } = await useEngine();
const { fresh, file } = useFolder();
const START = Date.UTC(2024, 0, 1);
const MINUTE = 60_000;
const funnel = ["cart", "purchase"];

async function labelled(source, options = {}, run = makeRun()) {
  const sheets = await openWithRoles(engine, source, options, run);
  const rules = await inferExampleRules(engine, sheets, options, run);
  const table = await labelRows(engine, await readRows(engine, sheets, rules, () => true, run), rules, run);
  return rowsIn(select(engine, table, { ...columnsOf(rules.schema), label: roleOf.label, known: roleOf.known }));
}

async function readParquet(path) {
  const { table, names } = await engine.scan(path, { format: "parquet" });
  return (await rowsIn(table)).map((row) =>
    Object.fromEntries(Object.values(row).map((cell, place) => [names[place], cell])),
  );
}

describe("a label column", () => {
  const labels = async (cells) =>
    (await labelled(file("t.csv", `x,label\n${cells.map((cell) => `a,${cell}\n`).join("")}`))).map(
      ({ label }) => label,
    );

  test.each(["1 0", "1 -1", "+1 -1", "true false", "TRUE FALSE", "1.0 0.0", "1.0 -1.0", "Yes No"])(
    "may be %s",
    async (cells) => {
      expect(await labels([...cells.split(" "), "NA"])).toEqual([true, false, null]);
    },
  );

  test.each(["0 1 2", "0 0.5", "1 2"])("is graded if it is %s, and positive above its mean", async (cells) => {
    const positives = await labels(cells.split(" "));
    expect(positives).toEqual(positives.map((_, row) => row === positives.length - 1));
  });

  test.each(["-1 0 1", "cat dog"])("may not be %s", async (cells) => {
    await expect(labels(cells.split(" "))).rejects.toThrow(/row \d, column "label".*must be binary/);
  });

  test("under an unusual name is asked for, not taken for a log of positives", async () => {
    await expect(labelled(file("t.csv", "user,item,won\na,b,1\nc,d,0\n"))).rejects.toThrow(
      /"won".*`columns: { label: "/,
    );
  });
});

test("a price with a currency sign is a number, and a date that cannot be read is refused, not taken for a category", async () => {
  expect((await labelled(file("t.csv", "price,label\n$1.50,1\n$20,0\n"))).map(({ price }) => price)).toEqual([1.5, 20]);
  await expect(labelled(file("t.csv", "day,label\n01/02/2024,1\n03/02/2024,0\n"))).rejects.toThrow(
    /row 2, column "day".*day or the month first/,
  );
});

describe("a funnel", () => {
  const log = (...events) =>
    events.map((text) => {
      const [user, item, event, minutes, session] = text.split(" ");
      return { user, item, event, time: START + minutes * MINUTE, session };
    });
  const outcomes = async (events) =>
    (await labelled(events, { funnel })).map(({ label, known }) =>
      label === null ? null : [label, (known - START) / MINUTE],
    );

  test("has one example for each session and item, at its first cart, known when the session closes", async () => {
    const events = log(
      "u a cart 10 s",
      "u b purchase 11 s",
      "u b cart 12 s",
      "u a cart 13 s",
      "u a purchase 50 s",
      "u c view 55 s",
      "u b cart 60 t",
      "u b purchase 70 v",
    );
    expect(await outcomes(events)).toEqual([[true, 55], null, [false, 55], null, null, null, [false, 60], null]);
  });

  test("is not parted from its purchases by an order number that only they have", async () => {
    const events = log("u a cart 0", "u a purchase 5 order1").map(({ session, ...event }) => ({
      ...event,
      order_id: session,
    }));
    expect(await outcomes(events)).toEqual([[true, 35], null]);
  });

  test("keeps users apart whose sessions are numbered alike, but follows a guest who signs in", async () => {
    expect(await outcomes(log("u a cart 0 1", "v a purchase 1 1"))).toEqual([[false, 0], null]);
    expect(await outcomes(log("NA a cart 0 s", "v a purchase 1 s"))).toEqual([[true, 1], null]);
  });

  test("without sessions equals a naive twin that cuts at 30 idle minutes, in any row order", () => {
    const event = fc.tuple(
      fc.constantFrom("u", "v"),
      fc.constantFrom("a", "b"),
      fc.constantFrom("view", ...funnel),
      fc.nat(24).map((step) => 10 * step),
    );
    const check = async (drawn) => {
      const events = log(...drawn.map((parts) => parts.join(" ")));
      const inOrder = events.toSorted((a, b) => a.time - b.time);
      const sessions = [];
      for (const one of inOrder) {
        const open = sessions.findLast(([first]) => first.user === one.user);
        if (open && one.time - open.at(-1).time < 30 * MINUTE) open.push(one);
        else sessions.push([one]);
      }
      const naive = events.map((one) => {
        const session = sessions.find((members) => members.includes(one));
        const ofItem = (type) => session.filter(({ item, event }) => item === one.item && event === type);
        if (ofItem("cart")[0] !== one) return null;
        return [ofItem("purchase").some(({ time }) => time >= one.time), (session.at(-1).time - START) / MINUTE + 30];
      });
      expect(await outcomes(events)).toEqual(naive);
    };
    return checkProperty(10, fc.array(event, { minLength: 20, maxLength: 40 }), check);
  });
});

const shop = [...simulateShop({ users: 80, items: 400, sessions: 500, days: 30 }).events];

describe("negatives", () => {
  const views = shop.filter(({ event_type }) => event_type === "view");
  const sample = (negatives, run) => labelled(views, { negatives }, run);

  test("are items already on offer that the user never met, with those items' own prices", async () => {
    const rows = await sample({ count: 3 });
    const negatives = rows.filter(({ label }) => !label);
    expect(rows.length - negatives.length).toBe(views.length);
    expect(negatives.length / views.length).toBeGreaterThan(1.5);
    expect(negatives.length / views.length).toBeLessThanOrEqual(3);
    expect(new Set(negatives.map(({ user_id, item_id }) => `${user_id} ${item_id}`)).size).toBe(negatives.length);
    const met = new Set(views.map(({ user_id, item_id }) => `${user_id} ${item_id}`));
    const firsts = new Map(views.toSorted((a, b) => b.event_time - a.event_time).map((view) => [view.item_id, view]));
    const isSound = ({ user_id, item_id, event_time, price }) =>
      !met.has(`${user_id} ${item_id}`) &&
      firsts.get(item_id).event_time <= event_time &&
      firsts.get(item_id).price === price;
    expect(negatives.filter((row) => !isSound(row))).toEqual([]);
  });

  test("by popularity are more popular than uniform ones, and both follow the seed alone", async () => {
    const counts = new Map();
    for (const { item_id } of views) counts.set(item_id, (counts.get(item_id) ?? 0) + 1);
    const popularity = (rows) =>
      rows.filter(({ label }) => !label).reduce((sum, row, _, all) => sum + counts.get(row.item_id) / all.length, 0);
    const uniform = await sample({});
    expect(popularity(await sample({ by: "popularity" }))).toBeGreaterThan(1.5 * popularity(uniform));
    expect(await sample({})).toEqual(uniform);
    expect(await sample({}, makeRun({ seed: 1 }))).not.toEqual(uniform);
  });
});

describe("prepare", () => {
  const partsOf = ({ parts }) => Promise.all(Object.values(parts).map((part) => readParquet(part.file)));

  test("splits by date, and keeps out of each part the labels that are known only after it", async () => {
    const carts = shop.filter(({ event_type }) => event_type === "cart");
    const bought = (cart) =>
      shop.some(
        (one) => one.event_type === "purchase" && one.session_id === cart.session_id && one.item_id === cart.item_id,
      );
    // Just after a cart, so that its session is still open.
    const dates = [carts.filter(bought)[100].event_time + 1, Date.UTC(2025, 0, 26)];
    const prepared = await prepare(shop, {
      out: fresh("parts"),
      funnel,
      split: { by: "time", dates: [dates[0], "2025-01-26"] },
    });
    expect(prepared).toMatchObject({ examples: carts.length, positives: carts.filter(bought).length });
    const [train, validation, held] = await partsOf(prepared);
    expect(train.every((row) => row.known_at < dates[0] && row.known_at >= row.event_time)).toBe(true);
    expect(validation.every((row) => row.event_time >= dates[0] && row.known_at < dates[1])).toBe(true);
    expect(held.length).toBe(carts.filter(({ event_time }) => event_time >= dates[1]).length);
    const skipped = carts.length - train.length - validation.length - held.length;
    expect(prepared.notes.join()).toMatch(new RegExp(`Skipped ${skipped} examples? whose label was not yet known`));
    expect(held[0]).toEqual({
      ...carts.find(({ event_time }) => event_time >= dates[1]),
      label: expect.any(Number),
      known_at: expect.any(Number),
    });
  });

  test("can keep the other events, without labels", async () => {
    const rows = (await partsOf(await prepare(shop, { out: fresh("parts"), funnel, keepEvents: true }))).flat();
    expect(rows.length).toBe(shop.length);
    expect(rows.filter(({ label }) => label !== null).every(({ event_type }) => event_type === "cart")).toBe(true);
  });

  test("without times, gives every part its share of a rare class, or else keeps each session whole", async () => {
    const rows = Array.from({ length: 1000 }, (_, row) => ({ x: row % 7, label: Number(row % 100 === 0) }));
    const { parts } = await prepare(rows, { out: fresh("parts") });
    expect(Object.values(parts).map(({ examples, positives }) => [examples, positives])).toEqual([
      [600, 6],
      [200, 2],
      [200, 2],
    ]);
    const grouped = await partsOf(
      await prepare(
        rows.map((row, place) => ({ ...row, session: place >> 2 })),
        { out: fresh("parts") },
      ),
    );
    expect(grouped.reduce((sum, part) => sum + new Set(part.map(({ session }) => session)).size, 0)).toBe(250);
  });

  test.each([
    [{ funnel: ["basket", "purchase"] }, /No event has the type "basket".*"view"/],
    [{ funnel: ["purchase", "view"] }, /only one class/],
    [{ funnel, split: { by: "time", dates: ["2030-01-01", "2031-01-01"] } }, /leaves no example for validation/],
    [{ funnel, split: { by: "time", dates: ["2025-01-20", "2025-01-10"] } }, /validation must start before/],
    [{ funnel, split: { by: "time", dates: ["soon", "later"] } }, /"soon" is not a date/],
    [{ funnel, negatives: {} }, /Give only one/],
  ])("refuses %j", async (options, message) => {
    await expect(prepare(shop, { out: fresh("parts"), ...options })).rejects.toThrow(message);
  });
});
