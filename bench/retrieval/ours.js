import { writeFileSync } from "node:fs";
import { fitModel } from "../../dist/models/fit.js";
import { BUILT_IN } from "../../dist/models/registry.js";
import { Accumulator } from "../../dist/models/retrieval/scores/accumulator.js";
import { topN } from "../../dist/models/retrieval/scores/top.js";
import { input, readArray, run, timed } from "../side.js";

const { retrievers } = BUILT_IN;
const [offsets, items] = ["offsets", "indices"].map((name) => readArray(Int32Array, `${input.data}.${name}`));
const weights = new Float32Array(items.length).fill(1);
const retriever = retrievers[input.model];
const options = retriever.options.parse({
  ...input.options,
  ...(input.model === "item-knn" && { similarity: "cosine" }),
});
const fitted = await timed(() =>
  fitModel(input.model, retriever, { offsets, items, weights, itemCount: input.items }, options, run),
);

const scorer = retriever.load(fitted, options);
const tally = new Accumulator();
const lists = new Int32Array(10 * input.judged).fill(-1);
for (let user = 0; user < Math.min(input.judged, offsets.length - 1); user++) {
  const item = items.subarray(offsets[user], offsets[user + 1]);
  const ones = weights.subarray(0, item.length);
  const history = { item, time: new Float64Array(item.length), eventWeight: ones, quantity: ones };
  lists.set(topN(scorer.score(history, tally).all(), 10, new Set(item)), 10 * user);
}
writeFileSync(input.out, lists);
