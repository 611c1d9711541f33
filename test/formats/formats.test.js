// Folders that earlier versions stored, made from simulated rows. They are never made again.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, test } from "vitest";
import { load, loadFeatures } from "../../src/index.ts";
import { expectClose } from "../support/operators.js";

const TRAINING_ROWS = 56;

describe.each(["v1"])("format %s", (version) => {
  const path = (name) => fileURLToPath(new URL(`${version}/${name}`, import.meta.url));
  const rows = (name) =>
    readFileSync(path(name), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));

  test("a model gives the lists that it gave", async () => {
    const model = await load(path("model"));
    const lists = [
      model.recommend({ user: model.users[0], n: 3 }),
      model.recommend({ user: "new", n: 3 }),
      model.similar({ item: model.items[0], n: 3 }),
    ];
    expectClose((await Promise.all(lists)).flat(), rows("lists.jsonl"));
  });

  test("a fitted plan knows its training table, and carries its history on", async () => {
    const plan = await loadFeatures(path("plan"));
    const training = rows("events.jsonl");
    const later = training.splice(TRAINING_ROWS);
    expectClose(
      [...(await plan.transform(training).toRows()), ...(await plan.transform(later).toRows())],
      rows("features.jsonl"),
    );
  });
});

/** One small folder for each model, with what it answered to each of its requests. */
describe.each(["v2", "v3"])("format %s", (version) => {
  const path = (name) => fileURLToPath(new URL(`${version}/${name}`, import.meta.url));
  test.each(Object.entries(JSON.parse(readFileSync(path("answers.json"), "utf8"))))(
    "%s gives the answers that it gave",
    async (name, calls) => {
      const model = await load(path(name));
      const asRows = (answer) => (Array.isArray(answer) ? answer : [{ answer }]);
      for (const [method, request, answer] of calls) expectClose(asRows(await model[method](request)), asRows(answer));
    },
  );
});
