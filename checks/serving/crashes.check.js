import { once } from "node:events";
import { request } from "node:http";
import { setTimeout } from "node:timers/promises";
import { afterAll, expect, test } from "vitest";
import { under } from "../../src/store/key-values.ts";
import { withStore } from "../../src/store/open.ts";
import { pagesOf } from "../../src/store/store.ts";
import { useFolder } from "../../test/support/harness.js";
import { copyShop } from "../../test/support/serving.js";
import { removePostgres, startPostgres } from "./postgres.js";
import { childrenOf, killAll, startRedis, startServer, until } from "./processes.js";
import { STORE_KINDS, startStore } from "./stores.js";

const { fresh } = useFolder();
afterAll(() => removePostgres().finally(killAll));
const KILLS = Number(process.env.KILLS ?? 20);
const WRITERS = 4;
const BATCH = 20;
const SNAPSHOTS = ["--snapshot-every", "100"];

/** Writers send batches, and each time that some have been acknowledged, `crash` is called at some moment among them. */
async function expectNothingLost(store, serverOf, crash, leastFailed = KILLS) {
  const acknowledged = [];
  let sent = 0;
  let failed = 0;
  let isOver = false;
  let enough = 0;
  async function write() {
    while (!isOver) {
      const batch = sent++;
      const events = Array.from({ length: BATCH }, (_, place) => ({
        id: `${batch} ${place}`,
        user: `w${batch}`,
        item: "p1",
      }));
      const { status } = await serverOf()
        .post("/v1/events", { events })
        .catch(() => ({}));
      if (status === 200) acknowledged.push(batch);
      else await setTimeout(20, failed++);
      // Each start reads what is stored, so the writers rest once the next crash has had its share.
      while (acknowledged.length > enough && !isOver) await setTimeout(5);
    }
  }
  const writers = Array.from({ length: WRITERS }, write);
  for (let kill = 0; kill <= KILLS; kill++) {
    const before = acknowledged.length;
    enough = before + 100;
    await until(() => acknowledged.length > before + 10);
    await setTimeout(kill);
    if (kill < KILLS) await crash();
  }
  isOver = true;
  await Promise.all(writers);

  const counts = new Map();
  await withStore(store, async (opened) => {
    for await (const { entries } of pagesOf(opened, 0))
      for (const { row } of entries) counts.set(row.user, (counts.get(row.user) ?? 0) + 1);
  });
  expect(acknowledged.filter((batch) => !counts.has(`w${batch}`))).toEqual([]);
  expect(new Set(counts.values())).toEqual(new Set([BATCH]));
  expect(await serverOf().get(`/v1/users/w${acknowledged[0]}`)).toMatchObject({
    count: BATCH,
    position: BATCH * counts.size,
  });
  expect((await serverOf().get("/v1/status")).model.eventsSince).toBe(BATCH * counts.size);
  expect(failed).toBeGreaterThanOrEqual(leastFailed);
  console.log(
    `${KILLS} kills: all ${BATCH * acknowledged.length} acknowledged events are there, and no batch is there in part.`,
  );
}

/** Done once a snapshot is being written. */
async function duringSnapshot({ lists }) {
  const claims = () => lists.range(under("snapshotClaim/", 1));
  // That of a writer who was killed lapses only after some seconds.
  for (const [key, text] of await claims())
    await lists.write({ expected: [key, text], changes: [[key, JSON.stringify({ ...JSON.parse(text), time: 0 })]] });
  while (!(await claims()).some(([, text]) => JSON.parse(text).time > 0)) await setTimeout(1);
}

test.each(STORE_KINDS)(
  "killing the server as it writes a snapshot loses no acknowledged event, on %s",
  async (kind) => {
    const folder = copyShop(fresh("model"));
    const store = await startStore(kind, fresh("store"));
    const started = () => startServer(folder, ["--store", store, ...SNAPSHOTS]);
    let server = await started();
    await withStore(store, async (opened) => {
      let kills = 0;
      let unfinished = 0;
      await expectNothingLost(
        store,
        () => server,
        async () => {
          await duringSnapshot(opened);
          await setTimeout(2 * kills++);
          await server.stop("SIGKILL");
          unfinished += (await opened.lists.range(under("snapshotClaim/", 1))).length;
          server = await started();
        },
      );
      console.log(`${unfinished} of them left a snapshot unfinished.`);
      expect(unfinished).toBeGreaterThan(0);
    });
  },
);

test("nor does killing a worker, and another takes its place", async () => {
  const store = fresh("store");
  const server = await startServer(copyShop(fresh("model")), ["--store", store, "--workers", "2", ...SNAPSHOTS]);
  // A connection that is being handed to a worker as it dies stays silent.
  const orTimeout = (reply) => Promise.race([reply, setTimeout(5000, {})]);
  const client = { ...server, post: (...asked) => orTimeout(server.post(...asked)) };
  const workers = async () =>
    Number(/^recsmith_workers (\d+)/m.exec((await orTimeout(server.get("/metrics")).catch(() => ({}))).text)?.[1]);
  await expectNothingLost(
    store,
    () => client,
    async () => {
      const [oldest] = childrenOf(server.pid);
      process.kill(oldest, "SIGKILL");
      await until(async () => !childrenOf(server.pid).includes(oldest) && (await workers()) === 2);
    },
    1,
  );
  expect(await server.stop()).toBe(0);
});

test("nor does killing Redis", async () => {
  let redis = await startRedis(fresh("redis"));
  const server = await startServer(copyShop(fresh("model")), ["--store", redis.url, ...SNAPSHOTS]);
  await expectNothingLost(
    redis.url,
    () => server,
    async () => {
      await redis.stop("SIGKILL");
      redis = await redis.again();
    },
  );
});

test("nor does killing PostgreSQL", async () => {
  let postgres = await startPostgres();
  const server = await startServer(copyShop(fresh("model")), ["--store", postgres.url, ...SNAPSHOTS]);
  await expectNothingLost(
    postgres.url,
    () => server,
    async () => {
      await postgres.crash();
      postgres = await postgres.again();
    },
  );
});

test("on SIGTERM a request that is under way is finished, and the log is JSON", async () => {
  const server = await startServer(copyShop(fresh("model")));
  const body = JSON.stringify({ user: "a", item: "p1" });
  const slow = request(`${server.url}/v1/events`, {
    method: "POST",
    headers: { "content-type": "application/json", expect: "100-continue" },
  });
  slow.flushHeaders();
  await once(slow, "continue");
  const stopped = server.stop();
  await until(() =>
    server.get("/health").then(
      () => false,
      () => true,
    ),
  );
  const [reply] = await once(slow.end(body), "response");
  expect([reply.resume().statusCode, await stopped]).toEqual([200, 0]);
  const lines = server
    .log()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines.slice(-2)).toMatchObject([{ route: "/v1/events", status: 200 }, { msg: "Stopped." }]);
});
