import { spawnSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { WorkerPool } from "../../src/compute/pool.ts";
import { built, useFolder } from "../support/harness.js";

const { file } = useFolder();
const POOL = JSON.stringify(pathToFileURL(built("compute/pool.js")));
/** Each thread keeps a running sum, from its setup on. */
const SUMS = pathToFileURL(
  file("sums.mjs", `import { takeJobs } from ${POOL}; takeJobs((sum) => (job) => (sum += job.toFixed() * 1));`),
);

test("each thread keeps its state and its order, and a failure rejects only that thread's jobs", async () => {
  const pool = new WorkerPool(SUMS, [0, 100]);
  expect(await Promise.all([pool.run(0, 1), pool.run(1, 1), pool.run(0, 2)])).toEqual([1, 101, 3]);
  await expect(pool.run(0, "text")).rejects.toThrow(/toFixed/);
  await expect(pool.run(0, 1)).rejects.toThrow(/toFixed/);
  expect(await pool.run(1, 1)).toBe(102);
  await pool.close();
});

test.each(["await pool.terminate();", "await pool.close();", ""])(
  "with a result on its way, a program ends well after %j",
  (end) => {
    const program = `import { WorkerPool } from ${POOL};
    const pool = new WorkerPool(new URL(${JSON.stringify(SUMS)}), [0]);
    await pool.run(0, 1);
    await new Promise(setImmediate);
    pool.run(0, 2).catch(() => {});
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
    ${end}
    console.log("ended");`;
    const { status, stdout } = spawnSync(process.execPath, [file("main.mjs", program)], {
      encoding: "utf8",
      timeout: 20_000,
    });
    expect([status, stdout]).toEqual([0, "ended\n"]);
  },
);
