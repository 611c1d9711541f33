import fc from "fast-check";
import { expect, test } from "vitest";
import { knownEventWeight } from "../../src/dataset/event-types.ts";
import { historyOf, loadHistories } from "../../src/dataset/histories.ts";
import { positivesOf } from "../../src/dataset/interactions.ts";
import { eventsOf, makeRun, useEngine } from "../support/harness.js";

const { engine } = await useEngine();

/** One user's weight for each item. */
async function weights(rows, options = {}) {
  const { table } = await eventsOf(
    engine,
    rows.map((row) => ({ user: "u", ...row })),
    options,
    makeRun(),
  );
  const histories = await loadHistories(engine, table);
  const positives = positivesOf(historyOf(histories, 0));
  return Object.fromEntries(Array.from(positives.items, (item, at) => [histories.items[item], positives.weights[at]]));
}
const typed = (text) => text.split(" ").map((pair) => ({ item: pair.split(":")[0], event: pair.split(":")[1] }));

test("a purchase outweighs a cart, and a cart a view; impressions and removals are no likes", async () => {
  expect(
    await weights(typed("a:view b:cart c:purchase d:impression e:remove_from_cart f:refund g:cart g:remove_from_cart")),
  ).toEqual({ a: 1, b: 3, c: 6 });
});

test("a refund cancels the purchase before it, and neither the view nor a later purchase", async () => {
  expect(await weights(typed("a:view a:purchase a:refund b:refund b:purchase"))).toEqual({ a: 1, b: 6 });
});

test("time, not the file's order, says what a refund cancels", async () => {
  const rows = [
    { item: "a", time: 2, quantity: -5 },
    { item: "a", time: 1, quantity: 5 },
    { item: "b", time: 2, quantity: 1 },
    { item: "b", time: 1, quantity: -1 },
  ];
  expect(await weights(rows)).toEqual({ b: 1 });
});

test("repeats and quantities add up alike, with diminishing weight", async () => {
  expect(
    await weights(
      [..."aaa"]
        .map((item) => ({ item, quantity: 1 }))
        .concat({ item: "b", quantity: 3 }, { item: "c", quantity: 7 }, { item: "d", quantity: 0 }),
    ),
  ).toEqual({ a: 2, b: 2, c: 3 });
});

test.each([
  [
    [1, 2, 3, 4, 5],
    [3, 4, 5],
  ],
  [
    [0.5, 2.5, 3, 5],
    [3, 5],
  ],
  [
    [1, 5, 6, 10],
    [6, 10],
  ],
  [
    [4, 5],
    [4, 5],
  ],
  [[-1, 1], [1]],
  [[0, 1], [1]],
])("of the ratings %j, %j are likes", async (ratings, liked) => {
  expect(Object.keys(await weights(ratings.map((rating) => ({ item: rating, rating })))).map(Number)).toEqual(liked);
});

test("one stray rating does not stretch the scale, and a missing one is no like", async () => {
  const ratings = Array.from({ length: 200 }, (_, at) => ({ item: 1 + (at % 5), rating: 1 + (at % 5) }));
  const liked = await weights([
    ...ratings,
    { item: 5, rating: 99 },
    { item: 1, rating: -99 },
    { item: 9, rating: null },
  ]);
  expect(Object.keys(liked)).toEqual(["3", "4", "5"]);
});

test("a refund cancels a purchase of any weight", async () => {
  expect(await weights(typed("a:purchase a:refund b:purchase"), { events: { purchase: 10 } })).toEqual({ b: 10 });
});

test("the user's own rules come first", async () => {
  expect(
    await weights(typed("a:view b:booked c:booked c:withdrawn"), { events: { view: 0, booked: 5, withdrawn: -5 } }),
  ).toEqual({ b: 5 });
  expect(
    await weights(
      [
        { item: "a", rating: 3 },
        { item: "b", rating: 5 },
      ],
      { minRating: 4 },
    ),
  ).toEqual({ b: 1 });
});

test.each(
  Object.entries({
    1: ["view_item", "Product Viewed", "pv", "click", "view_cart", "returning_visit"],
    2: ["add_to_wishlist", "fav", "Product Added to Wishlist"],
    3: ["addtocart", "AddToCart", "add_to_cart_click", "add-to-basket", "Product Added"],
    4: ["begin_checkout", "add_payment_info"],
    6: ["transaction", "Order Completed", "buy", "checkout_completed"],
    0: ["impression", "view_item_list", "payment_failed", "not_purchased"],
    "-2": ["unlike", "dislike", "remove_from_wishlist"],
    "-3": ["remove_from_cart", "removefromcart", "Product Removed"],
    "-6": ["refund", "Order Refunded", "order_cancelled", "return"],
  }),
)("weight %s is known under the names %j", (weight, names) => {
  expect(names.map(knownEventWeight)).toEqual(names.map(() => Number(weight)));
});

test("the fold equals a balance kept by hand", () => {
  const event = fc.record({
    item: fc.nat(4),
    eventWeight: fc.constantFrom(0, 1, 3),
    quantity: fc.integer({ min: -3, max: 4 }),
  });
  fc.assert(
    fc.property(fc.array(event, { maxLength: 40 }), (events) => {
      const balances = Array.from({ length: 5 }, () => [0, 0, 0, 0]);
      for (const { item, eventWeight, quantity } of events) {
        if (eventWeight === 0 && quantity < 0) balances[item].fill(0);
        balances[item][eventWeight] = Math.max(0, balances[item][eventWeight] + quantity);
      }
      const expected = balances
        .map((own, item) => [
          item,
          own.reduce((sum, balance, eventWeight) => sum + eventWeight * Math.log2(1 + balance), 0),
        ])
        .filter(([, weight]) => weight > 0);
      const field = (Type, name) => Type.from(events, (one) => one[name]);
      const positives = positivesOf({
        item: field(Int32Array, "item"),
        eventWeight: field(Float32Array, "eventWeight"),
        quantity: field(Float32Array, "quantity"),
      });
      expect(Array.from(positives.items, (item, at) => [item, positives.weights[at]])).toEqual(
        expected.map(([item, weight]) => [item, expect.closeTo(weight, 4)]),
      );
    }),
  );
});
