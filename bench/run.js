// npm run bench -- NAME [--threads N] [--rounds N] [--scale SHARE] [options of that benchmark]

import { cpus } from "node:os";
import { parseArgs } from "node:util";
import * as als from "./als/bench.js";
import { encode, operators, pipeline, row, windows } from "./features/bench.js";
import * as ranker from "./features/ranker.js";
import * as gpu from "./gpu/bench.js";
import { installPeers } from "./harness.js";
import * as load from "./load/bench.js";
import * as svdpp from "./ratings/bench.js";
import { bpr, knn } from "./retrieval/bench.js";
import { catalogue, spill, train } from "./scale/bench.js";
import * as top from "./top/bench.js";
import * as trees from "./trees/bench.js";
import * as tuning from "./tuning/bench.js";

const benchmarks = {
  als,
  top,
  encode,
  windows,
  pipeline,
  operators,
  row,
  ranker,
  trees,
  knn,
  bpr,
  svdpp,
  tuning,
  load,
  train,
  spill,
  catalogue,
  gpu,
};
const benchmark = Object.hasOwn(benchmarks, process.argv[2]) && benchmarks[process.argv[2]];
if (!benchmark) {
  console.error(`Name a benchmark: ${Object.keys(benchmarks).join(", ")}.`);
  process.exit(2);
}

const defaults = { threads: 2, rounds: 3, scale: 1, ...benchmark.defaults };
const { values } = parseArgs({
  args: process.argv.slice(3),
  options: Object.fromEntries(Object.keys(defaults).map((name) => [name, { type: "string" }])),
});
const options = Object.fromEntries(
  Object.entries(defaults).map(([name, value]) => [
    name,
    (typeof value === "string" ? String : Number)(values[name] ?? value),
  ]),
);

if (!benchmark.installsOwnPeers) installPeers();
console.log(`${cpus()[0].model}, ${cpus().length} cores, Node ${process.version}. ${JSON.stringify(options)}`);
await benchmark.run(options);
