import { historyOf } from "../../dist/dataset/histories.js";
import { interactionMatrix } from "../../dist/dataset/interactions.js";
import { Accumulator } from "../../dist/models/retrieval/scores/accumulator.js";
import { workFile } from "../harness.js";
import { readIntegers, writePairs } from "../pairs.js";

/** A simulated shop's distinct pairs: as compressed rows, as a retriever takes them, and as each user's history. */
export function simulateLog(scale, catalogue) {
  const data = workFile("pairs");
  const itemCount = writePairs(data, scale, catalogue);
  const [offsets, indices, heldOut] = ["offsets", "indices", "heldOut"].map((name) => readIntegers(`${data}.${name}`));
  const ones = new Float32Array(indices.length).fill(1);
  const histories = {
    users: Array.from(heldOut.keys(), String),
    items: Array.from({ length: itemCount }, (_, item) => String(item)),
    offsets,
    item: indices,
    time: new Float64Array(indices.length).fill(Number.NaN),
    eventWeight: ones,
    quantity: ones,
  };
  return {
    userCount: heldOut.length,
    itemCount,
    pairs: { offsets, indices },
    heldOut,
    interactions: interactionMatrix(histories),
    historyOf: (user) => historyOf(histories, user),
  };
}

const JUDGED_USERS = 500;

/** The share of items that score below a user's held-out one. */
export function aucOf(scorer, { heldOut, historyOf }) {
  const users = [...heldOut.keys()].filter((user) => heldOut[user] >= 0).slice(0, JUDGED_USERS);
  const shares = users.map((user) => {
    const scores = scorer.score(historyOf(user), new Accumulator()).all();
    return scores.filter((score) => score < scores[heldOut[user]]).length / scores.length;
  });
  return shares.reduce((sum, share) => sum + share, 0) / users.length;
}
