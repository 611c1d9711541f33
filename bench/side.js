import { readFileSync } from "node:fs";

export const input = JSON.parse(process.argv[2]);

/** Times the work and prints the result. Peak memory is Linux's figure for this program alone, without its parent's. */
export async function timed(work) {
  const start = performance.now();
  const result = await work();
  const seconds = (performance.now() - start) / 1000;
  const peakMB = Math.round(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1] / 1024);
  console.log(JSON.stringify({ seconds, peakMB }));
  return result;
}
