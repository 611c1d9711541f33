// node bench/cold.js MODEL: `recommend --user` from a new process, beside a process that does nothing.

import { execFileSync } from "node:child_process";
import { CLI } from "../checks/serving/processes.js";
import { someOf } from "../dist/base/grouping.js";
import { load } from "../dist/runtime.js";
import { race, report } from "./harness.js";

const model = process.argv[2];
const ROUNDS = 21;
const users = someOf((await load(model)).users, ROUNDS);

// With this set, Node parses a file of certificates before it runs any program.
const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env;

function timed(...args) {
  const start = performance.now();
  execFileSync(process.execPath, args, { stdio: "ignore", env });
  return { seconds: (performance.now() - start) / 1000 };
}

report(
  race(users.length, {
    recsmith: () => timed(CLI, "recommend", model, "--user", users.pop()),
    "bare Node": () => timed("--eval", ""),
  }),
);
