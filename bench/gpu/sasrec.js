// Two epochs of the transformer on ids alone. recsmith's time includes its validation after each, which the peer leaves out.

import { sliceOf } from "../../dist/dataset/histories.js";
import { GAP_ROWS } from "../../dist/models/retrieval/sasrec/contexts.js";
import { sasrec } from "../../dist/models/retrieval/sasrec/sasrec.js";
import { compare } from "./compare.js";
import { aucOf, simulateLog } from "./log.js";

export async function run(options) {
  const log = simulateLog(options.scale / 8, 80_000);
  const batch = Math.min(4096, 128 * Math.ceil(log.pairs.indices.length / 300 / 128));
  const settings = sasrec.options.parse({ iterations: 2, dropout: 0.2, batch });
  const events = log.pairs.indices.length.toLocaleString("en-US");
  // The sides are compared on how well they have learnt each user's last event.
  const lastEvents = {
    heldOut: log.heldOut.map((_, user) => log.historyOf(user).item.at(-1) ?? -1),
    historyOf: (user) => sliceOf(log.historyOf(user), 0, -1),
  };
  await compare(`sasrec, two epochs of ${events} events`, options, {
    ours: (run) => sasrec.fit(log.interactions, settings, run),
    peer: {
      script: "sasrec.py",
      settings: { ...settings, itemCount: log.itemCount, gapRows: GAP_ROWS },
      arrays: log.pairs,
    },
    metric: "AUC",
    measure: (fitted) => aucOf(sasrec.load({ types: Float32Array.of(1), ...fitted }, settings), lastEvents),
    tolerance: 0.05,
  });
}
