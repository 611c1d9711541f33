// Every user's top 10, without what they have, from the same ALS item vectors. implicit is handed the users' vectors, which
// recsmith solves from each history as part of the timed work.

import { rmSync, writeFileSync } from "node:fs";
import { load, train } from "../../dist/index.js";
import { race, report, runSide, workFile } from "../harness.js";
import { readIntegers, writePairs } from "../pairs.js";

export const defaults = { factors: 64 };

const LEAST_SHARED = 0.999;

export async function run({ rounds, scale, threads, factors }) {
  const data = workFile("pairs");
  const model = workFile("top");
  writePairs(data, scale, 50_000);
  const [offsets, indices] = ["offsets", "indices"].map((name) => readIntegers(`${data}.${name}`));
  const rows = Array.from(offsets.subarray(1), (end, user) =>
    Array.from(indices.subarray(offsets[user], end), (item) => `${user},${item}\n`).join(""),
  );
  writeFileSync(`${data}.csv`, `user,item\n${rows.join("")}`);
  // The peer finds the arrays by their names, which an earlier model that the folder kept would share.
  rmSync(model, { recursive: true, force: true });
  await train(`${data}.csv`, { out: model, model: "als", options: { factors }, trials: 0, force: true, threads });
  const { users, items } = await load(model);
  console.log(`The model has ${users.length} users and ${items.length} items.`);

  const side = (script, out, blas) => () => runSide(script, { model, threads, blas, out: workFile(out) });
  report(
    race(rounds, {
      recsmith: side("top/ours.js", "ours"),
      implicit: side("top/peer.py", "peer", threads),
      "implicit, one BLAS thread": side("top/peer.py", "peer", 1),
    }),
  );
  const [ours, theirs] = ["ours", "peer"].map((out) => readIntegers(workFile(out)));
  const listOf = (place) => theirs.subarray(place - (place % 10), place - (place % 10) + 10);
  const shared = ours.filter((item, place) => listOf(place).includes(item)).length / theirs.length;
  console.log(`The lists share ${(100 * shared).toFixed(3)}% of their items.`);
  if (shared < LEAST_SHARED) throw new Error("The two sides' lists differ.");
}
