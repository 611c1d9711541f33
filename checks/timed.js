// node checks/timed.js SHARED [LOG...]: lists on real timed logs, beside a hand-built Python pipeline in the same run, by an
// evaluator that shares no code with recsmith. It needs the benchmarks' Python. EFFORTS names the efforts, and PEER=0 skips the peer.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { load } from "../dist/index.js";
import { startServer } from "./serving/processes.js";
import { ndcgOf, shared, trainApart, work } from "./support.js";

const LOGS = {
  grocery: ["--repeats"],
  tmall: ["--repeats"],
  globo: [],
  yoochoose: ["--next", "--repeats"],
  beauty: ["--next"],
  "ml-1m-seq": ["--next"],
};
const PYTHON = fileURLToPath(new URL("../bench/.venv/bin/python", import.meta.url));
// With threads of its own, the peer's BLAS would add CPU time while it waits.
const {
  OPENBLAS_CORETYPE: _,
  OPENBLAS_L2_SIZE: __,
  ...env
} = { ...process.env, OPENBLAS_NUM_THREADS: "1", PYTHONDONTWRITEBYTECODE: "1" };
const tool = (name, ...args) => JSON.parse(execFileSync(PYTHON, [join(shared, "tools", name), ...args], { env }));

async function replay(folder, split) {
  const server = await startServer(folder);
  const scores = tool("replay.py", split, new URL(server.url).port);
  await server.stop();
  console.log("  replayed", JSON.stringify(scores));
  assert.ok(scores.served > Math.max(scores["live trending"], scores["live follows"]), "behind a live rule");
}

const named = process.argv.slice(3);
for (const name of named.length > 0 ? named : Object.keys(LOGS)) {
  const flags = LOGS[name];
  const split = join(shared, "splits", name);
  if (process.env.PEER !== "0") console.log(name, "peer", JSON.stringify(tool("peer_timed.py", split, ...flags)));
  for (const effort of (process.env.EFFORTS ?? "normal,quick").split(",")) {
    const out = join(work, `${name}-${effort}`);
    const items = [join(split, "items.csv.gz")].find(existsSync);
    const options = {
      out,
      effort,
      items,
      threads: 1,
      repeats: flags.includes("--repeats"),
      split: flags.includes("--next") ? { by: "last" } : undefined,
    };
    const { seconds, bytes } = trainApart(join(split, "train.csv.gz"), options);
    console.log(
      name,
      effort,
      JSON.stringify({
        ndcg: await ndcgOf(await load(out), split, flags),
        seconds,
        peakMB: Math.round(bytes / 2 ** 20),
      }),
    );
    if (name === "globo") await replay(out, split);
  }
}
