// Folders that earlier versions stored, made from simulated rows. They are never made again.

import { cpSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { MODEL_FORMAT } from "../../src/artifact/folder.ts";
import { writeFolder } from "../../src/base/folder.ts";
import { load, loadFeatures } from "../../src/index.ts";
import { useFolder } from "../support/harness.js";
import { expectClose } from "../support/operators.js";
import { open } from "../support/serving.js";

const TRAINING_ROWS = 56;
const { fresh, file } = useFolder();

describe("format 1 of plans and stores", () => {
  const path = (name) => fileURLToPath(new URL(`v1/${name}`, import.meta.url));
  const rows = (name) =>
    readFileSync(path(name), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));

  test("a fitted plan knows its training table, and carries its history on", async () => {
    const plan = await loadFeatures(path("plan"));
    const training = rows("events.jsonl");
    const later = training.splice(TRAINING_ROWS);
    expectClose(
      [...(await plan.transform(training).toRows()), ...(await plan.transform(later).toRows())],
      rows("features.jsonl"),
    );
  });

  test("a store has its events, their ids, its edits and its deletions", async () => {
    const model = fresh("model");
    const store = dirname(file("data.mdb", gunzipSync(readFileSync(path("store.mdb.gz")))));
    cpSync(path("../v3/two-stage"), model, { recursive: true });
    const server = await open(model, { store });
    const found = await Promise.all(
      ["users/ann", "users/bob", "items/kettle", "items/p4"].map((one) => server.get(`/v1/${one}`)),
    );
    expect(found).toMatchObject([
      {
        events: [
          { item: "p1", event: "view", time: "2025-01-26T10:00:00.000Z" },
          { item: "p2", event: "purchase" },
        ],
      },
      { count: 0 },
      { attributes: { title: "Copper kettle" } },
      { hidden: true },
    ]);
    const again = { id: "first", user: "ann", item: "p1", event: "view", time: "2025-01-26T10:00:00Z" };
    expect(await server.send(again)).toMatchObject({ stored: 0, duplicates: 1, position: 6 });
  });
});

/** One small folder for each model, with what it answered to each of its requests. */
describe("format 3 of models", () => {
  const path = (name) => fileURLToPath(new URL(`v3/${name}`, import.meta.url));
  test.each(Object.entries(JSON.parse(readFileSync(path("answers.json"), "utf8"))))(
    "%s gives the answers that it gave",
    async (name, calls) => {
      const model = await load(path(name));
      const asRows = (answer) => (Array.isArray(answer) ? answer : [{ answer }]);
      for (const [method, request, answer] of calls) expectClose(asRows(await model[method](request)), asRows(answer));
    },
  );
});

/** A model trained with its store and a plan fitted twice, with live events, deletions and a hidden item. */
const served = (name) => fileURLToPath(new URL(`v3/served/${name}`, import.meta.url));
test.each(Object.entries(JSON.parse(readFileSync(served("answers.json"), "utf8"))))(
  "a %s and its store of format 1 are served as they were",
  async (name, calls) => {
    const folder = fresh(name);
    const store = dirname(file("data.mdb", gunzipSync(readFileSync(served(`${name}.mdb.gz`)))));
    cpSync(served(name), folder, { recursive: true });
    const server = await open(folder, { store });
    for (const [[method, path, body], answer] of calls)
      expect(await (method === "GET" ? server.get(path) : server.post(path, body))).toMatchObject(answer);
  },
);

test.each([1, 2])("a model of format %i, which was never released, is refused with the next step", async (version) => {
  const folder = fresh("model");
  await writeFolder(folder, { ...MODEL_FORMAT, version }, { content: {}, arrays: {} });
  await expect(load(folder)).rejects.toThrow(
    `format version ${version}, from before the first release. Train it again.`,
  );
});
