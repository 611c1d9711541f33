import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

test("mistakes do not compile against the built package, and right programs do", () => {
  const files = ["test/types/options.ts", "checks/types.ts", "examples/plugins/memory-store.ts"];
  const flags = ["--ignoreConfig", "--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
  const cwd = fileURLToPath(new URL("../..", import.meta.url));
  const { status, stdout } = spawnSync("node_modules/.bin/tsc", [...flags, ...files], { cwd, encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});
