// One epoch of the two-tower model on ids alone, at a size for which "auto" takes a GPU.

import { twoTower } from "../../dist/models/retrieval/two-tower/two-tower.js";
import { compare } from "./compare.js";
import { aucOf, simulateLog } from "./log.js";

export async function run(options) {
  const log = simulateLog(options.scale / 4, 80_000);
  const settings = twoTower.options.parse({ factors: 256, iterations: 1, dropout: 0, penalty: 0 });
  await compare(`Two-tower, ${settings.factors} factors`, options, {
    ours: (run) => twoTower.fit(log.interactions, settings, run),
    peer: { script: "two_tower.py", settings: { ...settings, itemCount: log.itemCount }, arrays: log.pairs },
    metric: "AUC",
    measure: (fitted) => aucOf(twoTower.load({ userTable: new Float32Array(), ...fitted }, settings), log),
    tolerance: 0.03,
  });
}
