import { readFileSync } from "node:fs";

export const input = JSON.parse(process.argv[2]);

export const run = {
  seed: 0,
  threads: input.threads,
  device: "cpu",
  signal: new AbortController().signal,
  onProgress() {},
};

/** Times the work and prints the result, with any figures that `more` gives. Peak memory is Linux's figure for this program alone, without its parent's. */
export async function timed(work, more = () => ({})) {
  const start = performance.now();
  const result = await work();
  const seconds = (performance.now() - start) / 1000;
  const peakMB = Math.round(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1] / 1024);
  console.log(JSON.stringify({ seconds, peakMB, ...more(result) }));
  return result;
}

export function readArray(Type, path) {
  const bytes = readFileSync(path);
  return new Type(bytes.buffer, bytes.byteOffset, bytes.length / Type.BYTES_PER_ELEMENT);
}
