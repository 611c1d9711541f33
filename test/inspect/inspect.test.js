import { execSync } from "node:child_process";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { inspect } from "../../src/index.ts";
import { built, cli, useFolder } from "../support/harness.js";

const { file } = useFolder();
const SHOP = `user_id,item_id,event_type,date,brand
ann,mug,view,2024-01-01,x
ann,mug,view,2024-01-01,x
ann,mug,purchase,2024-01-03,x
ann,pot,view,2024-01-03,NA
bob,mug,view,2024-01-30,x
,pan,view,2024-01-30,y
`;

test("a log worked by hand", async () => {
  const found = await inspect(file("shop.csv", SHOP));
  expect(found).toMatchObject({
    rows: 6,
    roles: { user: "user_id", item: "item_id", event: "event_type", time: "date" },
    matrix: { users: 2, items: 2, pairs: 3, sparsity: 0.25 },
    users: { most: 4, topTenthShare: 0.8, histogram: [{ count: 1 }, { count: 0 }, { from: 4, to: 7, count: 1 }] },
    repeatRate: expect.closeTo(0.2),
    funnel: [
      { event: "view", rows: 5, users: 2, reached: null },
      { event: "purchase", rows: 1, users: 1, reached: expect.closeTo(1 / 3) },
    ],
    warnings: ['Column "user_id" is missing in 1 row.'],
  });
  expect(found.columns.map(({ missing, distinct }) => `${missing}/${distinct}`)).toEqual([
    "1/2",
    "0/3",
    "0/2",
    "0/3",
    "1/2",
  ]);
  expect(found.activity.periods.map(({ rows }) => rows)).toEqual([2, 0, 2, ...Array(26).fill(0), 2]);
});

test("a label's rate by a column and by a cross", () => {
  const table = file("t.csv", "site,device,label\na,x,1\na,x,0\na,y,1\nb,x,0\n");
  const { label, next } = JSON.parse(cli("inspect", table, "--by", "site", "--by", "site,device", "--json").stdout);
  expect(label.rates.map(({ groups }) => groups.map(({ values, rows, rate }) => [values.join(), rows, rate]))).toEqual([
    [
      ["a", 3, 2 / 3],
      ["b", 1, 0],
    ],
    [
      ["a,x", 2, 0.5],
      ["a,y", 1, 1],
      ["b,x", 1, 0],
    ],
  ]);
  expect(next).toContain("--task click");
});

test("what would stop a training is a warning, and the rest is still shown", async () => {
  const { warnings, matrix } = await inspect(file("t.csv", "user,item,date\na,b,01/02/2024\n"));
  expect([warnings, matrix.pairs]).toEqual([[expect.stringMatching(/`dates: "dmy"`/)], 1]);
});

test("the next command runs as it is printed", async () => {
  const path = file("it's $HOME.csv", SHOP.replace("user_id", '"who, exactly"'));
  const { next } = await inspect(path, { columns: { user: "who, exactly" } });
  const command = `${next.replace("recsmith", `node ${built("cli/main.js")}`)} --model popular --json`;
  expect(JSON.parse(execSync(command, { cwd: dirname(path), stdio: "pipe" })).users).toBe(2);
});
