// The best score after 30 trials, over 20 seeds: recsmith's TPE, its random search, and Optuna's TPE. Lower is better.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { tune } from "../../dist/index.js";
import { BUILT_IN } from "../../dist/models/registry.js";
import { PYTHON } from "../harness.js";
import { fitRater } from "../ratings/fit.js";
import { simulateRatings } from "../ratings/simulate.js";

const { raters } = BUILT_IN;
export const defaults = { seeds: 20, trials: 30 };

const ratings = simulateRatings(150, 200, 10_000);
const quiet = { seed: 0, threads: 1, device: "cpu", signal: new AbortController().signal, onProgress() {} };
const between = (low, high) => ({ low, high });

const PROBLEMS = {
  "Branin, 2 options": {
    space: { x: between(-5, 10), y: between(0, 15) },
    objective: ({ x, y }) =>
      (y - (5.1 * x ** 2) / (4 * Math.PI ** 2) + (5 * x) / Math.PI - 6) ** 2 +
      10 * (1 - 1 / (8 * Math.PI)) * Math.cos(x) +
      10,
  },
  "Styblinski-Tang, 5 options": {
    space: Object.fromEntries([..."abcde"].map((name) => [name, between(-5, 5)])),
    objective: (point) => Object.values(point).reduce((sum, x) => sum + (x ** 4 - 16 * x ** 2 + 5 * x) / 2, 0),
  },
  "a bowl with a choice, 4 options": {
    space: {
      kind: { choices: ["a", "b", "c"] },
      rate: { low: 1e-4, high: 1, log: true },
      depth: { low: 1, high: 12, integer: true },
      share: between(0, 1),
    },
    objective: ({ kind, rate, depth, share }) =>
      "bca".indexOf(kind) / 2 + (Math.log10(rate) + 1.2) ** 2 + ((depth - 4) / 4) ** 2 + 4 * (share - 0.8) ** 2,
  },
  "RMSE of sgd on simulated ratings, 4 options": {
    space: raters.sgd.space(),
    objective: async (settings) =>
      (await fitRater("sgd", ratings.slice(2000), { ...settings, iterations: 15 }, quiet))(ratings.slice(0, 2000)),
  },
};

/** The peer prints each trial's settings and reads its score, so that all sides have the very same objective. */
async function byOptuna({ space, objective }, seeds, trials) {
  const script = fileURLToPath(new URL("peer.py", import.meta.url));
  const peer = spawn(PYTHON, [script, JSON.stringify({ space, seeds, trials })], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const scores = [];
  for await (const line of createInterface(peer.stdout)) {
    scores.push(await objective(JSON.parse(line)));
    peer.stdin.write(`${scores.at(-1)}\n`);
  }
  if (scores.length !== seeds * trials) throw new Error("Optuna stopped early.");
  return Array.from({ length: seeds }, (_, seed) => Math.min(...scores.slice(seed * trials, (seed + 1) * trials)));
}

export async function run({ scale, trials, ...options }) {
  const seeds = Math.ceil(options.seeds * scale);
  const mean = (scores) => +(scores.reduce((sum, score) => sum + score) / seeds).toPrecision(5);
  const rows = {};
  for (const [name, problem] of Object.entries(PROBLEMS)) {
    const found = { tpe: [], random: [] };
    for (const search of Object.keys(found))
      for (let seed = 0; seed < seeds; seed++)
        found[search].push(
          (await tune(problem.space, problem.objective, { search, seed, trials, minimize: true })).best.score,
        );
    rows[name] = {
      TPE: mean(found.tpe),
      random: mean(found.random),
      "Optuna's TPE": mean(await byOptuna(problem, seeds, trials)),
      "seeds where TPE beats random": found.tpe.filter((score, seed) => score < found.random[seed]).length,
    };
  }
  console.table(rows);
}
