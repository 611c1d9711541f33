// node checks/sasrec.js SHARED [CASE...]: the transformer on real logs, alone and as a source of the two-stage model, by an
// evaluator that shares no code with recsmith. THREADS sets the threads.

import assert from "node:assert/strict";
import { join } from "node:path";
import { train } from "../dist/index.js";
import { ndcgOf, shared, timed } from "./support.js";

const CASES = {
  beauty: { log: "beauty", options: { model: "sasrec" }, least: 0.053 },
  "beauty:ids": { log: "beauty", options: { model: "sasrec", items: undefined }, least: 0.053 },
  // No tuning fits the budget here, so this is the model of the defaults, without the fit that would only validate it.
  "ml-1m-seq": { log: "ml-1m-seq", options: { model: "sasrec", trials: 0 }, least: 0.175 },
  "ml-1m-seq:thorough": { log: "ml-1m-seq", options: { effort: "thorough" }, least: 0.2 },
};
const REQUESTS = 2000;

const named = process.argv.slice(3);
for (const name of named.length > 0 ? named : Object.keys(CASES)) {
  const { log, options, least } = CASES[name];
  const split = join(shared, "splits", log);
  const given = {
    items: join(split, "items.csv.gz"),
    split: { by: "last" },
    threads: Number(process.env.THREADS ?? 2),
    ...options,
  };
  const before = process.cpuUsage();
  const [model, seconds] = await timed(() => train(join(split, "train.csv.gz"), given));
  const { user, system } = process.cpuUsage(before);
  const ndcg = await ndcgOf(model, split);
  const times = [];
  for (const user of model.users.slice(0, REQUESTS)) {
    const start = performance.now();
    await model.recommend({ user });
    times.push(performance.now() - start);
  }
  const [p50, p99] = [0.5, 0.99].map((share) => times.sort((a, b) => a - b)[share * REQUESTS].toFixed(2));
  const validation = model.report.validation.slice(0, 3).map(({ model, score }) => `${model} ${score.toFixed(4)}`);
  console.log(
    name,
    JSON.stringify({ ndcg, least, seconds, cpuSeconds: Math.round((user + system) / 1e6), p50, p99, validation }),
  );
  assert.ok(ndcg >= least, "behind the target");
}
