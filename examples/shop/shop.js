// All that the shop says to recsmith. A visitor is `{ session }`, and `{ session, user }` after signing in.

import { createClient } from "recsmith/client";
import { products } from "./catalogue.js";

export const PAGE_SIZE = 12;
const fields = ["price", "category"];

export const recs = createClient({
  url: process.env.RECSMITH_URL,
  apiKey: process.env.RECSMITH_API_KEY,
  // A page should not wait long for its shelves.
  timeout: 1000,
  retries: 1,
  onNote: console.warn,
});

/** Without recsmith, a page gets some of the catalogue as it stands. */
async function shelvesFor(visitor, request, offset = 0) {
  try {
    const { shelves } = await recs.page({ ...visitor, fields, n: 6, ...request });
    return shelves.filter(({ items }) => items.length > 0);
  } catch (error) {
    console.warn(error.message);
    return [{ shelf: "catalogue", items: [...products.values()].slice(offset, offset + PAGE_SIZE) }];
  }
}

export const homeShelves = (visitor) =>
  shelvesFor(visitor, { shelves: ["buy-again", "recently-viewed", "for-you", "trending"] });

export const productShelves = (visitor, item) => shelvesFor(visitor, { item, shelves: ["together", "similar"] });

export const browseShelves = (visitor, offset) =>
  shelvesFor(visitor, { shelves: [{ shelf: "browse", kind: "for-you", n: PAGE_SIZE, offset }] }, offset);

/** `recommendation` is the id of the shelf that led to the product, if one did. */
export function view(visitor, { item }, recommendation) {
  recs.track({ ...visitor, item, event: "view", recommendation });
}

/** The order's id is the event's, so a form that is sent twice is one purchase. */
export function buy(visitor, { item, fields }, recommendation, order) {
  recs.track({ ...visitor, item, event: "purchase", recommendation, revenue: fields.price, id: order });
}

/** If this fails, the user's next event makes the same link, since it has both ids. */
export async function signIn({ session }, user) {
  await recs.mergeUsers({ from: `session:${session}`, into: user }).catch((error) => console.warn(error.message));
}
