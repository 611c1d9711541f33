import { expect, test } from "vitest";
import { parity, train } from "../../src/index.ts";
import { pipelineOf } from "../../src/tasks/recommender.ts";
import { useFolder } from "../support/harness.js";
import { copyShop, open } from "../support/serving.js";

const { fresh } = useFolder();
const view = (item, ids) => ({ item, event: "view", ...ids });
const itemsOf = async (server, user) => (await server.get(`/v1/users/${user}`)).events.map(({ item }) => item).sort();
const log = Array.from({ length: 80 }, (_, row) => ({
  user: `u${row % 16}`,
  item: `p${row % 13}`,
  session: `s${row % 16}`,
  event: row % 4 ? "view" : "purchase",
  time: Date.UTC(2025, 0, 1 + row),
}));
const QUICK = { model: "item-knn", trials: 0, force: true };

function trainedItems(model, user) {
  const { dataset, contents } = pipelineOf(model);
  const { offsets, item, items } = contents.histories;
  const place = dataset.userIndex.get(user);
  return place === undefined
    ? []
    : Array.from(item.subarray(offsets[place], offsets[place + 1]), (own) => items[own]).sort();
}

test("a guest joins the first user who is seen with their id, in serving, training and deletion alike", async () => {
  const out = fresh("model");
  const options = { ...QUICK, out, store: `${out}.store` };
  await train(log, { ...QUICK, out });
  let server = await open(out);
  await server.send(
    view("p1", { session: "laptop" }),
    view("p2", { session: "phone" }),
    view("p3", { session: "other" }),
  );
  expect(
    await server.send(view("p4", { user: "ann", session: "laptop" }), view("p5", { user: "bob", session: "laptop" })),
  ).toMatchObject({ stored: 2, duplicates: 0 });
  expect(await server.ask("users/merge", { from: "session:phone", into: "ann" })).toMatchObject({ stored: 1 });
  expect(await server.ask("users/merge", { from: "session:phone", into: "bob" })).toMatchObject({
    stored: 0,
    notes: [expect.stringMatching(/Not merged/)],
  });
  await server.send(view("p6", { session: "laptop" }));
  const expected = { ann: ["p1", "p2", "p4", "p6"], bob: ["p5"] };
  const served = async () => ({ ann: await itemsOf(server, "ann"), bob: await itemsOf(server, "bob") });
  expect(await served()).toEqual(expected);
  expect(await server.list({ user: "bob", session: "laptop" })).toEqual(await server.list({ user: "bob" }));

  const model = await train(log, options);
  expect({ ann: trainedItems(model, "ann"), bob: trainedItems(model, "bob") }).toEqual(expected);
  await server.close();
  server = await open(out);
  await server.send(view("p7", { session: "phone" }));
  expect(await served()).toEqual({ ...expected, ann: [...expected.ann, "p7"] });
  expect((await server.get("/v1/users/ann/export")).joined).toEqual(["session:laptop", "session:phone"]);

  expect(await server.remove("/v1/users/ann")).toMatchObject({ stored: 1 });
  expect(
    await Promise.all(
      ["ann", "session:laptop", "session:phone", "session:other", "bob"].map((id) => itemsOf(server, id)),
    ),
  ).toEqual([[], [], [], ["p3"], ["p5"]]);
  const after = await train(log, options);
  expect([trainedItems(after, "ann"), trainedItems(after, "bob")]).toEqual([[], ["p5"]]);
});

test("the files' own rows join a guest too, once, and go with the user's deletion", async () => {
  const out = fresh("model");
  await train(log, { ...QUICK, out });
  let server = await open(out);
  const time = Date.now() - 60_000;
  const rows = [
    { user: null, item: "only-hers", session: "shared", event: "view", time },
    { user: "bob", item: "p3", session: "shared", event: "view", time: time + 2000 },
    { user: "ann", item: "p2", session: "shared", event: "view", time: time + 1000 },
  ];
  await server.send({ ...rows[0], user: undefined }, rows[2], rows[1]);
  await server.close();
  const model = await train([...log, ...rows], { ...QUICK, out });
  expect([trainedItems(model, "ann"), trainedItems(model, "bob")]).toEqual([["only-hers", "p2"], ["p3"]]);
  server = await open(out);
  expect(await itemsOf(server, "ann")).toEqual(["only-hers", "p2"]);
  await server.close();
  await (await open(out, { store: fresh("store") })).remove("/v1/users/ann");
  expect((await train([...log, ...rows], { ...QUICK, out })).items).not.toContain("only-hers");
});

test("two users are joined only when that is asked, with all that the model holds of both", async () => {
  const out = fresh("model");
  const before = await train(log, { ...QUICK, out });
  const server = await open(out);
  await server.send(view("p1", { user: "u1", session: "tv" }), view("p2", { user: "u2", session: "tv" }));
  const [first, second] = [1, 2].map((user) => [...trainedItems(before, `u${user}`), `p${user}`].sort());
  expect([await itemsOf(server, "u1"), await itemsOf(server, "u2")]).toEqual([first, second]);
  await server.ask("users/merge", { from: "u1", into: "u2" });
  expect(await server.ask("users/merge", { from: "u2", into: "u1" })).toMatchObject({ stored: 0 });
  expect((await server.post("/v1/users/merge", { from: "u3", into: "session:tv" })).error).toMatch(/is a guest/);
  await server.send(view("p9", { session: "tv" }), view("p10", { user: "u1" }));
  const both = [...first, ...second, "p9", "p10"].sort();
  expect(await itemsOf(server, "u2")).toEqual(both);
  expect(trainedItems(await train(log, { ...QUICK, out, store: `${out}.store` }), "u2")).toEqual(both);
});

test("a session of the files stays its user's on a server, and a retry brings no deleted user back", async () => {
  const out = fresh("model");
  await train(log, { ...QUICK, out });
  const server = await open(out);
  const signedIn = view("p2", { id: "once", user: "u3", session: "new" });
  await server.send(view("hers", { session: "s3" }), view("p1", { user: "bob", session: "s3" }), signedIn);
  expect(await server.ask("users/merge", { from: "session:s4", into: "bob" })).toMatchObject({ stored: 0 });
  expect(await itemsOf(server, "bob")).toEqual(["p1"]);
  expect(await itemsOf(server, "u3")).toContain("hers");
  await server.remove("/v1/users/u3");
  await server.send(signedIn);
  expect(await itemsOf(server, "session:s3")).toEqual([]);
  expect((await server.get("/v1/users/u3/export")).joined).toEqual([]);
});

test("in a log of sessions alone, a merge holds for the session's rows and lists", async () => {
  const out = fresh("model");
  const sessions = log.map(({ user: _, session, ...row }) => ({ ...row, session_id: session }));
  const own = trainedItems(await train(sessions, { ...QUICK, out }), "s2");
  const server = await open(out);
  await server.ask("rank", { session: "s2", items: ["p1"] });
  await server.ask("users/merge", { from: "session:s2", into: "ann" });
  await server.send(view("p1", { user: "ann" }));
  expect(await itemsOf(server, "ann")).toEqual([...own, "p1"].sort());
  expect((await server.get("/v1/users/ann/export")).lists).toMatchObject([{ credited: [{ item: "p1" }] }]);
  const model = await train(sessions, { ...QUICK, out, store: `${out}.store` });
  expect([trainedItems(model, "ann"), trainedItems(model, "s2")]).toEqual([[...own, "p1"].sort(), []]);
});

test("parity holds for joined users", async () => {
  const folder = copyShop(fresh("model"));
  const server = await open(folder, { logFeatures: 1 });
  const steps = [
    ["events", view("p1", { session: "s" })],
    ["events", view("p2", { session: "s", user: "u1" })],
    ["events", view("p4", { session: "s" })],
    ["users/merge", { from: "u2", into: "u1" }],
  ];
  for (const step of steps) {
    await server.ask(...step);
    await server.list({ user: "u1" });
    await server.list({ user: "u3", session: "s" });
  }
  await server.close();
  expect(await parity(folder)).toMatchObject({ requests: 8, differences: 0 });
});
