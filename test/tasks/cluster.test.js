// A cluster's SQL, on DuckDB. checks/spark runs the same on Spark.

import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { openFileArray } from "../../src/base/file-array.ts";
import { inMemory } from "../../src/dataset/held-histories.ts";
import { historyOf } from "../../src/dataset/histories.ts";
import { evaluate, load, recommendAll, train } from "../../src/index.ts";
import { BUILT_IN } from "../../src/models/registry.ts";
import { readContents, writeContents } from "../../src/tasks/contents.ts";
import { AWKWARD_LOG, expectSameStage, firstStageOn } from "../support/cluster-twins.js";
import { useEngine, useFolder } from "../support/harness.js";

const { engine } = await useEngine();
const { fresh, file } = useFolder();

test("with few users in memory, a cluster's transitions, counters, plan and histories are those of all", async () => {
  const there = await firstStageOn({ ...engine, scanner: undefined }, AWKWARD_LOG, true);
  expectSameStage(there, await firstStageOn(engine, AWKWARD_LOG, false));
});

/** The same model in two folders, of which the second has its events in files. */
async function twoFolders(log) {
  const [whole, onDemand] = [fresh("model"), fresh("model")];
  await train(log, { model: "transitions", trials: 0, out: whole });
  const contents = await readContents(whole, BUILT_IN);
  const types = { item: "int32", time: "float64", eventWeight: "float32", quantity: "float32" };
  const files = Object.entries(types).map(([name, type]) => [
    name,
    openFileArray(file(name, contents.histories[name]), type),
  ]);
  await writeContents(onDemand, { ...contents, histories: { ...contents.histories, ...Object.fromEntries(files) } });
  return { whole, onDemand, histories: contents.histories };
}

test("histories that are read on demand give the same lists and metrics, also once their folder is gone", async () => {
  const { whole, onDemand, histories } = await twoFolders(AWKWARD_LOG.slice(0, -400));
  const [expected, model] = [await load(whole), await load(onDemand)];
  const held = (await readContents(onDemand, BUILT_IN)).histories;
  expect(ArrayBuffer.isView(held.time)).toBe(false);
  rmSync(onDemand, { recursive: true });
  const listsOf = (each) => Readable.from(recommendAll(each)).toArray();
  expect(await listsOf(model)).toEqual(await listsOf(expected));
  expect(await evaluate(model, AWKWARD_LOG)).toEqual(await evaluate(expected, AWKWARD_LOG));

  const some = inMemory(structuredClone(held), held.item.length / 4);
  expect(some.users).toEqual(histories.users.filter((_, user) => user % 4 === 0));
  expect(historyOf(some, 2)).toEqual(historyOf(histories, 8));

  await model.save(onDemand);
  const user = histories.users[3];
  expect(await (await load(onDemand)).recommend({ user })).toEqual(await expected.recommend({ user }));
  const times = readdirSync(onDemand).find((name) => name.startsWith("histories.time"));
  writeFileSync(join(onDemand, times), "short");
  await expect(load(onDemand)).rejects.toThrow(/damaged: histories.time.* does not match its checksum/);
});
