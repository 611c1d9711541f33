import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { load, recommendAll, train } from "../../src/index.ts";
import { fixedScores } from "../../src/models/retrieval/scores/scores.ts";
import { allBut } from "../../src/models/retrieval/scores/top.ts";
import { arrange } from "../../src/pipeline/rules/arrange.ts";
import { NO_RULES } from "../../src/pipeline/rules/resolve.ts";
import { cli, csv, interactions, useFolder } from "../support/harness.js";
import { table } from "../support/plans.js";

const { fresh, file } = useFolder();
const ids = async (list) => (await list).map(({ item }) => item).join("");

// By popularity, A > B > C > D > E. P, the postage, is in every order and not in the catalogue.
const events = interactions({ all: "ABCDEP", four: "ABCDP", three: "ABCP", two: "ABP", one: "AP" });
const items = table({
  id: "ABCDE",
  name: ["red mug", "red mug xl", "blue pot", "green cup", "plain tray"],
  brand: ["Acme", "acme", "Bolt", "Acme", null],
  tags: ["x|y", "x", "y", "z", "z"],
  price: [5, 30, 20, null, 1],
  in_stock: ["yes", "no", "yes", "yes", "yes"],
});
const popular = { model: "popular", trials: 0, items };
const recommender = await train(events, popular);

test.each([
  [{}, "ABCDE"],
  [{ deny: ["D", "E"], n: 2 }, "AB"],
  [{ deny: ["A", "gone"], n: 2 }, "BC"],
  [{ user: "one", allow: ["A", "B", "P"], n: 5 }, "B"],
  [{ user: "all" }, ""],
  [{ where: { in_stock: true } }, "ACDE"],
  [{ where: { "In Stock": 1, brand: "ACME" } }, "AD"],
  [{ where: { brand: { not: "acme" } } }, "CE"],
  [{ where: [{ price: { min: 5 } }, { price: { below: 30 } }] }, "AC"],
  [{ where: { tags: ["y", "z"] } }, "ACDE"],
  [
    {
      boost: [
        { where: { item: "E" }, by: 3.5 },
        { where: { brand: "acme" }, by: 0.1 },
      ],
    },
    "ECABD",
  ],
  [{ pin: ["E", "B", "A"], user: "one", where: { in_stock: true } }, "ECD"],
  [{ atMost: { brand: 1 }, n: 3 }, "ACE"],
  [{ atMost: { tags: 1 }, pin: ["C"] }, "CBD"],
  [{ diversity: 0.6, n: 2, where: { item: ["A", "B", "D"] } }, "AD"],
])("%j gives %s", async (request, expected) => {
  expect(await ids(recommender.recommend(request))).toBe(expected);
});

test.each([
  [{ where: { colour: "red" } }, /no attribute "colour"/],
  [{ where: { price: { max: "cheap" } } }, /"cheap", which is not a number/],
  [{ where: { brand: { max: 3 } } }, /holds no numbers/],
  [{ pin: ["Z"] }, /no item "Z" to pin/],
  [{ context: { device: "phone" } }, /reads no context "device"/],
  [{ diversity: 2 }, /diversity/],
])("%j is refused", (request, cause) => expect(recommender.recommend(request)).rejects.toThrow(cause));

test("a pin or a boost is given as the reason", async () => {
  const list = await recommender.recommend({
    pin: ["E"],
    boost: [{ where: { item: "D" }, by: 9 }],
    explain: true,
    n: 3,
  });
  expect(list.map(({ item, rule }) => [item, rule])).toEqual([
    ["E", "pinned"],
    ["D", "boosted"],
    ["A", undefined],
  ]);
});

test("novelty divides a score by a power of the item's users", async () => {
  const [{ score }] = await recommender.recommend({ novelty: 0.5 });
  expect(score).toBeCloseTo(5 / Math.sqrt(6), 5);
});

test("a list is the greedy one, and as long as the rules allow", () => {
  const entries = fc.array(
    fc.record({ score: fc.integer({ min: -9, max: 9 }), brand: fc.nat(4), open: fc.boolean() }),
    { maxLength: 50 },
  );
  fc.assert(
    fc.property(entries, fc.integer({ min: 1, max: 12 }), fc.integer({ min: 1, max: 3 }), (all, n, most) => {
      const scores = Float32Array.from(all, ({ score }) => score);
      const offer = {
        scores: fixedScores(scores),
        popular: fixedScores(new Float32Array(all.length)),
        blocked: { has: (item) => !all[item].open },
        similarity: () => fixedScores(scores),
      };
      const caps = [{ most, valuesOf: (item) => [all[item].brand] }];
      const greedy = [];
      for (const item of [...all.keys()].sort((a, b) => scores[b] - scores[a]))
        if (all[item].open && greedy.filter((other) => all[other].brand === all[item].brand).length < most)
          greedy.push(item);
      expect(arrange(offer, { ...NO_RULES, caps }, { n }).list.map(({ item }) => item)).toEqual(greedy.slice(0, n));
      expect(arrange(offer, { ...NO_RULES, caps, diversity: 0.7 }, { n }).list).toHaveLength(
        Math.min(n, greedy.length),
      );
    }),
  );
});

test("boosts and a few allowed items give the order of all the scores, without working them all out", () => {
  const entries = fc.array(
    fc.record({
      score: fc.integer({ min: -3, max: 400 }),
      by: fc.constantFrom(1, 1, 1, 0, 0.5, 1.2, 30),
      open: fc.boolean(),
    }),
    {
      minLength: 1,
      maxLength: 300,
      size: "max",
    },
  );
  fc.assert(
    fc.property(entries, fc.integer({ min: 1, max: 4 }), fc.boolean(), (all, n, isFew) => {
      const scores = fixedScores(Float32Array.from(all, ({ score }) => score));
      const open = [...all.keys()].filter((item) => all[item].open);
      const boosted = all.map(({ score, by }) => Math.fround(score < 0 && by > 0 ? score / by : score * by));
      const expected = open.toSorted((a, b) => boosted[b] - boosted[a]).slice(0, n);
      const mayScan = !isFew && !(boosted[expected[n - 1]] > 0);
      const offer = {
        scores: { ...scores, all: mayScan ? scores.all : () => expect.unreachable() },
        popular: fixedScores(new Float32Array(all.length)),
        blocked: isFew ? allBut(new Set(open)) : { has: (item) => !all[item].open },
      };
      const boosts = { of: (item) => all[item].by, most: Math.max(1, ...all.map(({ by }) => by)) };
      expect(arrange(offer, { ...NO_RULES, boosts }, { n }).list.map(({ item }) => item)).toEqual(expected);
    }),
  );
});

test("rules given to train stay in the model, and a request can only add to them", async () => {
  const out = fresh("model");
  await train(events, { ...popular, out, deny: ["A"], where: { in_stock: true }, repeats: true });
  const kept = await load(out);
  expect(await ids(kept.recommend({ user: "three", allow: ["A", "B", "C", "D"] }))).toBe("CD");
  expect(await ids(kept.recommend({ user: "three", newOnly: true }))).toBe("DE");
  await expect(train(events, { ...popular, where: { price: { above: 99 } } })).rejects.toThrow(/leave no item/);
});

test("a hidden item is gone at once from personal, similar and popular lists, and stays so when saved", async () => {
  const model = await train(events, { model: "item-knn", trials: 0, deny: ["P"] });
  const lists = (one) =>
    Promise.all([one.recommend({ user: "one" }), one.similar({ item: "C" }), one.recommend()].map(ids));
  expect((await lists(model)).every((list) => list.includes("B"))).toBe(true);
  model.hide(["B"]);
  const out = fresh("model");
  await model.save(out);
  for (const one of [model, await load(out)])
    expect((await lists(one)).map((list) => [...list].sort().join(""))).toEqual(["CDE", "ADE", "ACDE"]);
});

describe("a batch", () => {
  test("completes with an empty list in it, a cold user, and each user's own exclusions", async () => {
    const lists = [];
    const given = {
      for: table({ user: ["two", "all", "new", "two"] }),
      exclude: interactions({ two: "CZ", new: "A" }),
      n: 2,
    };
    for await (const list of recommendAll(recommender, given)) lists.push(await ids(list));
    for await (const list of recommendAll(recommender, {
      ...given,
      for: [{ user: "two" }],
      exclude: file("none.csv", "user,item\n"),
    }))
      lists.push(await ids(list));
    expect(lists).toEqual(["DE", "", "BC", "CD"]);
  });

  test("takes its rules and files from the command line, and writes titles and reasons", async () => {
    const out = fresh("model");
    await train(events, { model: "item-knn", trials: 0, items, deny: ["P"], out });
    const files = [
      "--for",
      file("users.csv", "email\ntwo\nnew\n"),
      "--exclude",
      file("sent.csv", csv(interactions({ new: "A" }))),
    ];
    const rules = ["--where", "in_stock=true,price<=20", "--boost", "E:0.001", "--at-most", "brand=1"];
    const { stdout } = cli("recommend", out, ...files, ...rules, "--explain", "-n", "1", "--json");
    expect(JSON.parse(stdout)).toMatchObject([
      { user: "two", item: "C", title: "blue pot", because: [{ item: "B", title: "red mug xl" }, { item: "A" }] },
      { user: "new", item: "C", fallback: true, because: [] },
    ]);
  });
});
