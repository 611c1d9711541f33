// node checks/impressions.js SHARED [SEED]: ranking within requests on real logs, by an evaluator that shares no code with
// recsmith. Each training has a process of its own, so that its time and memory are its own.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { load, predict } from "../dist/index.js";
import { scoreBy, shared, trainApart, work } from "./support.js";

const seed = Number(process.argv[3] ?? 0);

/** The test file without labels and positions. No cell of these logs has a comma. */
function withheld(split) {
  const text = gunzipSync(readFileSync(join(split, "test.csv.gz"))).toString();
  const lines = text
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  const isKept = (_, place) => !["label", "position"].includes(lines[0][place]);
  const file = join(work, "asked.csv");
  writeFileSync(file, lines.map((cells) => cells.filter(isKept)).join("\n"));
  return file;
}

// Each is 2% above a hand-built LambdaMART.
for (const [name, least] of [
  ["ranklens", 0.622],
  ["ebnerd", 0.677],
]) {
  const split = join(shared, "splits", name);
  const [out, items, file] = [join(work, name), join(split, "items.csv.gz"), join(work, "predictions.csv")];
  const given = [join(split, "train.csv.gz"), { out, seed, threads: 1, ...(existsSync(items) && { items }) }];
  const { seconds, bytes } = trainApart(...given);
  await predict(await load(out), withheld(split), { threads: 1 }).toFile(file);
  const score = scoreBy("rank", split, file);
  console.log(name, { seed, seconds, gigabytes: Number((bytes / 1e9).toFixed(2)), ...score });
  if (score["ndcg@10"] >= least && seconds <= 120 && bytes <= 2e9) continue;
  console.error(`${name} must reach an NDCG@10 of ${least}, within 120 CPU seconds and 2 GB.`);
  process.exitCode = 1;
}
