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

test("it says why each role has its column, how numbers and times are spread, and what is no product", async () => {
  const names = { A: "Felt tip pen", B: "Delivery van toy", POST: "POSTAGE", "X,1": "Next Day Shipping Fee" };
  const rows = Array.from({ length: 100 }, (_, row) => {
    const sku = Object.keys(names)[row % 4];
    return {
      customer_id: `c${row % 7}`,
      sku,
      product: names[sku],
      title: names[sku],
      price: row + 1,
      ts: 1_709_251_200 + 86_400 * row,
    };
  });
  const { choices, columns, fees, next } = await inspect(rows, { columns: { user: "customer_id" } });
  expect(choices).toEqual([
    { role: "user", column: "customer_id", reason: "You named it." },
    { role: "item", column: "sku", reason: "Its name.", runnerUp: "product" },
    { role: "time", column: "ts", reason: "Its name." },
  ]);
  const spreadOf = (wanted) => columns.find(({ name }) => name === wanted).spread;
  const steps = Array.from(
    { length: 12 },
    (_, step) => rows.filter(({ price }) => Math.min(Math.floor((12 * (price - 1)) / 99), 11) === step).length,
  );
  expect(spreadOf("price")).toEqual({ min: 1, p25: 25, median: 50, p75: 75, p99: 99, max: 100, histogram: steps });
  expect(spreadOf("ts")).toMatchObject({ min: "2024-03-01T00:00:00.000Z", max: "2024-06-08T00:00:00.000Z" });
  expect(fees.map(({ item }) => item)).toEqual(["POST", "X,1"]);
  expect(next).toContain(`--deny 'POST,"X,1"'`);
});
