import { expect, test } from "vitest";
import { withEngine } from "../../src/engine/open.ts";
import { fetchRows } from "../../src/engine/query.ts";
import { makeRun } from "../support/harness.js";

test("a stream that fails midway throws, and never just ends", () =>
  withEngine(makeRun(), async (engine) => {
    const read = async () => {
      for await (const _ of engine.stream(
        "SELECT CASE WHEN i = 5e6 THEN error('broken') ELSE i END FROM range(6000000) AS t(i)",
      ));
    };
    await expect(read()).rejects.toThrow(/broken/);
  }));

test("a step that cannot spill gets more memory, unless the user set the limit", async () => {
  const query = "SELECT len(list(i)) AS n FROM range(45000000) AS t(i)";
  const count = (options) => withEngine(makeRun({ threads: 1, ...options }), (engine) => fetchRows(engine, query));
  await expect(count({ memory: 0.625 })).rejects.toThrow(/Raise `memory`/);
  expect(await count()).toEqual([{ n: 45_000_000 }]);
});
