// node checks/quality.js SHARED [CASE...]: lists on real data, by an evaluator that shares no code with recsmith.
// With no case, untuned ALS must beat implicit's defaults on every split. In a named case, training with no options but the
// catalogue must reach the target: on retail that of a pipeline built by hand, and elsewhere 2% above the best tuned peer.
// Those models are kept if MODELS names a folder.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { evaluate, evaluateLists, recommendAll, train, writeLists } from "../dist/index.js";
import { scoreBy, shared, timed, work } from "./support.js";

const UNTUNED = { retail: 0.092, "ml-1m": 0.358, lastfm: 0.15, citeulike: 0.105 };
const TARGETS = {
  retail: 0.155,
  "retail:repeats": 0.405,
  "ml-1m": 1.02 * 0.436,
  lastfm: 1.02 * 0.236,
  citeulike: 1.02 * 0.268,
};

async function check(name, options, least) {
  const split = join(shared, "splits", name);
  const lists = join(work, "lists.csv");
  const [model, seconds] = await timed(() => train(join(split, "train.csv.gz"), options));
  const peakMB = Math.round(process.resourceUsage().maxRSS / 1024);
  await writeLists(recommendAll(model), lists);
  const score = scoreBy("top", split, lists, ...(options.repeats ? ["--repeats"] : []));
  const validation = model.report.validation.slice(0, 3).map((entry) => `${entry.model} ${entry.score.toFixed(4)}`);
  console.log(name, model.report.model, JSON.stringify({ seconds, peakMB, ...score, least, validation }));
  assert.ok(score["ndcg@10"] >= least, "behind the target");
  if (options.items) return;
  const test = join(split, "test.csv.gz");
  const given = await evaluateLists(lists, test, { train: join(split, "train.csv.gz"), repeats: options.repeats });
  for (const own of [await evaluate(model, test), given]) {
    assert.equal(own.users, score.users);
    for (const metric of ["ndcg", "precision", "recall"])
      assert.ok(Math.abs(score[`${metric}@10`] - own.metrics[metric]) < 1e-4, `evaluate disagrees on ${metric}`);
  }
}

const named = process.argv.slice(3);
for (const target of named) {
  const [name, repeats] = target.split(":");
  const items = [join(shared, "splits", name, "items.csv.gz")].find(existsSync);
  await check(
    name,
    { items, repeats: Boolean(repeats), out: join(process.env.MODELS ?? work, target) },
    TARGETS[target],
  );
}
if (named.length === 0)
  for (const [name, least] of Object.entries(UNTUNED)) await check(name, { model: "als", trials: 0 }, least);
