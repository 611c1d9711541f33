import { randomUUID } from "node:crypto";
import { afterAll, describe } from "vitest";
import { snapshotContract } from "../../test/serve/snapshot-contract.js";
import { useFolder } from "../../test/support/harness.js";
import { removePostgres, startPostgres } from "./postgres.js";
import { killAll, startRedis } from "./processes.js";

const { fresh } = useFolder();
afterAll(() => removePostgres().finally(killAll));
const [postgres, redis] = await Promise.all([startPostgres(), startRedis(fresh("redis"))]);

describe.each([
  ["PostgreSQL", `${postgres.url}?schema=`, "trending"],
  ["Redis", `${redis.url}?prefix=`, "together"],
])("on %s", (_, address, model) => snapshotContract(fresh, () => address + randomUUID(), ["two-stage", model]));
