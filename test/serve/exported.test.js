import { expect, test } from "vitest";
import { train } from "../../src/index.ts";
import { useFolder } from "../support/harness.js";
import { open } from "../support/serving.js";
import { messages } from "../support/tracker.js";

const { fresh } = useFolder();
const options = { model: "item-knn", trials: 0 };
const [earlier, later] = [messages.slice(0, 48), messages.slice(48)];
const USERS = ["u1", "u2", "u5", "u9", "session:d21"];

async function served(source, more) {
  const out = fresh("model");
  await train(source, { ...options, ...more, out });
  return open(out, { store: more?.store });
}
const eventsIn = (server) =>
  Promise.all(
    USERS.map(async (user) =>
      (await server.get(`/v1/users/${user}`)).events
        .map(({ item, time, amount }) => `${time} ${item} ${amount}`)
        .sort(),
    ),
  );
const expected = async () => eventsIn(await served(messages));

test("a tracker's messages count as the same rows would in training, however often they are sent", async () => {
  const store = fresh("store");
  const out = fresh("model");
  await train(earlier, { ...options, out });
  const server = await open(out, { store });
  const pages = later.filter(({ type }) => type === "page").length;
  const receipt = await server.post("/v1/events", { batch: later, sentAt: "2024-04-01T00:00:00Z" });
  expect(receipt.notes).toContain(`Skipped ${pages} rows with no item.`);
  for (const message of later)
    expect(await server.post("/v1/events", message)).toMatchObject({ status: 200, stored: 0 });
  const wanted = await expected();
  expect(await eventsIn(server)).toEqual(wanted);

  // With the old export the store adds them, and with the new one it adds nothing.
  for (const source of [earlier, messages]) expect(await eventsIn(await served(source, { store }))).toEqual(wanted);
});

test("a row of a model's other source goes by its usual names, and a plain event still needs its item", async () => {
  const server = await served(
    [1, 2, 3, 4].flatMap((user) => ["a", `b${user % 2}`].map((sku) => ({ customer_id: user, sku, event: "purchase" }))),
  );
  await server.post("/v1/events", {
    userId: "new",
    event: "purchase",
    properties: { products: [{ sku: "a" }, { sku: "b1" }] },
  });
  expect((await server.get("/v1/users/new")).events.map(({ item }) => item).sort()).toEqual(["a", "b1"]);
  expect(await server.post("/v1/events", { user: "new", event: "purchase" })).toMatchObject({ status: 400 });
  expect(await server.post("/v1/events", { user: "new", event: "signup" })).toMatchObject({ status: 200, stored: 0 });
});

const DAY = Date.UTC(2024, 2, 1);
/** Sixty rows of six users and five items, an hour apart. */
const rowsLike = (shape) =>
  Array.from({ length: 60 }, (_, row) =>
    shape({ row, user: `u${row % 6}`, item: `p${row % 5}`, time: new Date(DAY + row * 3_600_000).toISOString() }),
  );
const LATER = "2024-04-01T00:00:00.000Z";
const eventsOf = async (server, user) => (await server.get(`/v1/users/${user}`)).events;

test("an event id that only counts a device's events does not drop another user's", async () => {
  const shape = ({ row, user, item, time }) => ({
    user_id: user,
    event_id: Math.floor(row / 6),
    $insert_id: `insert-${row}`,
    event_time: time,
    event_properties: { product_id: item },
  });
  const server = await served(rowsLike(shape));
  const rows = [600, 601].map((row) => shape({ row, user: `new${row}`, item: "p1", time: LATER }));
  expect(await server.send(...rows)).toMatchObject({ stored: 2 });
  expect(await server.send(...rows)).toMatchObject({ stored: 0 });
});

test("where orders are numbered in `id`, an order and a plain event each count once", async () => {
  const shape = ({ row, user, item, time }) => ({
    id: row,
    customer_id: user,
    created_at: time,
    line_items: [{ product_id: item }, { product_id: "gift" }],
  });
  const server = await served(rowsLike(shape));
  const sent = [shape({ row: 99, user: "new", item: "p1", time: LATER }), { id: "e1", user: "new", item: "p2" }];
  expect(await server.send(...sent)).toMatchObject({ stored: 3 });
  expect(await server.send(...sent)).toMatchObject({ stored: 0 });
});

test("a live row is skipped, typed and timed as training would", async () => {
  const shape = ({ row, user, item, time }) => ({
    messageId: `m${row}`,
    userId: user,
    timestamp: time,
    event: "ecommerce",
    data: { action: row % 4 === 0 ? "purchase" : "view", product_id: item },
  });
  const server = await served(rowsLike(shape), { columns: { event: "data.action" } });
  const message = { userId: "new", messageId: "a", timestamp: LATER };
  expect(await server.send({ ...message, type: "page", data: { product_id: "p1" } })).toMatchObject({ stored: 0 });
  expect(await server.send({ ...message, data: { action: "view", product_id: "(not set)" } })).toMatchObject({
    stored: 0,
  });
  const { timestamp: _, ...untimed } = shape({ row: 101, user: "new", item: "p2" });
  await server.send({ ...untimed, properties: { time: Date.parse(LATER) / 1000 } });
  const { stored } = await server.get("/v1/users/new/export");
  expect(JSON.stringify(stored)).toContain('"event":"view"');
  expect(await eventsOf(server, "new")).toMatchObject([{ item: "p2", time: LATER }]);
});
