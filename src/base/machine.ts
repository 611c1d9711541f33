import { readFileSync } from "node:fs";
import { isIPv4 } from "node:net";
import { availableParallelism, totalmem } from "node:os";
import { join } from "node:path";

/**
 * The cores that this process can keep busy. Node 20's `availableParallelism` counts those that it may run on, and knows
 * nothing of a quota. Later versions do, but some take a quota below one core for none.
 */
export const machineCores = (): number => Math.min(availableParallelism(), Math.ceil(cpuQuota("/")));

/** In cores: the lowest quota of this process's control group and those above it, in version 1 or 2. */
export function cpuQuota(root: string): number {
  const read = (...path: string[]): string => {
    try {
      return readFileSync(join(root, ...path), "utf8").trim();
    } catch {
      return "";
    }
  };
  const groups = read("proc/self/cgroup");
  // A container may be told its group's path on the host, and have that very group mounted as the top.
  const upwards = (mount: string, line: RegExp): string[] =>
    (line.exec(groups)?.[1] ?? "").split("/").map((_, depth, parts) => join(mount, ...parts.slice(0, depth + 1)));
  const quotas = [
    ...upwards("sys/fs/cgroup", /^0::(.*)$/m).map((group) => read(group, "cpu.max").split(" ")),
    ...upwards("sys/fs/cgroup/cpu", /^\d+:[^:]*\bcpu\b[^:]*:(.*)$/m).map((group) => [
      read(group, "cpu.cfs_quota_us"),
      read(group, "cpu.cfs_period_us"),
    ]),
  ];
  // No quota is written as "max" or -1.
  return Math.min(...quotas.map(([quota, period]) => Number(quota) / Number(period)).filter((cores) => cores > 0));
}

/** In bytes: the machine's, or less if the process is confined to less. */
export const machineMemory = (): number =>
  Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);

export function isLoopback(host: string): boolean {
  const bare = host.replace(/^\[(.*)\]$/, "$1").replace(/^::ffff:/, "");
  return bare === "localhost" || bare === "::1" || (isIPv4(bare) && bare.startsWith("127."));
}

export const isUri = (path: string): boolean => /^[a-z][a-z\d+.-]+:\//i.test(path);
