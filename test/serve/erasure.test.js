// Deleting and hiding, as every command and model sees it.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { HOUR } from "../../src/base/durations.ts";
import { categorify, count, features, lag, load, loadFeatures, recommendAll, train } from "../../src/index.ts";
import { cli, useFolder } from "../support/harness.js";
import { open } from "../support/serving.js";

const { fresh } = useFolder();
const GONE = "zelda-4711";
const people = [GONE, "ann", "bob", "cat", "dan"];
const rows = Array.from({ length: 200 }, (_, row) => ({
  user_id: people[row % 5],
  item_id: `p${(row * 7 + Math.floor(row / 50)) % 23}`,
  timestamp: new Date(Date.UTC(2024, 0, 1) + row * HOUR + 1234),
  clicked: Number(row % 5 === 0 || row % 7 === 0),
}));
const users = people.map((user_id) => ({ user_id, mail: `${user_id}@example.org`, age: user_id.length }));
const QUICK = { task: "recommend", model: "item-knn", trials: 0, repeats: true };

/** The files beside and within a model's folder that have the text. */
function filesWith(text, folder) {
  const paths = readdirSync(dirname(folder), { recursive: true }).map((name) => join(dirname(folder), name));
  return paths.filter((path) => statSync(path).isFile() && readFileSync(path).includes(text));
}

test.each([
  ["the store beside it", () => undefined],
  ["a store that only the server knows", (out) => join(dirname(out), "elsewhere")],
])("after the next training, a deleted user's bytes are in no file, with %s", async (_, storeOf) => {
  const out = fresh("model");
  await train(rows, { ...QUICK, users, out });
  const server = await open(out, { store: storeOf(out) });
  for (let turn = 0; turn < 5; turn++)
    await server.send(
      ...Array.from({ length: 200 }, (_, place) => {
        const user = people[place % 5];
        return { id: `${user}/${turn}/${place}`, user, item: "p1", note: `${user}@example.org` };
      }),
    );
  await server.ask("users", { user: GONE, age: 3, hidden: true });
  await server.remove(`/v1/users/${GONE}`);
  expect(filesWith(GONE, out).length).toBeGreaterThan(0);
  await train(rows, { ...QUICK, users, out });
  await expect.poll(() => filesWith(GONE, out), { timeout: 10_000 }).toEqual([]);
  expect((await server.send({ id: `${GONE}/0/0`, user: GONE, item: "p1" }, { user: "ann", item: "p2" })).stored).toBe(
    1,
  );
  expect((await server.get("/v1/users/ann")).count).toBe(241);
  // An old export does not bring them back.
  expect((await train(rows, { task: "recommend", reuse: out, users })).users).not.toContain(GONE);
});

test("a guest can be hidden and deleted, and stays out of training", async () => {
  const out = fresh("model");
  const log = [
    ...rows.map((row) => ({ ...row, session_id: row.user_id })),
    { ...rows[0], user_id: null, item_id: "guests", session_id: "visit-99" },
  ];
  await train(log, { ...QUICK, out });
  const server = await open(out);
  const isStranger = async () => (await server.ask("recommend", { session: "visit-99" })).items[0].fallback;
  await server.send({ session: "visit-99", item: "p1" });
  for (const hidden of [true, false]) {
    await server.ask("users", { user: "session:visit-99", hidden });
    expect(await isStranger()).toBe(hidden);
  }
  await server.remove("/v1/users/session:visit-99");
  expect(await isStranger()).toBe(true);
  expect((await train(log, { ...QUICK, out })).items).not.toContain("guests");
  expect(filesWith("visit-99", out)).toEqual([]);
});

test("a user can be given all that is held of them", async () => {
  const out = fresh("model");
  await train(rows, { ...QUICK, users, out });
  const server = await open(out);
  await server.send(...Array.from({ length: 150 }, (_, id) => ({ id, user: "ann", item: "p1", page: `/p/${id}` })));
  await server.ask("users", { user: "ann", phone: "555" });
  await server.close();
  await train(rows, { ...QUICK, users, out, store: `${out}.store` });
  const held = await (await open(out)).get("/v1/users/ann/export");
  expect([held.events.length, held.stored.length, held.stored[149], held.edits, held.attributes]).toMatchObject([
    190,
    150,
    { id: "149", page: "/p/149" },
    [{ phone: "555" }],
    { age: 3 },
  ]);
});

test("what a server hides or edits holds for the commands, for a copy and for later models", async () => {
  const out = fresh("model");
  const items = Array.from({ length: 23 }, (_, item) => ({ item_id: `p${item}`, price: 10 }));
  const [{ item: first }, { item: second }] = await (await train(rows, { ...QUICK, items, out })).recommend({
    user: "ann",
  });
  const server = await open(out);
  await server.remove(`/v1/items/${first}`);
  await server.ask("items", { item: second, price: 1 });
  await server.ask("users", { user: "bob", hidden: true });
  async function check(model) {
    const listed = [];
    for await (const list of recommendAll(model, { n: 30 })) listed.push(...list);
    expect(listed.filter(({ user, item }) => user === "bob" || item === first)).toEqual([]);
    expect((await model.recommend({ user: "ann", where: { price: { below: 5 } } })).map(({ item }) => item)).toEqual([
      second,
    ]);
    expect((await model.recommend({ user: "bob" }))[0].fallback).toBe(true);
  }
  expect(JSON.parse(cli("recommend", out, "--user", "ann", "--json").stdout)[0].item).toBe(second);
  const copy = fresh("copy");
  const elsewhere = fresh("elsewhere");
  await (await load(out)).save(copy);
  await check(await train(rows, { ...QUICK, items, store: `${out}.store`, out: elsewhere }));
  await train(rows, { ...QUICK, items, out });
  expect(JSON.stringify((await load(elsewhere)).report.showcase.commonest)).not.toContain(`"${first}"`);
  for (const folder of [out, copy, elsewhere]) await check(await load(folder));
  expect(await (await open(copy)).list({ user: "ann", n: 30 })).not.toContain(first);

  await server.ask("items", { item: first, hidden: false });
  await server.ask("users", { user: "bob", hidden: false });
  const shown = await load(out);
  expect([(await shown.recommend({ user: "ann" }))[0].item, shown.users.includes("bob")]).toEqual([first, true]);
});

const plan = features({ user_id: "id", item_id: "id", timestamp: "time" })
  .join("users", { mail: "text" }, { on: "user_id" })
  .derive((c) => ({
    mail: c.mail,
    index: categorify(c.user_id),
    own: count({ by: c.user_id, at: c.timestamp }),
    pair: count({ by: [c.user_id, c.item_id], at: c.timestamp }),
    lastUser: lag(c.user_id, { by: c.item_id, at: c.timestamp }),
  }));

test("a plan forgets a deleted user at once, and a refit has no byte of them", async () => {
  const out = fresh("plan");
  const fit = () => plan.fit(rows, { tables: { users }, out });
  const row = { user_id: GONE, item_id: rows[195].item_id, timestamp: "2024-06-01" };
  expect((await fit()).transformRow(row)).toMatchObject({ own: 40, lastUser: GONE, mail: `${GONE}@example.org` });
  const server = await open(out);
  expect(await server.get(`/v1/users/${GONE}/export`)).toMatchObject({
    attributes: { mail: `${GONE}@example.org` },
    features: { own: 40 },
  });
  await server.remove(`/v1/users/${GONE}`);
  const loaded = await loadFeatures(out);
  const answers = [
    loaded.transformRow(row),
    ...(await loaded.transform([row]).toRows()),
    ...(await server.ask("features", { rows: [row] })).rows,
  ];
  expect(answers).toEqual(Array(3).fill({ mail: null, index: 2, own: 0, pair: 0, lastUser: null }));
  expect(JSON.stringify(loaded.vocabulary("index"))).not.toContain(GONE);
  expect(loaded.transformRow({ ...row, user_id: "ann" }).own).toBe(40);
  const refitted = await fit();
  expect(filesWith(GONE, out)).toEqual([]);
  expect(await refitted.transform(rows).toRows()).toHaveLength(200);
});

test("so does a click model", async () => {
  const out = fresh("model");
  const options = { task: "click", model: "logistic" };
  const predicted = (model, user) => model.predict({ user, item: "p1", time: "2024-06-01" });
  const before = await train(rows, { ...options, out });
  expect(await predicted(before, GONE)).toBeGreaterThan(await predicted(before, "nobody"));
  await (await open(out)).remove(`/v1/users/${GONE}`);
  const loaded = await load(out);
  expect(await predicted(loaded, GONE)).toBe(await predicted(loaded, "nobody"));
  await train(rows, { ...options, out, force: true });
  expect(filesWith(GONE, out)).toEqual([]);
});
