// Stands in for the shop's own database. These are the products that `recsmith demo` trains on.

import { simulateShop } from "recsmith";

export const products = new Map(
  simulateShop().catalogue.map(({ item_id, title, ...fields }) => [item_id, { item: item_id, title, fields }]),
);
