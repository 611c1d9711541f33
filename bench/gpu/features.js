// Features on the GPU: the column primitives alone, and whole jobs from file to file.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { seededRandom } from "../../dist/base/random.js";
import { simulatedLog } from "../features/log.js";
import { race, report, runSide, workFile } from "../harness.js";

const PRIMITIVES = ["count by key", "sum by key", "sort", "sort segments"];
const JOBS = ["encode", "gaussRank", "bins", "windows"];

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** At scale 1, 10 million rows of 500,000 keys, of which the first are the busiest. */
function writeColumns(scale) {
  const [length, keyCount] = [10_000_000, 500_000].map((count) => Math.ceil(count * scale));
  const random = seededRandom(1);
  const columns = {
    keys: Int32Array.from({ length }, () => keyCount * random() ** 3),
    labels: Float64Array.from({ length }, () => Number(random() < 0.1)),
    prices: Float64Array.from({ length }, () => Math.round(100 * Math.exp(8 * random())) / 100),
  };
  const paths = Object.entries(columns).map(([name, values]) => {
    const path = workFile(`gpu-features.${name}`);
    writeFileSync(path, values);
    return [name, path];
  });
  return { ...Object.fromEntries(paths), keyCount };
}

function runPeer(python, input) {
  const options = { env: { ...process.env, PYTHONPATH: here("..") }, stdio: ["ignore", "pipe", "inherit"] };
  return JSON.parse(execFileSync(python, [here("features-peer.py"), JSON.stringify(input)], options));
}

/** The first side is the GPU. A software adapter's results are checked, and its times left out. */
function show(title, results, { isSoftware }) {
  console.log(`\n${title}`);
  report(Object.fromEntries(Object.entries(results).slice(Number(isSoftware))));
}

function racePrimitive(primitive, columns, { rounds, threads, python }) {
  const input = { ...columns, primitive, threads };
  const results = race(rounds, {
    GPU: () => runSide("gpu/features-ours.js", { ...input, device: "gpu" }),
    CPU: () => runSide("gpu/features-ours.js", { ...input, device: "cpu" }),
    ...(python && { PyTorch: () => runPeer(python, input) }),
  });
  const expected = results.CPU.digest;
  const checked = Object.entries(results).map(([side, { digest, on, ...figures }]) => {
    if (digest !== expected) throw new Error(`${primitive}: the result of ${side} is not the CPU's.`);
    return [on ? `${side} on ${on}` : side, figures];
  });
  return Object.fromEntries(checked);
}

function raceJob(job, log, { rounds, threads }) {
  const out = (device) => workFile(`gpu-features-${device}.parquet`);
  const side = (device) => () => runSide("features/ours.js", { job, log, threads, device, out: out(device) });
  const results = race(rounds, { GPU: side("gpu"), CPU: side("cpu") });
  if (!readFileSync(out("gpu")).equals(readFileSync(out("cpu"))))
    throw new Error(`${job}: the GPU's file is not the CPU's.`);
  return results;
}

export async function run(options) {
  const { adapter } = options;
  if (!adapter) return;
  const columns = writeColumns(options.scale);
  for (const primitive of PRIMITIVES)
    show(`Compute alone, from memory to memory: ${primitive}`, racePrimitive(primitive, columns, options), adapter);
  const log = await simulatedLog({ scale: options.scale });
  for (const job of JOBS) show(`File to file, with the device's start: ${job}`, raceJob(job, log, options), adapter);
  console.log("\nAll sides gave the same results, bit for bit.");
}
