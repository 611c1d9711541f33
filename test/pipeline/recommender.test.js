import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { evaluate, load, simulateShop, train } from "../../src/index.ts";
import { BUILT_IN } from "../../src/models/registry.ts";
import { topN } from "../../src/models/retrieval/scores/top.ts";
import { interactions, useFolder } from "../support/harness.js";
import { table } from "../support/plans.js";

const RETRIEVER_NAMES = Object.keys(BUILT_IN.retrievers);
const { fresh } = useFolder();
const items = (list) => list.map(({ item }) => item);

test("top-N equals a full sort", () => {
  fc.assert(
    fc.property(
      fc.array(fc.integer({ min: -5, max: 5 }), { maxLength: 300, size: "max" }),
      fc.integer({ min: 1, max: 70 }),
      fc.array(fc.nat(300), { maxLength: 400, size: "max" }),
      (scores, n, blocked) => {
        const ties = Float32Array.from(scores.keys(), (index) => index % 3);
        const sorted = [...scores.keys()]
          .filter((index) => !blocked.includes(index))
          .sort((a, b) => scores[b] - scores[a] || ties[b] - ties[a]);
        expect(topN(Float32Array.from(scores), n, new Set(blocked), ties)).toEqual(sorted.slice(0, n));
      },
    ),
  );
});

describe.each(RETRIEVER_NAMES)("with %s", (model) => {
  const optionsFor = (id) => ({
    model,
    trials: 0,
    items: model === "content" ? table({ id }) : undefined,
    vectors: model === "vectors" ? [...id].map((own) => ({ id: own, vector: [1, 2] })) : undefined,
  });
  const inSessions = (itemsByUser) =>
    interactions(itemsByUser).map((row, time) => ({ ...row, time, session: row.user }));

  test("seen items are left out, down to an empty list", async () => {
    const recommender = await train(inSessions({ ann: "AB", bob: "ABCD", cat: "AC" }), optionsFor("ABCD"));
    expect(items(await recommender.recommend({ user: "ann", n: 2 })).sort()).toEqual(["C", "D"]);
    expect(items(await recommender.recommend({ history: ["A", "B", "unknown"] })).sort()).toEqual(["C", "D"]);
    expect(items(await recommender.recommend({ user: "ann", history: ["C"] }))).toEqual(["D"]);
    expect(await recommender.recommend({ user: "bob" })).toEqual([]);
  });

  test("users and items do not share ids, and a number stands for its digits", async () => {
    const recommender = await train(inSessions({ 5: "9", 9: "95" }), optionsFor("59"));
    expect(await recommender.recommend({ user: 5 })).toMatchObject([{ user: "5", item: "5", rank: 1 }]);
    await expect(recommender.recommend({ user: 2 ** 53 })).rejects.toThrow(/lost digits/);
  });
});

test("an unknown user gets the most popular items, marked as such", async () => {
  const recommender = await train(interactions({ ann: "CBA", bob: "AB", cat: "ACCCCA", dan: "B", eve: "A" }));
  expect(await recommender.recommend({ user: "__proto__", n: 2 })).toEqual([
    { user: "__proto__", item: "A", rank: 1, score: 4, fallback: true },
    { user: "__proto__", item: "B", rank: 2, score: 3, fallback: true },
  ]);
});

test("with event types only purchases count as seen, and with repeats nothing does", async () => {
  const events = [
    ["ann", "A", "view"],
    ["ann", "B", "cart"],
    ["ann", "C", "purchase"],
    ["ann", "D", "purchase"],
    ["ann", "D", "refund"],
    ["bob", "A", "view"],
  ].map(([user, item, event]) => ({ user, item, event }));
  expect(items(await (await train(events, { model: "als" })).recommend({ user: "ann" })).sort()).toEqual(["A", "B"]);
  expect(await (await train(events, { model: "als", events: { booked: 10 } })).recommend({ user: "ann" })).toHaveLength(
    2,
  );
  expect(await (await train(events, { model: "als", repeats: true })).recommend({ user: "ann" })).toHaveLength(4);
});

test("a low rating is no like, and the item is still seen", async () => {
  const recommender = await train([
    { user: "ann", item: "A", rating: 1 },
    ...interactions({ bob: "AB" }).map((row) => ({ ...row, rating: 5 })),
  ]);
  expect(await recommender.recommend({ user: "ann" })).toMatchObject([{ item: "B", fallback: true }]);
});

test("every model of a log with orders completes a cart, from guests' orders too", async () => {
  const order = (user, order_id, items) => [...items].map((item) => ({ user, item, order_id }));
  const events = [
    order("ann", 1, "AB"),
    order("ann", 2, "CD"),
    order("bob", 3, "CD"),
    order("bob", 4, "D"),
    order(null, 5, "BE"),
    order("NA", 6, "BE"),
    order("cat", 7, "F"),
  ].flat();
  const out = fresh("model");
  expect((await train(events, { model: "popular", out })).users).toEqual(["ann", "bob", "cat"]);
  const recommender = await load(out);
  const completion = (item) => recommender.similar({ item, kind: "together", n: 3 });
  expect((await completion("B")).map(({ item, fallback }) => [item, fallback])).toEqual([
    ["E", false],
    ["A", false],
    ["C", true],
  ]);
  expect(items(await completion(["A", "B"]))[0]).toBe("E");
  expect((await completion("F"))[0]).toMatchObject({ item: "C", fallback: true });

  const orderless = interactions({ ann: "AB", bob: "B" });
  await expect((await train(orderless, { model: "popular" })).similar({ item: "A", kind: "together" })).rejects.toThrow(
    /no sessions or orders/,
  );
  await expect(train(orderless, { model: "trending" })).rejects.toThrow(/needs a time column/);
});

test("a guest who signs in keeps their basket, and what only guests bought is known to together", async () => {
  const row = (user, session, item) => ({ user, session, item });
  const events = [row(null, 1, "A"), row("ann", 1, "B"), row("bob", 2, "C"), row("cat", 3, "C")];
  const recommender = await train(events, { model: "together", trials: 0 });
  for (const list of [
    recommender.similar({ item: "A", kind: "together" }),
    recommender.similar({ item: "A" }),
    recommender.recommend({ history: ["A"] }),
  ])
    expect((await list)[0]).toMatchObject({ item: "B", fallback: false });
});

test("a trending model gives a new user what is trending", async () => {
  const events = interactions({ ann: "A", bob: "A", cat: "B" }).map((row) => ({
    ...row,
    time: row.item === "A" ? "2024-01-01" : "2024-06-01",
  }));
  expect(items(await (await train(events, { model: "trending", trials: 0 })).recommend({ user: "new" }))).toEqual([
    "B",
    "A",
  ]);
});

test("the automatic choice skips a model that has room for the training part, but not for all the data", async () => {
  const events = Array.from({ length: 3000 }, (_, row) => ({
    user: row % 300,
    item: row < 2400 ? (row * 7) % 41 : row,
    time: 1.7e9 + row,
  }));
  const limit = vi.spyOn(process, "constrainedMemory").mockReturnValue(400_000);
  const { report } = await train(events, { trials: 0 }).finally(() => limit.mockRestore());
  expect(report.notes.join()).toMatch(/Left out ease. ease would need about .* GB/);
});

test("evaluation, worked by hand", async () => {
  const recommender = await train(interactions({ ann: "A", bob: "AB", cat: "ABC", dan: "ABCD" }), { model: "popular" });
  // ann gets B, C and wants C, Z. bob gets C, D and wants C. cat wants nothing new. eve is unknown.
  const { users, coldUsers, metrics } = await evaluate(
    recommender,
    interactions({ ann: "CCZ", bob: "AC", cat: "A", eve: "A" }),
    { k: 2 },
  );
  expect({ users, coldUsers }).toEqual({ users: 2, coldUsers: 1 });
  expect(metrics).toMatchObject({
    precision: 0.5,
    recall: 0.75,
    mrr: 0.75,
    hitRate: 1,
    // The lists are those of popularity, so no hit is a surprise.
    serendipity: 0,
    coverage: 3 / 4,
    ndcg: expect.closeTo((0.6309 / 1.6309 + 1) / 2, 4),
  });
});

test("evaluation keeps a role off, and passes over the events that the model was trained on", async () => {
  const timed = (rows, time) => rows.map((row) => ({ ...row, time, rating: row.item === "A" ? 5 : 1 }));
  const past = timed(interactions({ ann: "A", bob: "AB" }), 1);
  const later = timed(interactions({ ann: "B" }), 2);
  const recommender = await train(past, { repeats: true, columns: { rating: null } });
  expect(await evaluate(recommender, [...past, ...later])).toEqual(await evaluate(recommender, later));
  await expect(evaluate(recommender, past)).rejects.toThrow(/trained on every row/);
});

test("cancelling stops the run", async () => {
  const controller = new AbortController();
  const onProgress = ({ done }) => done === 2 && controller.abort();
  const { events } = simulateShop({ users: 100, items: 100, sessions: 500 });
  await expect(train(events, { signal: controller.signal, onProgress })).rejects.toMatchObject({ name: "AbortError" });
});
