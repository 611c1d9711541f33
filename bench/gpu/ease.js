// EASE's Gram matrix and its inverse, for 8,000 items. recsmith's time includes packing the inverse into 16 bits.

import { ease } from "../../dist/models/retrieval/ease/ease.js";
import { Accumulator } from "../../dist/models/retrieval/scores/accumulator.js";
import { noiseLevel } from "../../dist/models/retrieval/weighting.js";
import { compare } from "./compare.js";
import { simulateLog } from "./log.js";

const JUDGED_USERS = 20;

function likeness({ scores }, { scores: expected }) {
  const squares = (values) => values.reduce((sum, value) => sum + value * value, 0);
  return 1 - Math.sqrt(squares(scores.map((score, at) => score - expected[at])) / squares(expected));
}

export async function run(options) {
  const { pairs, itemCount, interactions, historyOf } = simulateLog(options.scale, 8000);
  const settings = ease.options.parse({ userDamping: 0, itemDamping: 0, head: Math.max(itemCount, 2) });
  await compare(`EASE, ${itemCount} items`, options, {
    ours: (run) => ease.fit(interactions, settings, run),
    arraysOf(fitted) {
      const scorer = ease.load(fitted, settings);
      const scores = new Float32Array(JUDGED_USERS * itemCount);
      for (let user = 0; user < JUDGED_USERS; user++)
        scores.set(scorer.score(historyOf(user), new Accumulator()).all(), user * itemCount);
      return { scores };
    },
    peer: {
      script: "ease.py",
      settings: { itemCount, penalty: noiseLevel(interactions) ** 2, judged: JUDGED_USERS },
      arrays: pairs,
    },
    metric: "1 − relative error of the scores",
    measure: likeness,
    tolerance: 0.002,
  });
}
