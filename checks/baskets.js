// node checks/baskets.js SHARED: `together` must complete held-out orders of Online Retail twice as well as popularity.
// It trains on all but the last 30 days. From each later order one random item is hidden, and up to 5 others are the cart.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import { groupBy, range } from "../dist/base/grouping.js";
import { seededRandom, shuffle } from "../dist/base/random.js";
import { train } from "../dist/index.js";
import { shared } from "./support.js";

const CUT = "2011-11-09";
const rows = parse(gunzipSync(readFileSync(join(shared, "data/online-retail/online-retail.csv.gz"))), {
  columns: true,
});
const before = rows.filter((row) => row.InvoiceDate < CUT);
const after = rows.filter((row) => row.InvoiceDate >= CUT);
const model = await train(before, { model: "popular" });
const known = new Set(model.items);
const ordersOf = (lines) =>
  [
    ...groupBy(
      lines.filter((row) => row.Quantity > 0),
      (row) => row.InvoiceNo,
    ).values(),
  ].map((order) => [...new Set(order.map((row) => row.StockCode))]);
const popular = [...groupBy(ordersOf(before).flat(), (item) => item)]
  .sort((a, b) => b[1].length - a[1].length)
  .map(([item]) => item);

const random = seededRandom(0);
const tally = { orders: 0, together: 0, popularity: 0 };
for (const order of ordersOf(after)) {
  const [hidden, ...others] = Array.from(shuffle(range(order.length), random), (place) => order[place]);
  const cart = others.filter((item) => known.has(item)).slice(0, 5);
  if (cart.length === 0) continue;
  tally.orders++;
  tally.together += (await model.similar({ item: cart, kind: "together" })).some(({ item }) => item === hidden);
  tally.popularity += popular
    .slice(0, 15)
    .filter((item) => !cart.includes(item))
    .slice(0, 10)
    .includes(hidden);
}
console.log("Orders whose hidden item is in the top 10:", tally, `${(tally.together / tally.popularity).toFixed(2)}×`);
assert.ok(tally.together >= 2 * tally.popularity);
