// item-knn and bpr beside implicit's, on simulated pairs. Sizes and epochs are the same, and rates are each side's defaults.
// Each side lists the top 10 for some users.

import { readFileSync } from "node:fs";
import { race, report, runSide, workFile } from "../harness.js";
import { writePairs } from "../pairs.js";

const JUDGED_USERS = 10_000;
/** The share of implicit's NDCG that counts as equal. */
const EQUAL = 0.98;

const readIntegers = (path) => new Int32Array(new Uint8Array(readFileSync(path)).buffer);

const benchmark = (model, size, defaults) => ({
  defaults,
  run({ rounds, scale, threads, ...options }) {
    const data = workFile("pairs");
    const shared = { model, options, threads, data, items: writePairs(data, size * scale), judged: JUDGED_USERS };
    const heldOut = readIntegers(`${data}.heldOut`).subarray(0, JUDGED_USERS);
    const side = (script) => () => {
      const timing = runSide(script, { ...shared, out: workFile("lists") });
      const lists = readIntegers(workFile("lists"));
      const places = [...heldOut].flatMap((item, user) =>
        item < 0 ? [] : lists.subarray(10 * user, 10 * user + 10).indexOf(item),
      );
      return {
        ...timing,
        "ndcg@10": places.reduce((sum, place) => sum + (place < 0 ? 0 : 1 / Math.log2(place + 2)), 0) / places.length,
      };
    };
    const results = race(rounds, { recsmith: side("retrieval/ours.js"), implicit: side("retrieval/peer.py") });
    report(results);
    if (results.recsmith["ndcg@10"] < EQUAL * results.implicit["ndcg@10"])
      throw new Error("recsmith's lists are worse.");
  },
});

export const knn = benchmark("item-knn", 1, { neighbours: 100 });
export const bpr = benchmark("bpr", 0.25, { factors: 64, iterations: 100 });
