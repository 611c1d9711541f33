import { categorify, count, defineConfig, features, targetEncode } from "recsmith";

export default defineConfig({
  features: features({
    user_id: "id",
    item_id: "id",
    event_time: "time",
    price: "number",
    label: "number",
    known_at: "time",
  })
    .join("items", { brand: "id", category: "id" }, { on: "item_id" })
    .derive((c) => ({
      label: c.label,
      price: c.price,
      // One category is an index, and the other is text that pandas gives its codes.
      category: categorify(c.category, { minCount: 5 }),
      brand: c.brand,
      // A cart's outcome counts only from when its session has closed.
      brandRate: targetEncode(c.brand, c.label, { at: c.event_time, knownAt: c.known_at }),
      userRate: targetEncode(c.user_id, c.label, { at: c.event_time, knownAt: c.known_at }),
      itemCarts: count({ by: c.item_id, at: c.event_time, last: "7d" }),
    })),
});
