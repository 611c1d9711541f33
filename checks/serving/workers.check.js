import { existsSync, readdirSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { useFolder } from "../../test/support/harness.js";
import { copyShop } from "../../test/support/serving.js";
import { childrenOf, killAll, startServer, until } from "./processes.js";

const { fresh } = useFolder();
afterAll(killAll);
const start = (...flags) => startServer(copyShop(fresh("model")), ["--workers", "2", ...flags]);
/** Any worker may take a new connection. */
const ANEW = { connection: "close" };

test("workers give the same lists, see each other's events, and count as one server", async () => {
  const server = await start();
  const list = async () => (await server.post("/v1/recommend", { user: "new" }, ANEW)).items.map(({ item }) => item);
  const [first] = await list();
  await server.post("/v1/events", { events: [{ user: "new", item: first }] }, ANEW);
  const lists = [await list(), await list(), await list(), await list()];
  expect(lists[0]).not.toContain(first);
  expect(lists).toEqual(lists.map(() => lists[0]));

  const counted = /^recsmith_request_duration_seconds_count\{.*recommend.*\} 5$/m;
  expect((await server.get("/metrics", ANEW)).text).toMatch(counted);
  const { latency } = await server.get("/v1/status", ANEW);
  expect(latency.find(({ route }) => route === "/v1/recommend").requests).toBe(5);

  process.kill(childrenOf(server.pid)[0], "SIGKILL");
  await until(() => server.log().includes("A worker ended with SIGKILL"));
  expect((await server.get("/metrics", ANEW)).text).toMatch(counted);
  expect(await server.stop()).toBe(0);
});

test("a failure to start is told once, with the flag", async () => {
  const taken = await start();
  const message = await start("--port", new URL(taken.url).port).catch((error) => error.message);
  expect(message).toMatch(/status 1/);
  expect(message.match(/Choose another --port/g)).toHaveLength(1);
  expect(await start("--explore", "2").catch((error) => error.message)).toMatch(/status 2/);

  const workers = childrenOf(taken.pid);
  await taken.stop("SIGKILL");
  await until(() => workers.every((pid) => !existsSync(`/proc/${pid}/fd/1`)));
});

test("a client's pool of connections is shared among the workers", async () => {
  const server = await start();
  const descriptors = () => childrenOf(server.pid).map((pid) => readdirSync(`/proc/${pid}/fd`).length);
  const before = descriptors();
  await Promise.all(Array.from({ length: 40 }, () => server.get("/health")));
  for (const [worker, count] of descriptors().entries()) expect(count - before[worker]).toBeGreaterThan(4);
});
