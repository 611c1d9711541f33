// An ALS model's lists over HTTP, one request at a time, with its index and without. Then the same with vectors of equal
// length, which is the worst case for a scan, and leaves nearly all to the index.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startServer } from "../../checks/serving/processes.js";
import { someOf } from "../../dist/base/grouping.js";
import { BUILT_IN } from "../../dist/models/registry.js";
import { readContents, writeContents } from "../../dist/tasks/contents.js";
import { input, run } from "../side.js";

const { retrievers } = BUILT_IN;
const REQUESTS = 2000;
const WARMING = 200;
const work = mkdtempSync(join(tmpdir(), "bench-"));
process.on("exit", () => rmSync(work, { recursive: true }));

const contents = await readContents(input.model, BUILT_IN);
async function saved(name, retriever) {
  await writeContents(join(work, name), { ...contents, retriever });
  return join(work, name);
}
function ofEqualLength({ factors, diagonal }) {
  const lengthAt = (at) => Math.hypot(...factors.subarray(at, at + diagonal.length));
  const evened = new Float32Array(factors.length);
  const length = lengthAt(0);
  for (let at = 0; at < factors.length; at += diagonal.length) {
    const scale = length / lengthAt(at);
    if (Number.isFinite(scale))
      for (let place = at; place < at + diagonal.length; place++) evened[place] = scale * factors[place];
  }
  return evened;
}
const users = someOf(contents.histories.users, WARMING + REQUESTS);

async function listsFrom(model) {
  const server = await startServer(model, ["--store", mkdtempSync(join(work, "store-"))]);
  const lists = [];
  const times = [];
  for (const user of users) {
    const start = performance.now();
    const { items } = await server.post("/v1/recommend", { user, n: 100 });
    times.push(performance.now() - start);
    lists.push(items.map(({ item }) => item));
  }
  await server.stop();
  const sorted = times.slice(WARMING).sort((a, b) => a - b);
  const at = (share) => Number(sorted[Math.floor(share * sorted.length)].toPrecision(3));
  return { lists, figures: { "p50 ms": at(0.5), "p99 ms": at(0.99) } };
}

async function compared(name, { graph, ...plain }) {
  if (!graph) throw new Error("The model has no index.");
  const index = await listsFrom(await saved(name, { ...plain, graph }));
  const exact = await listsFrom(await saved(name, plain));
  const found = exact.lists.flatMap((list, user) => list.filter((item) => index.lists[user].includes(item)));
  return {
    [name]: { ...index.figures, "recall@100": found.length / exact.lists.flat().length },
    [`${name}, with no index`]: exact.figures,
  };
}

const { retriever, settings } = contents;
const evened = await retrievers.als.index({ ...retriever, factors: ofEqualLength(retriever) }, settings.options, run);
console.log(
  JSON.stringify({ ...(await compared("as trained", retriever)), ...(await compared("equal lengths", evened)) }),
);
