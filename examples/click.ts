import { simulateShop, train } from "recsmith";
import { load } from "recsmith/runtime";

// A path such as "events.csv" works in place of these simulated rows.
const { events } = simulateShop({ users: 300, items: 200, sessions: 3000 });
const { report } = await train(events, { task: "click", funnel: ["cart", "purchase"], out: "carts" });
console.log(`Simulated shop: AUC ${report.test.metrics.auc} at a base rate of ${report.test.baseRate}`);

// Elsewhere, later, and without DuckDB:
const model = await load("carts");
const cart = { user_id: "u1", item_id: "p1", session_id: "new", price: 120, event_time: "2025-04-02 10:00:00" };
console.log(`Chance of a purchase: ${await model.predict(cart)}`);
