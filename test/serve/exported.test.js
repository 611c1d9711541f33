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
