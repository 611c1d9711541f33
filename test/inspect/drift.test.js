import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { inspect } from "../../src/index.ts";
import { cli, csv, useFolder } from "../support/harness.js";

const { fresh, file } = useFolder();
const table = (make) => Array.from({ length: 400 }, (_, row) => make(row));
const HOSTILE = "<img src=x>\x1b[2J";

const reference = table((row) => ({
  user: row % 100,
  device: row % 2 ? "phone" : "desktop",
  price: row % 50,
  age: 20 + (row % 40),
  size: row % 3,
  time: 1.7e12 + row,
  old: 1,
}));
const current = table((row) => ({
  user: 25 + (row % 100),
  device: row % 2 ? "phone" : HOSTILE,
  Price: row % 50,
  age: row % 4 ? 20 + (row % 40) : "NA",
  size: row === 7 ? "big" : row % 3,
  time: 1.8e12 + row,
  fresh: 1,
}));

test("finds the columns that changed, and only those", async () => {
  const { columns, added, lost, warnings } = await inspect(current, { against: reference });
  const found = Object.fromEntries(columns.map((column) => [column.name, column]));
  expect(columns.map(({ name, level }) => [name, level]).slice(0, 3)).toEqual([
    ["device", "large"],
    ["age", "large"],
    ["size", "small"],
  ]);
  expect(found.device.bins).toEqual([
    { label: "desktop", reference: 0.5, current: 0 },
    { label: "phone", reference: 0.5, current: 0.5 },
    { label: HOSTILE, reference: 0, current: 0.5 },
  ]);
  expect(found.age.bins.at(-1)).toEqual({ label: "(missing)", reference: 0, current: 0.25 });
  expect([found.price.psi, found.time.psi, found.user.kind, found.user.unseen]).toEqual([0, 0, "id", 0.25]);
  expect([added, lost]).toEqual([["fresh"], ["old"]]);
  expect(warnings).toEqual([expect.stringMatching(/"big" is not a number. So "size" is compared as text/)]);
});

test("the terminal and the page draw it, and users' text stays text", () => {
  const out = fresh("drift.html");
  const [before, after] = [reference, current].map((rows) => file("t.csv", csv(rows)));
  const { stdout } = cli("inspect", after, "--against", before, "--out", out);
  expect(stdout).toMatch(/^desktop +50% +█{16} +0\.0%$/m);
  expect(stdout).toContain("2 of 6 columns have drifted.");
  expect(stdout).not.toContain("\x1b");
  const page = readFileSync(out, "utf8");
  expect(page).toContain("<h1>2 of 6 columns have drifted</h1>");
  expect([page.includes("<img"), page.includes("&#60;img")]).toEqual([false, true]);
});

test("two queries compare two periods of one file", async () => {
  const path = file("t.csv", csv(table((row) => ({ period: row < 300 ? "a" : "b", x: row < 300 ? 1 : 2 }))));
  const period = (name) => `SELECT x FROM input WHERE period = '${name}'`;
  expect(await inspect(path, { sql: period("b"), against: path, againstSql: period("a") })).toMatchObject({
    current: { rows: 100 },
    reference: { rows: 300 },
    columns: [{ name: "x", level: "large" }],
  });
});

test.each([
  [{ against: [{ other: 1 }] }, /has none of the columns/],
  [{ against: reference, out: "t.csv" }, /ends in \.html/],
  [{ out: "t.html" }, /Give the reference table/],
])("refuses what it cannot do (%#)", async (options, message) => {
  await expect(inspect(current, options)).rejects.toThrow(message);
});
