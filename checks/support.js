// For checks on real data. It may not be redistributed, so each takes the folder that holds data/, splits/ and tools/score.py.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";

export const shared = process.argv[2];

export const work = mkdtempSync(join(tmpdir(), "check-"));
process.on("exit", () => rmSync(work, { recursive: true }));

export const scoreBy = (...args) => JSON.parse(execFileSync("python3", [join(shared, "tools/score.py"), ...args]));

export async function timed(task) {
  const start = performance.now();
  return [await task(), Math.round((performance.now() - start) / 1000)];
}

const TRAIN = `
  const { trainFolder } = await import(${JSON.stringify(import.meta.resolve("../dist/index.js"))});
  await trainFolder(...JSON.parse(process.argv[1]));
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  console.log(JSON.stringify({ seconds: Math.round((userCPUTime + systemCPUTime) / 1e6), bytes: 1024 * maxRSS }));`;

/** Trains in a process of its own, and gives that one's CPU seconds and peak bytes. */
export const trainApart = (...given) =>
  JSON.parse(execFileSync(process.execPath, ["--input-type=module", "--eval", TRAIN, JSON.stringify(given)]));

/** Of the lists for the split's test users. */
export async function ndcgOf(model, split, flags = []) {
  const rows = gunzipSync(readFileSync(join(split, "test.csv.gz")))
    .toString()
    .trim()
    .split("\n")
    .slice(1);
  const lines = ["user,item,rank"];
  for (const user of new Set(rows.map((row) => row.split(",")[0])))
    for (const { item, rank } of await model.recommend({ user })) lines.push(`${user},${item},${rank}`);
  writeFileSync(join(work, "lists.csv"), lines.join("\n"));
  return scoreBy("top", split, join(work, "lists.csv"), ...flags.filter((flag) => flag === "--repeats"))["ndcg@10"];
}
