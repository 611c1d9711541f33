// A model as it was saved, and again without its index: each one's lists over HTTP, one request at a time.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startServer } from "../../checks/serving/processes.js";
import { someOf } from "../../dist/base/grouping.js";
import { readContents, writeContents } from "../../dist/recommender/folder.js";
import { input } from "../side.js";

const [REQUESTS, WARMING] = [2000, 200];
const work = mkdtempSync(join(tmpdir(), "bench-"));
process.on("exit", () => rmSync(work, { recursive: true }));

const contents = await readContents(input.model);
const unindexed = (arrays) => Object.fromEntries(Object.entries(arrays).filter(([name]) => !name.endsWith("graph")));
const { retriever, ranker } = contents;
await writeContents(join(work, "exact"), {
  ...contents,
  retriever: unindexed(retriever),
  ...(ranker && { ranker: unindexed(ranker) }),
});
const users = someOf(contents.histories.users, WARMING + REQUESTS);

async function listsFrom(model) {
  const server = await startServer(model, ["--store", mkdtempSync(join(work, "store-"))]);
  const [lists, times] = [[], []];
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

const [index, exact] = [await listsFrom(input.model), await listsFrom(join(work, "exact"))];
const found = exact.lists.flatMap((list, user) => list.filter((item) => index.lists[user].includes(item)));
const recall = found.length / exact.lists.flat().length;
console.log(JSON.stringify({ index: { ...index.figures, "recall@100": recall }, exact: exact.figures }));
