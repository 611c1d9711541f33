// node checks/clicks.js SHARED [SEEDS]: click models on real data, by an evaluator that shares no code with recsmith.

import assert from "node:assert/strict";
import { join } from "node:path";
import { predict, train } from "../dist/index.js";
import { scoreBy, shared, timed, work } from "./support.js";

const seeds = process.argv[3] ?? 1;

for (const [name, least, most] of [
  ["frappe", 0.965, 0.18],
  ["criteo", 0.735, 0.471],
]) {
  const split = join(shared, "splits", name);
  const file = join(work, "predictions.csv");
  const mean = { auc: 0, logloss: 0 };
  for (let seed = 0; seed < seeds; seed++) {
    const [model, seconds] = await timed(() => train(join(split, "train.csv.gz"), { seed }));
    await predict(model, join(split, "test.csv.gz")).toFile(file);
    const score = scoreBy("click", split, file);
    console.log(name, { seed, seconds, ...score });
    for (const metric of Object.keys(mean)) mean[metric] += score[metric] / seeds;
  }
  console.log(name, mean);
  assert.ok(
    mean.auc >= least && mean.logloss <= most,
    `${name} must reach an AUC of ${least} and a log loss of ${most}`,
  );
}

for (const [file, options, counts] of [
  ["rees46-multi-category/2019-Oct-head.csv.gz", { funnel: ["cart", "purchase"] }, [127, 69]],
  ["rees46-cosmetics/2020-Jan-head.csv", { funnel: ["cart", "purchase"] }, [630, 23]],
  ["criteo-10k/train.txt.gz", { columns: { label: 1 }, model: "gbdt" }, [10_000, 2182]],
]) {
  const { report } = await train(join(shared, "data", file), options);
  console.log(file, report.examples, report.positives);
  assert.deepEqual([report.examples, report.positives], counts);
}
