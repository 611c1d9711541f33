// Exports whose names, or whose digits, say one thing and whose data says another.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { inspect, train } from "../../src/index.ts";
import { csv, eventsOf, makeRun, useEngine, useFolder } from "../support/harness.js";

const { engine, rowsIn } = await useEngine();
const { file, fresh } = useFolder();
const rowsOf = (length, make) => Array.from({ length }, (_, row) => make(row));
const trained = (source, options) => train(source, { model: "popular", threads: 1, ...options });
const notesOf = (model) => model.report.notes.join("\n");
const day = (row) => `2024-05-${`${1 + (row % 28)}`.padStart(2, "0")}`;

describe("an item column that never repeats", () => {
  const lines = rowsOf(90, (row) => ({
    item_id: row,
    customer_id: row % 11,
    product_id: row % 6,
    weight: (row % 6) / 4,
    qty_ordered: 1 + (row % 2),
  }));

  test("gives way to one that does, and a shipping weight is no quantity", async () => {
    const model = await trained(lines);
    expect([model.items.length, notesOf(model)]).toEqual([6, expect.stringContaining("weight=qty_ordered")]);
    expect(notesOf(await trained(lines.map(({ qty_ordered: _, ...row }) => row)))).toMatch(
      /"weight" is the same on all/,
    );
    expect((await inspect(lines)).roles.item).toBe("product_id");
  });

  test("is asked about if there is none, unless the user chose it", async () => {
    const bare = lines.map(({ product_id: _, ...row }) => row);
    await expect(trained(bare)).rejects.toThrow(/"item_id" never repeats.*`columns: { item: "NAME/);
    expect((await trained(bare, { columns: { item: "item_id" } })).items).toHaveLength(90);
  });
});

test.each([
  ["an order's number", (order) => ({ order_id: order, buyer_email: `b${order % 9}@example.org` })],
  [
    "a customer id for each order",
    (order) => ({ customer_id: `c${order}`, customer_unique_id: order % 9, customer_city: order % 5 }),
  ],
])("%s is not the user while a better column is there", async (_, who) => {
  const lines = rowsOf(80, (row) => ({ ...who(row >> 1), sku: row % 7, date: day(row >> 1) }));
  expect((await trained(lines)).users).toHaveLength(9);
});

test("a seller or an account does not take the place of customers who each bought once", async () => {
  const lines = rowsOf(120, (row) => ({
    user_id: row >> 1,
    sku: row % 7,
    date: day(row >> 1),
    seller_email: `s${(row >> 1) % 9}@example.org`,
    account_id: (row >> 1) % 8,
  }));
  expect((await trained(lines)).users).toHaveLength(60);
});

test("a row with its own user and time does not take its session's type", async () => {
  const rows = rowsOf(40, (row) => ({
    user: (row >> 2) % 5,
    session: row >> 2,
    item: row % 7,
    date: day(row >> 2),
    event: row % 4 ? "" : "purchase",
  }));
  expect((await trained(rows)).report.events).toBe(10);
});

test("an order's later lines belong to the customer and the time of its first", async () => {
  const lines = rowsOf(60, (row) => {
    const order = Math.floor(row / 3);
    const isFirst = row % 3 === 0;
    return { order_id: order, customer_id: isFirst ? order % 4 : "", date: isFirst ? day(order) : "", sku: row % 7 };
  });
  const { users, report } = await trained(file("orders.csv", csv(lines)));
  expect([users, report.events]).toEqual([["0", "1", "2", "3"], 60]);
});

describe("an unused column", () => {
  const rated = (more) =>
    rowsOf(60, (row) => ({
      user: row >> 1,
      item: row % 2 ? `good${row % 5}` : "bad",
      ...more(row % 2 ? 4 + ((row >> 1) % 2) : 1 + ((row >> 1) % 2)),
    }));

  test.each([
    (value) => ({ review_score: value }),
    (value) => ({ "rating:float": value }),
    (value) => ({ event_type: "RATING", event_value: value }),
  ])("that is plainly the rating is read (%#)", async (more) => {
    expect((await (await trained(rated(more))).recommend({ n: 5 })).map(({ item }) => item)).not.toContain("bad");
  });

  test("that may be one is asked about", async () => {
    const rows = rated((value) => ({ score: value }));
    await expect(trained(rows)).rejects.toThrow(/`columns: { rating: "score/);
    expect((await (await trained(rows, { columns: { rating: null } })).recommend())[0].item).toBe("bad");
  });

  test("of event types is read if its name says so, and is otherwise asked about", async () => {
    const typed = (name) =>
      rowsOf(60, (row) => ({ user: row % 7, item: row % 5, [name]: ["view", "view", "purchase"][row % 3] }));
    expect(notesOf(await trained(typed("type")))).toMatch(/"purchase" 6/);
    await expect(trained(typed("step"))).rejects.toThrow(/`columns: { event: "step/);
  });

  test("that describes the item, or counts something, is left alone", async () => {
    const rows = rowsOf(90, (row) => ({
      user: row % 7,
      item: row % 6,
      avg_rating: 5 - (row % 3),
      shelf: ["bag", "play"][row % 2],
      position: 1 + (row % 5),
      operating_system: 1 + (row % 8),
      seller_rating: 1 + (row % 4),
      placement: ["cart", "wishlist", "home"][Math.floor(row / 7) % 3],
      has_review: row % 4 > 2,
    }));
    expect(notesOf(await trained(rows))).toMatch(/Columns: user=user, item=item\./);
  });
});

test("the folders of a partitioned export are columns, and a date among them gives way to the rows' own time", async () => {
  const root = fresh("export");
  for (const [type, item] of [
    ["view", "A"],
    ["add%20to%20cart", "B"],
  ]) {
    mkdirSync(join(root, `event_type=${type}`, "date=2024-05-01"), { recursive: true });
    writeFileSync(
      join(root, `event_type=${type}`, "date=2024-05-01", "part-0.csv"),
      `user,item,time\nann,${item},2024-05-01 09:30\n`,
    );
  }
  const time = Date.UTC(2024, 4, 1, 9, 30);
  expect(await rowsIn((await eventsOf(engine, `${root}/**/*.csv`, {}, makeRun())).table)).toMatchObject([
    { item: "B", eventWeight: 3, time },
    { item: "A", eventWeight: 1, time },
  ]);
});

describe("in Parquet", () => {
  async function parquet(item) {
    const path = fresh("log.parquet");
    for await (const _ of engine.stream(
      `COPY (SELECT range % 3 AS user_id, ${item} AS item_id FROM range(9)) TO '${path}'`,
    ));
    return path;
  }

  test.each(["[{'sku': range % 2}]", "{'sku': range % 2}", "[range % 2, 1]"])(
    "%s is never an id, but holds some",
    async (item) => {
      expect((await trained(await parquet(item))).items.toSorted()).toEqual(["0", "1"]);
    },
  );

  test("an object with no id in it is no item", async () => {
    await expect(trained(await parquet("{'size': range}"))).rejects.toThrow(/No item column.*"item_id.size"/);
  });

  test("bytes are the text that they spell, without padding", async () => {
    expect((await trained(await parquet("encode(['a''b', 'café '][1 + range % 2])"))).items).toEqual(["a'b", "café"]);
  });
});

describe("dates", () => {
  const timesOf = async (dates, told) => {
    const path = file("log.csv", csv(dates.map((date) => ({ user: "u", item: "i", date }))));
    return (await rowsIn((await eventsOf(engine, path, {}, makeRun(told))).table)).map(({ time }) =>
      new Date(time).toISOString().slice(0, 13),
    );
  };

  test.each([
    [
      ["202311", "202402"],
      ["2023-11-01T00", "2024-02-01T00"],
    ],
    [
      ["2023-11", "2024-02"],
      ["2023-11-01T00", "2024-02-01T00"],
    ],
    [
      ["2024030523", "2024030600"],
      ["2024-03-05T23", "2024-03-06T00"],
    ],
    [
      ["1998", "2021"],
      ["1998-01-01T00", "2021-01-01T00"],
    ],
    [
      ["28.02.23", "01.03.23"],
      ["2023-02-28T00", "2023-03-01T00"],
    ],
    [["23.02.28", "23.03.01"], ["2023-02-28T00", "2023-03-01T00"], { dates: "ymd" }],
    [["202311"], ["1970-01-03T08"], { dates: "unix" }],
  ])("%j are read", async (dates, expected, told) => expect(await timesOf(dates, told)).toEqual(expected));

  test.each([
    [["23.02.28", "23.03.01"]],
    [["230228", "230301"]],
    [["28022023", "1032023"]],
    [["14102100", "14102223"]],
  ])("%j are asked about", (dates) => expect(timesOf(dates)).rejects.toThrow(/`dates/));

  const log = rowsOf(40, (row) => ({ user: row % 9, item: row % 4 ? `p${row % 3}` : "p3", time: day(row) }));

  test("a row from the future, or with a zero for its time, is set aside and changes nothing else", async () => {
    const strays = [
      { user: 1, item: "odd", time: "2071-01-01" },
      { user: 3, item: "odd", time: Date.now() + 6 * 36e5 },
      { user: 2, item: "odd", time: 0 },
    ];
    const clean = await trained(log, { model: "trending", trials: 0 });
    const dirty = await trained([...log, ...strays], { model: "trending", trials: 0 });
    expect(await dirty.recommend()).toEqual(await clean.recommend());
    expect(notesOf(dirty)).toMatch(/Set aside 2 rows .*future.*\nSet aside 1 row .*1970/);
    expect((await inspect([...log, ...strays])).warnings.join()).toMatch(/sets aside 3 rows/);
  });

  test("a log that is mostly in the future is asked about", () =>
    expect(trained(log.map((row, place) => ({ ...row, time: 2405010930 + place * 1e4 })))).rejects.toThrow(
      /in the future, up to the year 2046/,
    ));
});
