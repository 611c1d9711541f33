// Boosted trees beside LightGBM, with the same settings, on a simulated table of numbers.

import { race, report, runSide, workFile } from "../harness.js";

export const defaults = { features: 50, iterations: 100, leaves: 31, learningRate: 0.1 };

const MOST_AUC_GAP = 0.003;

export function run({ rounds, scale, ...options }) {
  const shared = { ...options, data: workFile("table"), rows: Math.ceil(1e6 * scale), heldOut: 200_000 };
  runSide("trees/table.py", shared);
  console.log(`Simulated: ${shared.rows} rows of ${shared.features} features.`);
  const side = (script, out) => () => runSide(script, { ...shared, out: workFile(out) });
  const judged = (times, out) => ({ ...times, ...side("trees/judge.py", out)() });
  const times = race(rounds, { recsmith: side("trees/ours.js", "ours"), LightGBM: side("trees/peer.py", "peer") });
  const results = { recsmith: judged(times.recsmith, "ours"), LightGBM: judged(times.LightGBM, "peer") };
  report(results);
  if (results.recsmith.auc < results.LightGBM.auc - MOST_AUC_GAP) throw new Error("recsmith's AUC is too far behind.");
}
