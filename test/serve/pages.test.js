import { describe, expect, test } from "vitest";
import { load, train } from "../../src/index.ts";
import { useFolder } from "../support/harness.js";
import { copyShop, open } from "../support/serving.js";

const { fresh } = useFolder();
const shop = () => copyShop(fresh("model"));
const idsOf = ({ items }) => items.map(({ item }) => item);

test("a page has each kind of shelf, in order, with no item twice", async () => {
  const server = await open(shop());
  const types = { p1: "view", p2: "purchase", p4: "view", p5: "purchase", p6: "cart" };
  await server.send(
    ...Object.entries(types).map(([item, event], place) => ({
      user: "ann",
      item,
      event,
      time: Date.now() - 9000 + place,
    })),
  );
  await server.send({ user: "ann", item: "p5", event: "refund" }, { user: "ann", item: "p4", event: "dislike" });
  const shelves = [
    "recently viewed",
    "buy-again",
    "for-you",
    "similar",
    "together",
    { shelf: "hot", kind: "trending", n: 3 },
  ];
  const page = await server.ask("page", { user: "ann", item: "p7", n: 4, fields: ["price"], shelves });
  const [viewed, bought, ...chosen] = page.shelves.map(idsOf);
  expect([viewed, bought]).toEqual([["p6", "p1"], ["p2"]]);
  const deny = [...viewed];
  expect(chosen[0]).toEqual(
    (await server.list({ user: "ann", n: 20 })).filter((item) => !deny.includes(item)).slice(0, 4),
  );
  expect(chosen.map(({ length }) => length)).toEqual([4, 4, 4, 3]);
  expect(new Set(page.shelves.flatMap(idsOf)).size).toBe(18);
  expect(new Set([page.id, ...page.shelves.map(({ id }) => id)]).size).toBe(7);
  expect(page.shelves[1].items[0].fields).toEqual({ price: (await server.get("/v1/items/p2")).attributes.price });

  const unknown = await server.ask("page", { item: "new", shelves: ["similar", "for-you", "buy-again"] });
  expect([unknown.shelves.map(({ items }) => items.length), unknown.notes]).toEqual([
    [0, 10, 0],
    [expect.stringMatching(/"similar" is empty/)],
  ]);
  expect((await server.post("/v1/page", { shelves: ["together"] })).error).toMatch(/needs an "item"/);
  expect((await server.post("/v1/recommend", { fields: ["prize"] })).error).toMatch(/no attribute "prize"/);
});

describe("pages of one list", () => {
  async function paged(ask, n, between = () => {}) {
    const all = [];
    for (let offset = 0; offset === all.length; offset += n) {
      const items = await ask({ n, offset });
      expect(items.map(({ rank }) => rank)).toEqual(items.map((_, place) => offset + place + 1));
      all.push(...items.map(({ item }) => item));
      if (items.length > 0) await between(items);
    }
    return all;
  }

  test.each([{}, { user: "stranger" }, { atMost: { brand: 6 }, pin: ["p9"] }, { diversity: 0.5 }])(
    "have every item once, with %j",
    async (rules) => {
      const model = await load(shop());
      const request = { user: "u1", ...rules };
      const whole = (await model.recommend({ ...request, n: 1000 })).map(({ item }) => item);
      const all = await paged((page) => model.recommend({ ...request, ...page }), 7);
      expect(rules.diversity ? all.toSorted() : all).toEqual(rules.diversity ? whole.toSorted() : whole);
    },
  );

  test("do so on a server though the user's events change the order, and slots explore", async () => {
    const server = await open(shop(), { explore: 0.3 });
    const whole = await server.list({ user: "u1", n: 1000, preview: true });
    const ask = async (page) => (await server.ask("recommend", { user: "u1", ...page })).items;
    const all = await paged(ask, 9, (items) => server.send({ user: "u1", item: items.at(-1).item, event: "cart" }));
    expect(all.toSorted()).toEqual(whole.toSorted());
  });

  test("do so across the shelves of a page", async () => {
    const server = await open(shop());
    const pageAt = async (offset) => {
      const shelves = ["for-you", "similar"].map((shelf) => ({ shelf, offset }));
      return (await server.ask("page", { user: "u1", item: "p1", n: 6, shelves })).shelves.flatMap(idsOf);
    };
    expect(new Set([...(await pageAt(0)), ...(await pageAt(6))]).size).toBe(24);
  });

  test("do so for given items, of which the unknown come last", async () => {
    const model = await load(shop());
    const items = ["x", "p1", "y", "p2", "p4", "z"];
    expect(await paged((page) => model.rank({ items, ...page }), 2)).toEqual(
      (await model.rank({ items })).map(({ item }) => item),
    );
  });
});

test("a slot explores as often as its logged probability says", async () => {
  const server = await open(shop(), { explore: 0.5 });
  const request = { user: "stranger", n: 1, allow: ["p1", "p2", "p4", "p5"] };
  const [best] = await server.list({ ...request, preview: true });
  for (let turn = 0; turn < 200; turn++) await server.list(request);
  const slots = (await server.get("/v1/users/stranger/export")).lists.map(({ items }) => items[0]);
  for (const { item, probability } of slots) expect(probability).toBe(item === best ? 0.625 : 0.125);
  // Five standard errors.
  expect(Math.abs(slots.filter(({ item }) => item === best).length - 125)).toBeLessThan(35);
});

test("similar items for a user leave out what they have bought, and are otherwise the same ones", async () => {
  const server = await open(shop());
  const plain = idsOf(await server.ask("similar", { item: "p1", n: 1000 }));
  await server.send({ user: "ann", item: plain[9], event: "purchase" });
  plain.unshift(...plain.splice(9, 1));
  const own = idsOf(await server.ask("similar", { item: "p1", n: 1000, user: "ann" }));
  expect(own).not.toEqual(plain.slice(1));
  expect(own.toSorted()).toEqual(plain.slice(1).toSorted());
});

test("a named shelf's rules come from the model or the server, and a request's add to them", async () => {
  const out = fresh("model");
  const items = Array.from({ length: 9 }, (_, item) => ({ item: `p${item}`, price: 10 * item }));
  const log = Array.from({ length: 60 }, (_, row) => ({ user: `u${row % 20}`, item: `p${row % 7}` }));
  const options = { items, model: "popular", trials: 0, out };
  const shelves = { cheap: { where: { price: { max: 30 } }, fields: ["price"] }, few: { n: 1 } };
  await expect(train(log, { ...options, shelves: { bad: { where: { size: 1 } } } })).rejects.toThrow(
    /shelf "bad".*"size"/,
  );
  await train(log, { ...options, shelves });
  const server = await open(out, { shelves: { few: { n: 2 } } });
  const { items: cheap, shelf } = await server.ask("recommend", { shelf: "cheap", where: { price: { min: 20 } } });
  expect([shelf, cheap.map(({ fields }) => fields.price).sort()]).toEqual(["cheap", [20, 30]]);
  expect(await server.list({ shelf: "few" })).toHaveLength(2);
  expect(await server.list({ shelf: "constructor" })).toHaveLength(9);
});
