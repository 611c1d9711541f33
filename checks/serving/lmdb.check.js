// A store in a folder, on a machine that is hard on it.

import { execFileSync, spawnSync } from "node:child_process";
import { afterAll, expect, test } from "vitest";
import { useFolder } from "../../test/support/harness.js";
import { copyShop } from "../../test/support/serving.js";
import { CLI, clientOf, killAll, start, startServer, until } from "./processes.js";

const { fresh } = useFolder();
afterAll(killAll);

test("while the disk is full, writes fail with 503 and reads go on; with room again, nothing is lost", async () => {
  const server = await startServer(copyShop(fresh("model")));
  const limitFiles = (bytes) => execFileSync("prlimit", ["--pid", `${server.pid}`, `--fsize=${bytes}:`]);
  const events = Array.from({ length: 100 }, () => ({ user: "a", item: "p1", note: "x".repeat(2000) }));
  const write = () => server.post("/v1/events", { events });
  limitFiles(1_000_000);
  let count = 0;
  while ((await write()).status === 200 && count < 2000) count += events.length;
  for (const refused of await Promise.all([write(), write(), write()]))
    expect(refused).toMatchObject({ status: 503, error: expect.stringContaining("cannot be written") });
  expect(await server.post("/v1/recommend", { user: "u2" })).toMatchObject({ status: 200, items: { length: 10 } });
  expect((await server.get("/v1/users/a")).count).toBe(count);
  expect((await server.get("/health")).degraded).toMatch(/cannot be written/);
  expect((await server.get("/metrics")).text).toContain("recsmith_store_up 0");

  limitFiles("unlimited");
  expect((await write()).status).toBe(200);
  expect((await server.get("/v1/users/a")).count).toBe(count + events.length);
  await until(() => /Writes are refused[\s\S]*takes writes again/.test(server.log()));
  expect(await server.stop()).toBe(0);
});

const AS_PID_1 = ["--pid", "--kill-child"];

test.skipIf(spawnSync("unshare", [...AS_PID_1, "true"]).status !== 0)(
  "of two containers that are both PID 1, the second is told why it cannot share the folder, and the first goes on",
  async () => {
    const args = [
      ...AS_PID_1,
      process.execPath,
      CLI,
      "serve",
      copyShop(fresh("model")),
      "--port",
      "0",
      "--workers",
      "1",
    ];
    const contained = () => start("unshare", args, /http:\S+(?=\n)/);
    const first = await contained();
    await expect(contained()).rejects.toThrow(/status 1.*same process id \(1\)/s);
    expect((await clientOf(first.found).post("/v1/events", { user: "a", item: "p1" })).stored).toBe(1);
    await first.stop("SIGKILL");
    expect((await clientOf((await contained()).found).get("/v1/users/a")).count).toBe(1);
  },
);
