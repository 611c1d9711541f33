import { DuckDBInstance } from "@duckdb/node-api";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fetchRows } from "../../src/engine/query.ts";
import { train } from "../../src/index.ts";
import { flatRow } from "../../src/io/flat-row.ts";
import { openFiles } from "../../src/io/input-files.ts";
import { BUILT_IN } from "../../src/models/registry.ts";
import { readContents } from "../../src/tasks/contents.ts";
import { checkProperty, makeRun, useEngine, useFolder } from "../support/harness.js";
import { flat, jsonLines, messages } from "../support/tracker.js";

const { file, fresh } = useFolder();
const { engine } = await useEngine();

const cell = (value) => (typeof value === "object" && value !== null ? JSON.stringify(value) : `${value ?? ""}`);
function csv(rows) {
  const names = [...new Set(rows.flatMap(Object.keys))];
  const quoted = (value) => `"${cell(value).replaceAll('"', '""')}"`;
  return [names.join(), ...rows.map((row) => names.map((name) => quoted(row[name])).join())].join("\n");
}

async function byDuckDB(rows, name) {
  const path = fresh(name);
  const connection = await (await DuckDBInstance.create()).connect();
  await connection.run(`COPY (FROM '${file("in.jsonl", jsonLines(rows))}') TO '${path}'`);
  return path;
}

async function historiesOf(source, options) {
  const out = fresh("model");
  await train(source, { model: "popular", trials: 0, out, ...options });
  const { users, items, offsets, item, time, eventWeight, quantity } = (await readContents(out, BUILT_IN)).histories;
  const eventsOf = (user) =>
    Array.from(item.subarray(offsets[user], offsets[user + 1]), (own, step) =>
      [items[own], ...[time, eventWeight, quantity].map((values) => values[offsets[user] + step])].join(),
    );
  return Object.fromEntries(users.map((id, user) => [id, eventsOf(user)]));
}
const expected = await historiesOf(flat);

test("an anonymous id stands in for an empty user, and joins the one who signs in", () => {
  const [first, second] = [Date.UTC(2024, 2, 1, 10, 1), Date.UTC(2024, 2, 1, 10, 2)];
  expect(expected.u1.slice(0, 3)).toEqual([`p1,${first},1,1`, `p2,${second},6,1`, `p4,${second},6,2`]);
  expect(expected["session:d0"]).toEqual([`p0,${Date.UTC(2024, 2, 1, 0, 1)},1,1`]);
});

const normalized = ({ properties, ...rest }) => ({
  ...rest,
  ...Object.fromEntries(Object.entries(properties).map(([name, value]) => [`properties.${name}`, value])),
});
const asPairs = ({ properties: { products = [], ...others }, ...rest }) => ({
  ...rest,
  event_params: Object.entries(others).map(([key, value]) => ({
    key,
    value: { int_value: null, string_value: cell(value) },
  })),
  items: products,
});
const isOrder = ({ event }) => event === "Order Completed";
const orders = flat.filter(isOrder).map((row) => ({
  CustomerID: row.user_id,
  device_id: row.anonymous_id,
  ProductID: row.product_id,
  qty: row.quantity,
  order_date: row.timestamp,
}));

test.each(
  Object.entries({
    "JSON Lines": () => file("a.jsonl", jsonLines(messages)),
    "an array": () => file("a.json", JSON.stringify(messages, null, 1)),
    "indented objects": () => file("a.json", messages.map((row) => JSON.stringify(row, null, 2)).join("\n")),
    "an object around the rows": () =>
      file("a.json", JSON.stringify({ count: 1, data: { results: messages }, next: null }, null, 2)),
    "the same on one line": () => file("a.json", JSON.stringify({ batch: messages })),
    "JSON in a cell": () => file("a.csv", csv(messages)),
    "dotted headers": () => file("a.csv", csv(messages.map(normalized))),
    "key–value pairs": () => file("a.jsonl", jsonLines(messages.map(asPairs))),
    "Parquet structs": () => byDuckDB(messages, "a.parquet"),
    "Parquet pairs": () => byDuckDB(messages.map(asPairs), "a.parquet"),
    objects: () => messages,
    "a file for each type": () =>
      ["page", "Viewed", "Order"].map((word) =>
        file("a.jsonl", jsonLines(messages.filter(({ event = "page" }) => event.includes(word)))),
      ),
    "orders and clicks with different columns": () => [
      file("clicks.jsonl", jsonLines(messages.filter((row) => !isOrder(row)))),
      `Order Completed=${file("orders.csv", csv(orders))}`,
    ],
  }),
)("%s gives the flat file's histories", async (_, source) => {
  expect(await historiesOf(await source())).toEqual(expected);
});

test("lists within lists, and lists of ids, give a row for each item", async () => {
  const days = [1, 2, 3, 4].map((day) => `2024-03-0${day}`);
  const plain = days.flatMap((date, user) => ["a", `b${user % 2}`].map((sku) => ({ user_id: user, date, sku })));
  const deep = days.map((date, user) => ({
    user_id: user,
    date,
    parcels: [{ lines: [{ sku: "a" }] }, { lines: [{ sku: `b${user % 2}` }] }],
  }));
  const ids = days.map((date, user) => ({ user_id: user, date, product_ids: ["a", `b${user % 2}`] }));
  const wanted = await historiesOf(plain);
  for (const source of [deep, ids, await byDuckDB(ids, "ids.parquet")])
    expect(await historiesOf(source)).toEqual(wanted);
});

test("what cannot be read is refused by its cause", async () => {
  await expect(historiesOf(await byDuckDB(messages, "printed.csv"))).rejects.toThrow(
    /"properties" .* which are not JSON/,
  );
  await expect(historiesOf(messages, { columns: { item: "properties.products" } })).rejects.toThrow(
    /Name one of "properties.products.product_id"/,
  );
  await expect(historiesOf([file("a.jsonl", jsonLines(messages)), file("b.csv", csv(orders))])).rejects.toThrow(
    /Give its type/,
  );
  const last = messages.findLastIndex(isOrder);
  await expect(historiesOf(messages.with(last, { ...messages[last], timestamp: "soon" }))).rejects.toThrow(
    `row ${last + 1}, column "timestamp"`,
  );
});

test("a table with labels keeps its rows, and is served with nested ones", async () => {
  const rows = Array.from({ length: 400 }, (_, row) => ({
    label: row % 11 === 0 ? 1 - (row % 2) : row % 2,
    device: { kind: row % 2 ? "phone" : "desk" },
    basket: [{ product_id: "a" }, { product_id: "b" }],
  }));
  const notes = [];
  const model = await train(rows, { model: "logistic", trials: 0, onNote: (note) => notes.push(note) });
  expect(notes.join()).toMatch(/Read 400 rows/);
  expect(await model.predict({ device: { kind: "phone" }, basket: [] })).toBeGreaterThan(0.7);
  expect(await model.predict({ device: { kind: "desk" }, basket: [] })).toBeLessThan(0.3);
});

test("a single row has the fields that a file of it has", async () => {
  const key = fc.constantFrom("a", "B c", 'q"', "é$", "back\\slash", "[0]", "it's");
  const value = fc.oneof(fc.constantFrom("x", "007", "é'\"", null), fc.integer());
  const object = (inner) => fc.dictionary(key, inner, { minKeys: 1, maxKeys: 3, noNullPrototype: true });
  const pairs = fc.array(
    fc.record(
      {
        key,
        value: fc.record({ int_value: fc.option(fc.nat()), string_value: fc.constant("s") }, { noNullPrototype: true }),
      },
      { noNullPrototype: true },
    ),
    { minLength: 1, maxLength: 3 },
  );
  const rows = object(fc.oneof(value, object(value), pairs, fc.array(object(value), { minLength: 1, maxLength: 3 })));
  await checkProperty(15, rows, async (inner) => {
    const row = { top: inner };
    const [{ names, table, nesting }] = await openFiles(
      engine,
      file("row.json", JSON.stringify([row])),
      { isExpected: () => false },
      makeRun(),
    );
    const [cells] = await fetchRows(engine, `SELECT * FROM ${table.sql}`);
    const found = names.flatMap((name, place) => (nesting.containers.has(name) ? [] : [[name, cells[`c${place}`]]]));
    const text = (own) => (Array.isArray(own) ? JSON.stringify(own.map(String)) : own === null ? null : `${own}`);
    expect(new Map(found)).toEqual(new Map([...flatRow(row).cells].map(([name, own]) => [name, text(own)])));
  });
});

const hourly = (shape) =>
  Array.from({ length: 120 }, (_, row) => ({
    created_at: new Date(Date.UTC(2024, 2, 1, row)).toISOString(),
    ...shape(row % 12, `p${row % 7}`, row),
  }));
const usersOf = async (rows) => Object.keys(await historiesOf(file("rows.jsonl", jsonLines(rows)))).sort();
const twelve = (name) => Array.from({ length: 12 }, (_, user) => name(user)).sort();

test("the user is whoever most rows name", async () => {
  const lines = (sku) => ({ line_items: [{ sku }] });
  const byStaff = hourly((user, sku, row) => ({
    user_id: row % 10 ? null : 900,
    customer: { id: user },
    ...lines(sku),
  }));
  expect(await usersOf(byStaff)).toEqual(twelve(String));
  const email = (user) => `c${user}@example.com`;
  const byGuests = hourly((user, sku) => ({
    customer_id: user < 4 ? 0 : user,
    billing_address: { email: email(user) },
    ...lines(sku),
  }));
  expect(await usersOf(byGuests)).toEqual(twelve(email));
  // A server's events have no device.
  const tracked = hourly((user, product_id) => ({
    properties: {
      product_id,
      distinct_id: `u${user}`,
      ...(user < 4 && { $device_id: `d${user}`, $user_id: `u${user}` }),
    },
  }));
  expect(await usersOf(tracked)).toEqual(twelve((user) => `${user < 4 ? "" : "session:"}u${user}`));
});

test("hundreds of rare properties, and GA4's unset item, change nothing", async () => {
  const rare = (row) => [0, 1, 2, 3].map((step) => [`custom_${4 * row + step}`, 1]);
  const plain = hourly((user, product_id) => ({ userId: user, properties: { product_id } }));
  const wide = plain.map((row, place) => ({
    ...row,
    properties: { ...Object.fromEntries(rare(place)), ...row.properties },
  }));
  const unset = { ...plain[0], properties: { product_id: "(not set)" } };
  expect(await historiesOf(file("wide.jsonl", jsonLines([...wide, unset])))).toEqual(await historiesOf(plain));
});

test("JSON that first comes late in a CSV file is read, and purchases with no item are named", async () => {
  const views = Array.from({ length: 10_050 }, (_, row) => ({ user: row % 50, event: "view", product_id: row % 31 }));
  const bought = (products) => file("late.csv", csv([...views, { user: "late", event: "purchase", products }]));
  expect((await historiesOf(bought([{ product_id: 1 }, { product_id: 2 }]))).late).toHaveLength(2);
  const notes = [];
  await historiesOf(bought([{ sku: "A1" }]), { onNote: (note) => notes.push(note) });
  expect(notes.join()).toContain('No "purchase" row has an item');
});

test("JSON is found in any column of a wide file", async () => {
  const withJson = [0, 199, 200, 449];
  const cells = Array.from({ length: 450 }, (_, place) => [`k${place}`, withJson.includes(place) ? { id: 1 } : "x"]);
  const path = file("wide.csv", csv([Object.fromEntries(cells)]));
  const [{ names }] = await openFiles(engine, path, { header: true, isExpected: () => false }, makeRun());
  expect(names.slice(cells.length)).toEqual(withJson.map((place) => `k${place}.id`));
});
