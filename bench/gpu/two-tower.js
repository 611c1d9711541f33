// One epoch of the two-tower model on ids alone, at a size for which "auto" takes a GPU.

import { Accumulator } from "../../dist/models/retrieval/scores/accumulator.js";
import { twoTower } from "../../dist/models/retrieval/two-tower/two-tower.js";
import { compare } from "./compare.js";
import { simulateLog } from "./log.js";

const JUDGED_USERS = 500;

/** The share of items that score below a user's held-out one. */
function aucOf(fitted, settings, { heldOut, historyOf }) {
  const scorer = twoTower.load({ userTable: new Float32Array(), ...fitted }, settings);
  const users = [...heldOut.keys()].filter((user) => heldOut[user] >= 0).slice(0, JUDGED_USERS);
  const shares = users.map((user) => {
    const scores = scorer.score(historyOf(user), new Accumulator()).all();
    return scores.filter((score) => score < scores[heldOut[user]]).length / scores.length;
  });
  return shares.reduce((sum, share) => sum + share, 0) / users.length;
}

export async function run(options) {
  const log = simulateLog(options.scale / 4, 80_000);
  const settings = twoTower.options.parse({ factors: 256, iterations: 1, dropout: 0, penalty: 0 });
  await compare(`Two-tower, ${settings.factors} factors`, options, {
    ours: (run) => twoTower.fit(log.interactions, settings, run),
    peer: { script: "two_tower.py", settings: { ...settings, itemCount: log.itemCount }, arrays: log.pairs },
    metric: "AUC",
    measure: (fitted) => aucOf(fitted, settings, log),
    tolerance: 0.03,
  });
}
