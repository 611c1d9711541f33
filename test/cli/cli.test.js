import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { load, simulateShop } from "../../src/index.ts";
import { built, cli, csv, interactions, useFolder } from "../support/harness.js";

const { file, fresh } = useFolder();
const json = (...args) => JSON.parse(cli(...args, "--json").stdout);
const events = [...simulateShop({ users: 100, items: 120, sessions: 600 }).events];
const log = file("events.csv", csv(events.slice(0, -500)));
const model = fresh("model");
const trained = cli("train", log, "--out", model, "--model", "als", "--options", "factors=16", "--trials", "2");

test("train prints metrics on stdout, and progress and assumptions on stderr", () => {
  expect(trained.status).toBe(0);
  expect(trained.stdout).toMatch(
    /untuned +trials[\s\S]*\d+ users evaluated[\s\S]*95% interval of als\nndcg@10 +0\.\d{4} +0\.\d{4}/,
  );
  expect(trained.stderr).toMatch(
    /Columns: user=user_id[\s\S]*Event weights: "view" 1[\s\S]*Split: by time[\s\S]*Testing als/,
  );
});

test("recommend, similar and evaluate answer in JSON", async () => {
  expect(json("recommend", model, "--user", "u1", "-n", "2")).toEqual(
    [1, 2].map((rank) => ({ user: "u1", item: expect.any(String), rank, score: expect.any(Number), fallback: false })),
  );
  expect(json("recommend", model, "--history", "p1,p4")).toHaveLength(10);
  expect(json("similar", model, "--item", "p1,p4")).toEqual(await (await load(model)).similar({ item: ["p1", "p4"] }));
  expect(json("similar", model, "--item", "p1,p4", "--kind", "together")).toHaveLength(10);
  expect(json("evaluate", model, file("later.csv", csv(events.slice(-500))), "-k", "5")).toMatchObject({
    k: 5,
    metrics: { ndcg: expect.any(Number) },
  });
});

test("--out writes what --json prints", () => {
  const path = fresh("lists.csv");
  cli("recommend", model, "--all", "-n", "1", "--out", path);
  const [head, ...rows] = readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  expect(head).toEqual(["user", "item", "rank", "score", "fallback"]);
  expect(rows.map(([user, item, , score]) => [user, item, Number(score)])).toEqual(
    json("recommend", model, "--all", "-n", "1").map(({ user, item, score }) => [user, item, score]),
  );
});

test("a moved model, without its input, gives the same lists in a new process that never loads DuckDB", () => {
  const input = file("events.csv", csv(events));
  const first = fresh("model");
  const moved = fresh("moved");
  const script = (entry, recommender) => {
    const source = `const { load, train } = await import(${JSON.stringify(built(entry))});
      const list = await (await ${recommender}).recommend({ user: "u1" });
      const duckdb = process.report.getReport().sharedObjects.some((path) => path.includes("duckdb"));
      console.log(JSON.stringify({ list, duckdb }));`;
    return JSON.parse(execFileSync(process.execPath, ["--input-type=module", "-e", source]));
  };
  const { list, duckdb } = script(
    "index.js",
    `train(${JSON.stringify(input)}, { out: ${JSON.stringify(first)}, trials: 0 })`,
  );
  renameSync(first, moved);
  rmSync(input);
  expect(duckdb).toBe(true);
  expect(script("runtime.js", `load(${JSON.stringify(moved)})`)).toEqual({ list, duckdb: false });
});

test.each([
  ["an empty file", "", /is empty/],
  ["a missing column", "user_id,price\n1,2\n", /No item column/],
  ["a bad date", "user,item,time\n1,2,yesterday\n", /row 2, column "time": "yesterday" is not a time/],
  ["a single user", csv(interactions({ ann: "ABC" })), /only one user/],
])("%s ends with status 1, one line and no model", (_, contents, cause) => {
  const out = fresh("model");
  const { status, stdout, stderr } = cli("train", file("events.csv", contents), "--out", out);
  expect({ status, stdout, written: existsSync(out) }).toEqual({ status: 1, stdout: "", written: false });
  expect(stderr.trim().split("\n").at(-1)).toMatch(cause);
});

test.each([
  [["train", log], /--out/],
  [["train", log, "--out", model, "--model", "magic"], /"als"/],
  [["train", log, "--out", model, "--model", "als", "--options", "factor=3"], /factor/],
  [["train", log, "--out", model, "--split", "time:3"], /share/],
  [["recommend", model], /--user ID/],
  [["recommend", model, "--all", "-n", "0"], /n: /],
  [["recommend", model, "--all", "--out", "lists.xls"], /\.csv/],
])("wrong usage ends with status 2 and no stack trace (%#)", (args, hint) => {
  const { status, stderr } = cli(...args);
  expect(status).toBe(2);
  expect(stderr).toMatch(hint);
  expect(stderr).not.toMatch(/\n +at /);
});

test("control characters in an id never reach the terminal", () => {
  const { stdout, stderr } = cli("recommend", model, "--user", "\x1b[2J");
  expect(stdout).toContain("\\x1b[2J");
  expect(stdout + stderr).not.toContain("\x1b");
});

test("Ctrl-C leaves the earlier model, and no temporary files", async () => {
  const before = readdirSync(model);
  const TMPDIR = fresh("tmp");
  mkdirSync(TMPDIR);
  const args = ["train", log, "--out", model, "--model", "als", "--options", "iterations=10000", "--trials", "0"];
  const child = spawn(process.execPath, [built("cli/main.js"), ...args], { env: { ...process.env, TMPDIR } });
  child.stderr.on("data", (text) => String(text).includes("Testing als") && child.kill("SIGINT"));
  expect(await once(child, "exit")).toEqual([130, null]);
  expect([readdirSync(model), readdirSync(TMPDIR)]).toEqual([before, []]);
});
