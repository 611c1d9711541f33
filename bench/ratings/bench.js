// svd++ beside Surprise's, with its default factors and epochs, on simulated ratings the size of MovieLens 100K.

import { writeFileSync } from "node:fs";
import { race, report, runSide, workFile } from "../harness.js";
import { simulateRatings } from "./simulate.js";

export const defaults = { factors: 20, iterations: 20 };

const MOST_RMSE_GAP = 0.002;

export function run({ rounds, scale, ...options }) {
  const side = Math.sqrt(Math.max(scale, 0.1));
  const rows = simulateRatings(Math.ceil(1000 * side), Math.ceil(1700 * side), Math.ceil(100_000 * side ** 2));
  const data = workFile("ratings.json");
  writeFileSync(
    data,
    JSON.stringify({ training: rows.filter((_, row) => row % 5), test: rows.filter((_, row) => row % 5 === 0) }),
  );
  console.log(`Simulated: ${rows.length} ratings, a fifth of them held out.`);
  const results = race(rounds, {
    recsmith: () => runSide("ratings/ours.js", { ...options, data }),
    Surprise: () => runSide("ratings/peer.py", { ...options, data }),
  });
  report(results);
  if (results.recsmith.rmse > results.Surprise.rmse + MOST_RMSE_GAP)
    throw new Error("recsmith's predictions are worse.");
}
