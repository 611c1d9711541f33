// The figures of real servers, beside the simulated visitors' own count.

import { afterAll, expect, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { useFolder } from "../../test/support/harness.js";
import { copyShop } from "../../test/support/serving.js";
import { visit } from "../../test/support/visitors.js";
import { removePostgres } from "./postgres.js";
import { killAll, startServer } from "./processes.js";
import { STORE_KINDS, startStore } from "./stores.js";

const { fresh } = useFolder();
afterAll(() => removePostgres().finally(killAll));

test.each(STORE_KINDS)("two replicas on %s count as the visitors do, through retries and restarts", async (kind) => {
  const folder = copyShop(fresh("model"));
  const store = await startStore(kind, fresh("store"));
  const start = () =>
    startServer(folder, ["--store", store, "--variant", "holdout=popular:0.3", "--log-level", "warn"]);
  const servers = [await start(), await start()];
  const random = seededRandom(2);
  async function between(turn) {
    if (turn % 300 !== 299) return;
    const place = Math.floor(turn / 300) % 2;
    await servers[place].stop();
    servers[place] = await start();
  }
  const own = await visit(() => servers[Math.floor(2 * random())], { visits: 650, users: 150, between });
  await servers[1].stop();
  const { rows, experiments } = await servers[0].get("/v1/stats");
  expect(rows).toEqual(own.rows);
  expect(experiments[0].variants).toEqual(
    expect.arrayContaining(own.variants.map((one) => expect.objectContaining(one))),
  );
  await servers[0].stop();
});
