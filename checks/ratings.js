// node checks/ratings.js SHARED [MODEL]: RMSE over the five official folds of MovieLens 100K. A named model is not tuned.

import assert from "node:assert/strict";
import { join } from "node:path";
import { predict, train } from "../dist/index.js";
import { shared, timed } from "./support.js";

const name = process.argv[3];
let mean = 0;
for (const fold of ["u1", "u2", "u3", "u4", "u5"]) {
  const path = (part) => join(shared, "data/movielens-100k", `${fold}.${part}`);
  const [model, seconds] = await timed(() =>
    train(path("base"), { task: "rating", ...(name && { model: name, trials: 0 }) }),
  );
  const rows = await predict(model, path("test")).toRows();
  const rmse = Math.sqrt(rows.reduce((sum, row) => sum + (row[3] - row.prediction) ** 2, 0) / rows.length);
  console.log(fold, model.report.model, JSON.stringify({ seconds, rmse, options: model.report.options }));
  mean += rmse / 5;
}
console.log(`Mean RMSE ${mean.toFixed(4)}`);
assert.ok(mean <= 0.915);
