// node checks/cold/check.js SHARED SET [lightfm] [TEXT-MODEL]: lists among items that nobody has liked yet, beside peers
// with the same features. recsmith chooses and tunes on other held-out items, and must beat every peer that is run.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { train, writeLists } from "../../dist/index.js";
import { scoreBy, shared, timed, work } from "../support.js";
import { writeSplit } from "./sets.js";

const [name, ...more] = process.argv.slice(3);
const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
const allow = writeSplit(shared, name, work);
const score = (lists) => scoreBy("top", work, join(work, `${lists}.csv`))["ndcg@10"];

const scores = {};
for (const peer of ["tf-idf", ...more.filter((word) => word === "lightfm")]) {
  execFileSync(beside("../../bench/.venv/bin/python"), [beside("peers.py"), work, peer], { stdio: "inherit" });
  scores[peer] = score(peer);
}

const textModel = more.find((word) => word !== "lightfm");
const options = { items: join(work, "items.jsonl"), split: { by: "items", size: 0.2 }, textModel };
const [model, seconds] = await timed(() => train(join(work, "train.csv.gz"), options));
await writeLists(
  await Promise.all(model.users.map((user) => model.recommend({ user, allow }))),
  join(work, "ours.csv"),
);
const { validation, options: chosen } = model.report;
console.log(name, JSON.stringify({ ...scores, ours: score("ours"), model: model.report.model, chosen, seconds }));
console.log("On validation:", validation.map((entry) => `${entry.model} ${entry.score.toFixed(4)}`).join(", "));
assert.ok(score("ours") > Math.max(...Object.values(scores)), "behind a peer");
