// Each side of a benchmark is a process that times its own work and prints one JSON object, with `seconds` and `peakMB`.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const PYTHON = here(".venv/bin/python");

export function workFile(name) {
  mkdirSync(here(".work"), { recursive: true });
  return here(`.work/${name}`);
}

export function installPeers() {
  if (!existsSync(PYTHON)) execFileSync("python3", ["-m", "venv", here(".venv")], { stdio: "inherit" });
  execFileSync(PYTHON, ["-m", "pip", "install", "--quiet", "--requirement", here("requirements.txt")], {
    stdio: "inherit",
  });
}

export function runSide(script, input) {
  // These two would pin a peer's BLAS to older kernels.
  const { OPENBLAS_CORETYPE: _type, OPENBLAS_L2_SIZE: _size, ...env } = process.env;
  const program = script.endsWith(".py") ? PYTHON : process.execPath;
  const options = {
    env: { ...env, PYTHONPATH: here("."), POLARS_MAX_THREADS: input.threads },
    stdio: ["ignore", "pipe", "inherit"],
  };
  return JSON.parse(execFileSync(program, [here(script), JSON.stringify(input)], options));
}

/** Runs the sides in turn, round after round, so that a slow spell of the machine falls on all. Keeps each side's median run. */
export function race(rounds, sides) {
  const results = Array.from({ length: rounds }, () => Object.values(sides).map((side) => side()));
  return Object.fromEntries(
    Object.keys(sides).map((name, side) => {
      const runs = results.map((round) => round[side]).sort((a, b) => a.seconds - b.seconds);
      return [name, { ...runs[rounds >> 1], range: `${runs[0].seconds.toFixed(2)}–${runs.at(-1).seconds.toFixed(2)}` }];
    }),
  );
}

/** Prints each side's figures, and how many times as fast the first is. */
export function report(results) {
  const [[ours, { seconds }], ...peers] = Object.entries(results);
  const rounded = (row) =>
    Object.fromEntries(
      Object.entries(row).map(([name, value]) => [name, typeof value === "number" ? +value.toPrecision(5) : value]),
    );
  console.table(Object.fromEntries(Object.entries(results).map(([name, row]) => [name, rounded(row)])));
  for (const [name, peer] of peers)
    console.log(`${ours} is ${(peer.seconds / seconds).toFixed(2)}× as fast as ${name}.`);
}
