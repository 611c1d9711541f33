// node checks/quality.js SHARED [SPLIT...]: lists on real data, by an evaluator that shares no code with recsmith.
// Untuned ALS must beat implicit's defaults on every split. On those that are named, training with no options must also
// reach 98% of the best tuned peer.

import assert from "node:assert/strict";
import { join } from "node:path";
import { evaluate, recommendAll, train, writeLists } from "../dist/index.js";
import { scoreBy, shared, timed, work } from "./support.js";

const PEERS = {
  retail: { untuned: 0.092, tuned: 0.101 },
  "ml-1m": { untuned: 0.358, tuned: 0.436 },
  lastfm: { untuned: 0.15, tuned: 0.236 },
  citeulike: { untuned: 0.105, tuned: 0.268 },
};

async function check(name, options, least) {
  const [split, lists] = [join(shared, "splits", name), join(work, "lists.csv")];
  const [model, seconds] = await timed(() => train(join(split, "train.csv.gz"), options));
  await writeLists(recommendAll(model), lists);
  const score = scoreBy("top", split, lists);
  console.log(name, model.report.model, JSON.stringify({ seconds, ...score, least, options: model.report.options }));
  assert.ok(score["ndcg@10"] >= least, "behind the peer");
  const own = await evaluate(model, join(split, "test.csv.gz"));
  assert.ok(Math.abs(score["ndcg@10"] - own.metrics.ndcg) < 1e-4 && score.users === own.users, "evaluate disagrees");
}

for (const name of process.argv.slice(3)) await check(name, {}, 0.98 * PEERS[name].tuned);
for (const [name, { untuned }] of Object.entries(PEERS)) await check(name, { model: "als", trials: 0 }, untuned);
