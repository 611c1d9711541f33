// With its labels shuffled, a large simulated log must leave nothing to predict. Any skill would be a leak.

import assert from "node:assert/strict";
import { range } from "../dist/base/grouping.js";
import { seededRandom, shuffle } from "../dist/base/random.js";
import { simulateShop, train } from "../dist/index.js";

const events = [...simulateShop({ users: 10_000, items: 1000, sessions: 100_000 }).events];
const pairOf = ({ session_id, item_id }) => `${session_id} ${item_id}`;
const ofType = (type) => events.filter(({ event_type }) => event_type === type);
const carts = ofType("cart");
const bought = new Set(ofType("purchase").map(pairOf));
const ends = new Map(events.map(({ session_id, event_time }) => [session_id, event_time]));
const donors = shuffle(range(carts.length), seededRandom(1));
const purchases = carts
  .filter((_, place) => bought.has(pairOf(carts[donors[place]])))
  .map((cart) => ({ ...cart, event_type: "purchase", event_time: ends.get(cart.session_id) }));
const shuffled = [...ofType("view"), ...carts, ...purchases];

for (const [name, log, isRight] of [
  ["as it is", events, (auc) => auc > 0.58],
  ["shuffled", shuffled, (auc) => Math.abs(auc - 0.5) <= 0.02],
]) {
  const { report } = await train(log, { funnel: ["cart", "purchase"] });
  const { auc } = report.test.metrics;
  console.log(`Simulated log of ${log.length} events and ${report.examples} carts, ${name}: AUC ${auc.toFixed(4)}`);
  assert.ok(isRight(auc));
}
