// Ten iterations of ALS. The peer takes the same steps from its own random start.

import { factorize } from "../../dist/models/retrieval/factorize.js";
import { compare } from "./compare.js";
import { simulateLog } from "./log.js";

const SETTINGS = { factors: 64, confidence: 10, regularization: 50, iterations: 10 };

/** Every cell as if it were 0 with confidence 1, and then the positives put right. */
function lossOf({ users, items }, { offsets, indices }) {
  const { factors, confidence, regularization } = SETTINGS;
  const [ofUsers, ofItems] = [users, items].map((rows) => {
    const gramian = new Float64Array(factors ** 2);
    for (let row = 0; row < rows.length; row += factors)
      for (let one = 0; one < factors; one++)
        for (let other = 0; other < factors; other++)
          gramian[one * factors + other] += rows[row + one] * rows[row + other];
    return gramian;
  });
  let loss = ofUsers.reduce((sum, value, at) => sum + value * ofItems[at], 0);
  for (let at = 0; at < ofUsers.length; at += factors + 1) loss += regularization * (ofUsers[at] + ofItems[at]);
  for (let user = 0; user + 1 < offsets.length; user++)
    for (const item of indices.subarray(offsets[user], offsets[user + 1])) {
      let score = 0;
      for (let at = 0; at < factors; at++) score += users[user * factors + at] * items[item * factors + at];
      loss += (1 + confidence) * (1 - score) ** 2 - score ** 2;
    }
  return loss / indices.length;
}

export async function run(options) {
  const { pairs, itemCount } = simulateLog(options.scale, 20_000);
  const values = new Float32Array(pairs.indices.length).fill(SETTINGS.confidence);
  await compare(`ALS, ${SETTINGS.factors} factors`, options, {
    ours: (run) => factorize({ ...pairs, values }, itemCount, SETTINGS, run),
    peer: { script: "als.py", settings: { ...SETTINGS, itemCount }, arrays: pairs },
    metric: "loss",
    measure: (factors) => lossOf(factors, pairs),
    tolerance: 0.01,
  });
}
