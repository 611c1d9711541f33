// Times one piece of work on each side, and checks that the sides agree. All start and end with their data in main memory.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { workFile } from "../harness.js";

/**
 * - `ours(run)` does the timed work, and `arraysOf` turns its result into named Float32Arrays.
 * - `peer` has a `script` beside this file, its `settings` and its input `arrays`. It gives arrays of the same names.
 * - `measure(arrays, cpuArrays)` is the figure called `metric`, which may differ from the CPU's by `tolerance` of it.
 */
export async function compare(
  title,
  options,
  { ours, arraysOf = (result) => result, peer, metric, measure, tolerance },
) {
  const { adapter } = options;
  const isSoftware = Boolean(adapter?.isSoftware);
  const onDevice = async (device) => {
    const { times, result } = await timeRounds(options.rounds, () => ours(runOn(device, options)));
    return { times, arrays: arraysOf(result) };
  };
  const cpu = { name: `recsmith, CPU, --threads ${options.threads}`, ...(await onDevice("cpu")) };
  const sides = [
    ...(adapter ? [{ name: `recsmith, ${isSoftware ? "software adapter" : "GPU"}`, ...(await onDevice("gpu")) }] : []),
    cpu,
    ...(options.python ? [runPeer(peer, options)] : []),
  ];
  const rows = sides.map((side) => ({ ...side, figure: measure(side.arrays, cpu.arrays) }));
  const [first, ...others] = rows.slice(Number(isSoftware));
  const secondsOf = (row) => (isSoftware && row === rows[0] ? "not a GPU's" : rounded(median(row.times)));
  console.log(`\n${title}`);
  console.table(
    Object.fromEntries(rows.map((row) => [row.name, { seconds: secondsOf(row), [metric]: rounded(row.figure) }])),
  );
  for (const { name, times } of others)
    console.log(`${first.name} is ${(median(times) / median(first.times)).toFixed(2)}× as fast as ${name}.`);
  const expected = rows[sides.indexOf(cpu)].figure;
  for (const { name, figure } of rows)
    if (!(Math.abs(figure - expected) <= tolerance * Math.abs(expected)))
      throw new Error(`${name} disagrees with the CPU: its ${metric} is ${figure}, against ${expected}.`);
}

const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];
const rounded = (value) => Number(value.toPrecision(5));

export const runOn = (device, { threads }) => ({
  seed: 0,
  threads,
  device,
  signal: new AbortController().signal,
  onProgress() {},
  onNote() {},
});

async function timeRounds(rounds, work) {
  const times = [];
  let result;
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    result = await work();
    times.push((performance.now() - start) / 1000);
  }
  return { times, result };
}

function runPeer({ script, settings, arrays }, { python, rounds, threads }) {
  const prefix = workFile("gpu");
  for (const [name, array] of Object.entries(arrays)) writeFileSync(`${prefix}.${name}`, array);
  const input = JSON.stringify({ ...settings, prefix, rounds, threads });
  const printed = execFileSync(python, [fileURLToPath(new URL(script, import.meta.url)), input], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const { device, times, names } = JSON.parse(printed);
  const read = (name) => new Float32Array(new Uint8Array(readFileSync(`${prefix}.out.${name}`)).buffer);
  return { name: `PyTorch, ${device}`, times, arrays: Object.fromEntries(names.map((name) => [name, read(name)])) };
}
