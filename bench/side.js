import { readFileSync } from "node:fs";

export const input = JSON.parse(process.argv[2]);

export const run = {
  seed: 0,
  threads: input.threads,
  device: "cpu",
  signal: new AbortController().signal,
  onProgress() {},
};

export function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** Peak memory is Linux's figure for this program alone, without its parent's. */
export const peakMB = () => Math.round(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1] / 1024);

/** Times the work and prints the result, with any figures that `more` gives. */
export async function timed(work, more = () => ({})) {
  const start = performance.now();
  const result = await work();
  const seconds = (performance.now() - start) / 1000;
  console.log(JSON.stringify({ seconds, peakMB: peakMB(), ...more(result) }));
  return result;
}

export function readArray(Type, path) {
  const bytes = readFileSync(path);
  return new Type(bytes.buffer, bytes.byteOffset, bytes.length / Type.BYTES_PER_ELEMENT);
}
