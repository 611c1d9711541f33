import {
  categorify,
  count,
  cross,
  defineConfig,
  divide,
  type Expr,
  equal,
  features,
  gaussRank,
  type Key,
  type Numeric,
  stats,
  targetEncode,
  weekday,
} from "recsmith";

/** An operator of your own is a function of expressions, just as the built-in ones are. */
const relativeTo = (value: Numeric, by: Key): Expr<"number"> => divide(value, stats.median(value, { by }));

export default defineConfig({
  features: features({ user_id: "id", item_id: "id", event_type: "text", event_time: "time", price: "number" })
    .join("items", { brand: "id", category: "id" }, { on: "item_id" })
    .derive((c) => ({ user_id: c.user_id, bought: equal(c.event_type, "purchase") }))
    .derive((c) => ({
      brandIndex: categorify(c.brand, { minCount: 5 }),
      brandRate: targetEncode(cross(weekday(c.event_time), c.brand), c.bought, { at: c.event_time }),
      priceRank: gaussRank(c.price),
      priceInCategory: relativeTo(c.price, c.category),
      itemViews: count({ by: c.item_id, at: c.event_time, last: "7d", where: equal(c.event_type, "view") }),
    })),
});
