// For checks on real data. It may not be redistributed, so each takes the folder that holds data/, splits/ and tools/score.py.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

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
