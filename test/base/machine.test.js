import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { cpuQuota } from "../../src/base/machine.ts";
import { useFolder } from "../support/harness.js";

const { fresh } = useFolder();
const version1 = (group, quota) => ({
  [`cpu/${group}cpu.cfs_quota_us`]: quota,
  [`cpu/${group}cpu.cfs_period_us`]: 100_000,
});

test.each([
  ["a container", "0::/", { "cpu.max": "150000 100000" }, 1.5],
  ["no quota", "0::/", { "cpu.max": "max 100000" }, Number.POSITIVE_INFINITY],
  ["a lower quota above", "0::/pod/app", { "pod/cpu.max": "25000 100000", "pod/app/cpu.max": "400000 100000" }, 0.25],
  ["version 1", "5:cpuset:/other\n4:cpu,cpuacct:/app", { ...version1("", -1), ...version1("app/", 300_000) }, 3],
  ["version 1, with the host's path", "4:cpu,cpuacct:/docker/4f1c", version1("", 200_000), 2],
  ["no control groups", "", {}, Number.POSITIVE_INFINITY],
])("the CPU quota is found for %s", (_, groups, files, cores) => {
  const root = fresh("root");
  const mounted = Object.entries(files).map(([name, text]) => [`sys/fs/cgroup/${name}`, text]);
  for (const [name, text] of [["proc/self/cgroup", groups], ...mounted]) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), `${text}\n`);
  }
  expect(cpuQuota(root)).toBe(cores);
});
