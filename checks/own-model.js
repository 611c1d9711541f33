// node checks/own-model.js: imported models against LightGBM and XGBoost themselves, on simulated data.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { installPeers, PYTHON } from "../bench/harness.js";
import { exportCandidates, importModel, load, predict, simulateShop, train } from "../dist/index.js";
import { serve } from "../dist/serve/index.js";
import { work } from "./support.js";

const repo = fileURLToPath(new URL("..", import.meta.url));
// Threads that spin would cost more than these small fits.
const env = { ...process.env, PYTHON, OMP_NUM_THREADS: "1" };
const execute = (program, ...args) =>
  execFileSync(program, args, { env, stdio: ["ignore", "pipe", "inherit"] }).toString();
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

function gapBetween(ours, theirs) {
  assert.ok(ours.length > 0 && ours.length === theirs.length);
  return Math.max(...ours.map((value, place) => Math.abs(value - theirs[place])));
}

installPeers();
cpSync(join(repo, "examples/own-model"), work, { recursive: true });
process.chdir(work);
writeFileSync("package.json", '{ "type": "module" }');
mkdirSync("node_modules/.bin", { recursive: true });
symlinkSync(repo, "node_modules/recsmith");
writeFileSync("node_modules/.bin/recsmith", `#!/bin/sh\nexec node node_modules/recsmith/dist/cli/main.js "$@"\n`, {
  mode: 0o755,
});

// The example fails unless its servers' predictions are the libraries' own.
const output = execute("./run.sh");
assert.equal(output.match(/AUC on the test part is 0\.(5[6-9]|6)/g)?.length, 2, output);
const served = output.match(/^Served .*/gm);
assert.equal(served.length, 2);
console.log(served.join("\n"));

execute(PYTHON, join(repo, "checks/own-model/models.py"));
const gaps = {};
for (const { file, options, rows, names, predictions, contributions } of readJson("cases.json")) {
  await importModel(file, { ...options, out: "imported" });
  const model = await load("imported");
  const shap = [];
  for (const row of rows.slice(0, contributions.length)) {
    const { base, features } = await model.contributions(row);
    shap.push(...names.map((name) => features.find(({ feature }) => feature === name).contribution), base);
  }
  const scored = await predict(model, rows).toRows();
  gaps[file] = {
    rows: gapBetween(await model.predict(rows), predictions),
    table: gapBetween(
      scored.map(({ prediction }) => prediction),
      predictions,
    ),
    shap: gapBetween(shap, contributions.flat()),
  };
}
console.table(gaps);
for (const [file, { rows, table, shap }] of Object.entries(gaps)) {
  assert.ok(rows <= 1e-6 && table <= 1e-6, `${file} predicts otherwise than its library`);
  // XGBoost works its own out in 32 bits.
  assert.ok(shap <= (file.endsWith(".txt") ? 1e-9 : 2e-5), `${file} has other SHAP values than its library`);
}

for (const [file, whole] of [
  ["cut.txt", "plain.txt"],
  ["cut.json", "plain.json"],
])
  writeFileSync(file, readFileSync(whole).subarray(0, 20_000));
for (const [file, reason] of Object.entries({
  "cut.txt": /damaged/,
  "cut.json": /damaged/,
  "multiclass.txt": /is multiclass/,
  "multiclass.json": /is multiclass/,
  "linear.txt": /linear trees/,
  "linear.json": /gblinear/,
  "regression.txt": /objective "regression"/,
  "targets.json": /several targets/,
  "accented.json": /"brand" that are not ASCII/,
  "hinge.json": /binary:hinge/,
  "unnamed.json": /without names/,
  "ordered.txt": /3 pandas columns/,
  "binary.ubj": /UBJSON/,
  "dump.json": /a dump/,
  "lightgbm-dump.json": /JSON dump/,
  "model.pkl": /pickle/,
}))
  await assert.rejects(importModel(file), reason, file);

// The second stage: out as candidates, and back as a server's scores.
const shop = simulateShop({ users: 400, items: 150, sessions: 2500 });
const base = await train([...shop.events], { items: shop.catalogue, model: "two-stage", effort: "quick", out: "base" });
await exportCandidates(base, "candidates.parquet");
execute(PYTHON, "rank.py");

// Candidates come first in a list, and each source offers 30.
const requests = base.users.slice(0, 20).map((user) => ({ user, n: 30 }));
/** Each request's answer from a server of the folder. */
async function answers(folder, route, bodies) {
  const { url, close } = await serve(folder, { port: 0, logLevel: "error" });
  async function post(body) {
    const headers = { "content-type": "application/json" };
    const reply = await fetch(`${url}/v1/${route}`, { method: "POST", headers, body: JSON.stringify(body) });
    assert.ok(reply.ok, await reply.clone().text());
    return reply.json();
  }
  return Promise.all(bodies.map(post)).finally(close);
}
const itemsIn = ({ items }, place) => ({ user: requests[place].user, items: items.map(({ item }) => item) });
const candidates = (await answers("base", "recommend", requests)).map(itemsIn);
const features = (await answers("base", "features", candidates)).flatMap(({ rows }) => rows);
writeFileSync("requests.json", JSON.stringify(features.map(({ item, ...cells }) => Object.values(cells))));
execute(PYTHON, join(repo, "checks/own-model/ranked.py"));
for (const [file, scores] of Object.entries(readJson("scores.json"))) {
  await importModel(file, { base: "base", out: "ranked" });
  const lists = await answers(
    "ranked",
    "recommend",
    requests.map((request) => ({ ...request, n: base.items.length })),
  );
  const served = candidates.flatMap(({ items }, place) =>
    items.map((id) => lists[place].items.find(({ item }) => item === id).score),
  );
  const gap = gapBetween(
    served,
    scores.map((score) => 1 / (1 + Math.exp(-score))),
  );
  console.log(`As a second stage, ${file} gives ${served.length} scores within ${gap.toExponential(1)} of its own.`);
  assert.ok(gap <= 1e-6);
}
