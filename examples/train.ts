import { RecsmithError, simulateShop, train } from "recsmith";
import { load, type Recommendation } from "recsmith/runtime";

// A path such as "events.csv" works in place of these simulated rows.
const { events } = simulateShop({ users: 150, items: 200, sessions: 800 });
const { report } = await train(events, { task: "recommend", trials: 4, out: "model" });
console.log(`Simulated shop: NDCG@10 ${report.test.metrics?.ndcg}, popularity ${report.test.baseline?.ndcg}`);

// Elsewhere, later, and without DuckDB:
const recommender = await load("model");
const list: Recommendation[] = await recommender.recommend({ user: "u1", n: 3 });
console.log(list, await recommender.recommend({ history: ["p1", "p6"], n: 3 }));

try {
  await recommender.similar({ item: "no such item" });
} catch (error) {
  if (!(error instanceof RecsmithError)) throw error;
  console.log(error.message);
}
