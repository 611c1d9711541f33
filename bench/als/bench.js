// How long recsmith takes to reach the loss of implicit's default 15 iterations, on one objective and simulated data.

import { race, report, runSide, workFile } from "../harness.js";
import { writePairs } from "../pairs.js";

export const defaults = { factors: 64, confidence: 10, regularization: 50 };

const PEER_ITERATIONS = 15;
const MOST_ITERATIONS = 60;

export function run({ rounds, scale, ...options }) {
  const data = workFile("pairs");
  const shared = { ...options, data, items: writePairs(data, scale) };
  const side = (script, out, iterations) => () => ({
    iterations,
    ...runSide(script, { ...shared, out: workFile(out), iterations }),
  });
  const judge = (out) => runSide("als/judge.py", { ...shared, out: workFile(out) });
  const peer = side("als/peer.py", "peer", PEER_ITERATIONS);
  const ours = (iterations) => side("als/ours.js", "ours", iterations);

  peer();
  const target = judge("peer").loss;
  // The loss falls with every iteration, so the fewest that reach the target can be found by halving.
  let tooFew = 0;
  let enough = MOST_ITERATIONS;
  for (let trial = PEER_ITERATIONS; enough - tooFew > 1; trial = (tooFew + enough) >> 1) {
    ours(trial)();
    if (judge("ours").loss <= target) enough = trial;
    else tooFew = trial;
  }

  const times = race(rounds, { recsmith: ours(enough), implicit: peer });
  const results = {
    recsmith: { ...times.recsmith, ...judge("ours") },
    implicit: { ...times.implicit, ...judge("peer") },
  };
  if (results.recsmith.loss > results.implicit.loss)
    throw new Error(`recsmith did not reach implicit's loss: ${JSON.stringify(results)}`);
  report(results);
}
