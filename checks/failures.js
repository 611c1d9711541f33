// Ctrl-C, a lack of room and WebAssembly's ceiling, on real processes. Each must end with a clear message, leave no
// stray file or thread, and keep what was there before. `ulimit -f` stands in for a full disk, as it needs no privileges.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  watch,
  writeFileSync,
} from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { range } from "../dist/base/grouping.js";
import { features, simulateShop, train } from "../dist/index.js";
import { work } from "./support.js";

const [LIBRARY, CLI] = ["index.js", "cli/main.js"].map((file) => new URL(`../dist/${file}`, import.meta.url));
const PATIENCE_MS = 20_000;
process.chdir(work);

const csv = (rows) => `${[Object.keys(rows[0]), ...rows.map(Object.values)].join("\n")}\n`;
const events = [...simulateShop({ users: 300, items: 100, sessions: 1500 }).events];
writeFileSync("log.csv", csv(events));
writeFileSync("log.csv.gz", gzipSync(csv(events)));
writeFileSync("one.csv", csv(events.slice(0, 1)));
// Many users and items make ease large. Few of the users come back, so there is little to measure.
const wide = (row) => ({ user: row % (row < 30_000 ? 30_000 : 300), item: row % 30_011, time: 1.7e9 + row });
writeFileSync("wide.csv", csv(Array.from(range(40_000), wide)));
writeFileSync(
  "views.mjs",
  `import { count, features } from "${LIBRARY}";
  export default { features: features({ item_id: "id", event_time: "time" }).derive((c) => ({ views: count({ by: c.item_id, at: c.event_time }) })) };`,
);
writeFileSync("stuck.mjs", 'console.error("Started"); await new Promise(() => setInterval(() => {}, 1000));');
const columns = { user_id: "id", item_id: "id", event_time: "time" };
const copies = features(columns).derive((c) =>
  Object.fromEntries(Array.from(range(40), (n) => [`user${n}`, c.user_id])),
);
await copies.fit(events, { out: "copies" });
// Parquet is read where it lies, so that a limit is first met in the output.
const plain = features(columns).derive((c) => ({ user: c.user_id, item: c.item_id, time: c.event_time }));
await plain.fit(events, { transformed: "log.parquet" });
const earlier = await train(events.slice(500), { model: "als", trials: 0 });
await earlier.save("lists");
const inputs = readdirSync(".");

function snapshot(folder) {
  const checksum = (path) => (statSync(path).isFile() ? hash("sha256", readFileSync(path)) : "folder");
  return Object.fromEntries(
    readdirSync(folder, { recursive: true }).map((path) => [path, checksum(join(folder, path))]),
  );
}

/** Runs Node after the `shell` commands. It is sent `signals` once it says `at`, or starts a file of that name. */
async function run(cwd, { args, shell = "", at, signals = ["SIGINT"] }) {
  const child = spawn("bash", ["-c", `${shell}\nexec "$@"`, "-", process.execPath, ...args], {
    cwd,
    env: { ...process.env, TMPDIR: join(cwd, "tmp") },
    stdio: ["ignore", "ignore", "pipe"],
    timeout: PATIENCE_MS,
    killSignal: "SIGKILL",
  });
  let said = "";
  let isSent = false;
  function hear(text) {
    if (isSent || !at?.test(text)) return;
    isSent = true;
    for (const [place, signal] of signals.entries()) setTimeout(() => child.kill(signal), 30 * place);
  }
  child.stderr.on("data", (text) => {
    said += text;
    hear(said);
  });
  const watcher = watch(join(cwd, "out/model"), (_, name) => hear(name));
  const [status, signal] = await once(child, "close");
  watcher.close();
  assert.notEqual(signal, "SIGKILL", `it did not end: ${said}`);
  // A signal that comes while Node shuts down finds no handler. A shell reports that as 130 too.
  return { status: status ?? 128 + constants.signals[signal], said };
}

/** Each case has a folder of its own, with earlier results in out/. */
async function check({ status, message, replaces = false, arrange, ...how }) {
  const cwd = mkdtempSync(join(work, "case-"));
  const out = join(cwd, "out");
  const tmp = join(cwd, "tmp");
  mkdirSync(tmp);
  for (const input of inputs) symlinkSync(join(work, input), join(cwd, input));
  await earlier.save(join(out, "model"));
  writeFileSync(join(out, "rows.csv"), "earlier\n");
  arrange?.(out);
  const before = snapshot(out);

  const ended = await run(cwd, how);
  const { "model.tuning.jsonl": journal, ...after } = snapshot(out);
  assert.doesNotMatch(ended.said, /^\s+at /m, "it printed a stack trace");
  assert.deepEqual(readdirSync(tmp), [], "files were left in TMPDIR");
  assert.equal(ended.status, status);
  (replaces ? assert.notDeepEqual : assert.deepEqual)(after, before);
  assert.match(ended.said, message);
  assert.equal(/trials so far are kept/.test(ended.said), journal !== undefined, "the journal went unmentioned");
}

const cli = (line) => [fileURLToPath(CLI), ...line.split(" ")];
const script = (body) => ["--input-type=module", "-e", `import * as recsmith from "${LIBRARY}"; ${body}`];
const cancels = (line, at, signals) => ({ args: cli(line), at, signals, status: 130, message: /Cancelled\.\n$/ });
const fails = (line, shell, message) => ({ args: cli(line), shell, status: 1, message });
const noRoom = (place) => new RegExp(`error: There is no room in ${place}: .* Free some space, or .*\n$`);

const QUICK = "--out out/model --model popular --trials 0 --force";
const EASE = "--out out/model --model ease --trials 0 --threads 2 --options";
const ENDLESS = `async function* rows() {
  for (let row = 0; ; row++) {
    if (row === 1) console.error("Started");
    yield await new Promise((resolve) => setTimeout(resolve, 1, { user: row, item: row }));
  }
}`;

const CASES = {
  "Ctrl-C while reading": cancels("prepare log.csv --funnel cart,purchase --out out/parts", /Reading/),
  "Ctrl-C while tuning": cancels("train log.csv --out out/model --model als --trials 200", /best so far/),
  "Ctrl-C while saving": cancels(`train log.csv ${QUICK}`, /\.partial$/),
  "Ctrl-C in a sweep": cancels("features fit log.csv --config views.mjs --out out/plan", /Following/),
  "Ctrl-C in a batch": cancels("recommend lists --all -n 100 --out out/rows.csv", /Recommending/),
  "SIGTERM for clicks": cancels("train log.csv --funnel cart,purchase --out out/model", /Making/, ["SIGTERM"]),
  "Ctrl-C twice, when the work cannot stop": cancels(
    "features fit log.csv --config stuck.mjs --out out/plan",
    /Started/,
    ["SIGINT", "SIGINT"],
  ),
  "a signal ends the reading of endless rows": {
    args: script(`${ENDLESS} const stop = new AbortController(); process.on("SIGINT", () => stop.abort());
      await recsmith.train(rows(), { signal: stop.signal }).catch((error) => console.error(error.name));`),
    at: /Started/,
    status: 0,
    message: /AbortError/,
  },
  "a signal ends a kernel's threads": {
    args: script(`const stop = new AbortController(), onProgress = ({ done }) => done === 2 && stop.abort();
      const options = { model: "als", trials: 0, options: { iterations: 10000 }, threads: 3, out: "out/model" };
      await recsmith.train("log.csv", { ...options, onProgress, signal: stop.signal }).catch((error) => console.error(error.name));`),
    status: 0,
    message: /AbortError/,
  },

  // A clean file is read where it lies, so it is the model that first needs room.
  "no room beside a clean file": fails(`train log.csv ${QUICK}`, "ulimit -f 20", noRoom("out/model")),
  "no room to unpack": fails(`train log.csv.gz ${QUICK}`, "ulimit -f 20", noRoom("the temporary folder .*tmp")),
  // USearch writes in blocks of 4 KB, and this graph ends in the middle of its second.
  "no room for the end of an index": {
    args: script(`const { buildGraph } = await import("${new URL("models/retrieval/factors/graph.js", LIBRARY)}");
      const [items, run] = [{ data: new Float32Array(240).map(Math.random), width: 8 }, { onProgress() {}, signal: new AbortController().signal }];
      await buildGraph(items, new Int32Array(30).map((_, row) => row), run).catch((error) => console.error("error:", error.message));`),
    shell: "ulimit -f 4",
    status: 0,
    message: noRoom("the temporary folder .*tmp"),
  },
  "no room for an array": fails(`train log.parquet ${QUICK}`, "ulimit -f 20", noRoom("out/model")),
  "no room in a new folder": fails("recommend lists --all --out out/a/b/c.csv", "ulimit -f 1", noRoom("out/a/b")),
  "no room for the schema": fails("features apply copies one.csv --out out/rows.csv", "ulimit -f 1", noRoom("out")),
  "no room for the plan, after its table": fails(
    "features fit one.csv --config views.mjs --out out/plan --transformed out/rows.csv",
    "ulimit -f 1",
    noRoom("out/plan"),
  ),
  "a report that cannot be written": {
    ...fails(`train log.csv ${QUICK}`, "", /report.html is a folder/),
    arrange(out) {
      rmSync(join(out, "model/report.html"));
      mkdirSync(join(out, "model/report.html"));
    },
  },
  "no room on stdout": fails("recommend lists --user u1", "exec > /dev/full", noRoom(".*stdout.*")),
  "room on stdout for only a part": fails(
    "recommend lists --all --json",
    "ulimit -f 1; exec > printed",
    noRoom(".*stdout.*"),
  ),
  "no room for progress or a summary": {
    args: cli(`train log.csv ${QUICK}`),
    shell: "exec &> /dev/full",
    status: 0,
    message: /^$/,
    replaces: true,
  },

  "an estimate over 4 GB": fails(`train wide.csv ${EASE} head=40000`, "", /would need about .* GB.*head=N/),
  "memory that cannot grow": fails(`train wide.csv ${EASE} head=20000`, "ulimit -d 1000000", /gives this process less/),
  "memory that cannot be reserved": fails("recommend lists --user u1", "ulimit -v 8000000", /could not reserve/),
};

const waiting = Object.entries(CASES).values();
async function lane() {
  for (const [name, one] of waiting) {
    try {
      await check(one);
      console.log(`ok      ${name}`);
    } catch (error) {
      console.log(`FAILED  ${name}: ${error.message}`);
      process.exitCode = 1;
    }
  }
}
await Promise.all([lane(), lane()]);
