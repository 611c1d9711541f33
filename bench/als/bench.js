// How long recsmith takes to reach the loss of implicit's default 15 iterations, on one objective and simulated data.

import { writeFileSync } from "node:fs";
import { simulateShop } from "../../dist/index.js";
import { race, report, runSide, workFile } from "../harness.js";

export const defaults = { factors: 64, confidence: 10, regularization: 50 };

const PEER_ITERATIONS = 15;
const MOST_ITERATIONS = 60;

/** Distinct pairs in compressed rows. Each user's last new item is held out. */
function writePairs(data, scale) {
  const [users, items, sessions] = [100_000, 20_000, 1_820_000].map((count) => Math.ceil(count * scale));
  const touched = Array.from({ length: users }, () => new Set());
  for (const { user_id, item_id } of simulateShop({ users, items, sessions }).events)
    touched[user_id.slice(1) - 1].add(item_id.slice(1) - 1);
  const rows = touched.map((set) => [...set]);
  const heldOut = Int32Array.from(rows, (row) => (row.length > 1 ? row.pop() : -1));
  const offsets = new Int32Array(users + 1);
  for (const [user, row] of rows.entries()) offsets[user + 1] = offsets[user] + row.length;
  const indices = Int32Array.from(rows.flatMap((row) => row.sort((a, b) => a - b)));
  for (const [name, array] of Object.entries({ offsets, indices, heldOut })) writeFileSync(`${data}.${name}`, array);
  console.log(`Simulated: ${indices.length} distinct pairs of ${users} users and ${items} items.`);
  return items;
}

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
  let [tooFew, enough] = [0, MOST_ITERATIONS];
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
