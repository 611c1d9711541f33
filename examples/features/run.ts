import { simulateShop } from "recsmith";
import { loadFeatures } from "recsmith/runtime";
import config from "./recsmith.config.js";

// Paths such as "train.parquet" work in place of these simulated rows.
const shop = simulateShop({ users: 300, items: 200, sessions: 2000 });
const events = [...shop.events].sort((a, b) => a.event_time - b.event_time);
const [train, valid, test] = [events.slice(0, -2000), events.slice(-2000, -1000), events.slice(-1000)];

// Offline: Parquet for a model of your own. The test rows see the validation period.
const fitted = await config.features.fit(train, {
  tables: { items: shop.catalogue },
  transformed: "train.parquet",
  out: "plan",
});
await fitted.transform(valid).toFile("valid.parquet");
await fitted.transform(test, { history: valid }).toFile("test.parquet");

// Online: the same features, one row at a time, and without DuckDB.
const live = await loadFeatures<typeof config.features>("plan");
for (const event of valid) live.observe(event);
const views: number | null = live.transformRow(test[0]).itemViews;
const [offline] = await fitted.transform(test, { history: valid }).toRows();
console.log(`Simulated shop: the first test row's item had ${views} views online and ${offline.itemViews} offline.`);
