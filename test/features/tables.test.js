import { readFileSync, writeFileSync } from "node:fs";
import { Type, tableFromIPC } from "@uwdata/flechette";
import { describe, expect, test } from "vitest";
import { mapValues } from "../../src/base/grouping.ts";
import * as r from "../../src/index.ts";
import { cli, useFolder } from "../support/harness.js";
import { columnsOf, listening, table } from "../support/plans.js";

const { file, fresh } = useFolder();

describe("joins", () => {
  const events = table({ item: ["a", "a", "a", "b", null], t: [5, 10, 11, 11, 11] });
  const priced = (options) =>
    r
      .features({ item: "id", t: "time" })
      .join("items", { price: "number" }, { on: "item", ...options })
      .derive((c) => ({ price: c.price }));

  test("a table joins by key, is saved with the plan, and can be replaced", async () => {
    const out = fresh("plan");
    await priced({ key: "sku" }).fit(events, {
      out,
      tables: { items: table({ sku: ["a", "a", null], price: [3, 3, 9] }) },
    });
    const fitted = await r.loadFeatures(out);
    expect(await columnsOf(fitted.transform(events))).toEqual({ price: [3, 3, 3, null, null] });
    expect(await columnsOf(fitted.transform(events, { tables: { items: [{ sku: "b", price: 4 }] } }))).toEqual({
      price: [null, null, null, 4, null],
    });
    expect(fitted.transformRow({ item: "a" })).toEqual({ price: 3 });
  });

  test("one with a time column gives each row the last version before its own time", async () => {
    const { options, heard } = listening();
    const fitted = await priced().fit(events, {
      ...options,
      tables: { items: table({ item: "aaab", updated_at: [10, 5, 99, 1], price: [2, 1, 3, 7] }) },
    });
    const price = [null, 1, 2, 7, null];
    expect(await columnsOf(fitted.transform(events))).toEqual({ price });
    expect(events.map((event) => fitted.transformRow(event).price)).toEqual(price);
    expect(heard()).toMatch(
      /as of its column "updated_at"[\s\S]*no version from before their own time in "items".*: 2 rows/,
    );
  });

  test("a plan with two times has to say which is the row's", async () => {
    const plan = r.features({ item: "id", t: "time", settled: "time" });
    const fit = (version, options) =>
      plan
        .join("items", { price: "number" }, { on: "item", ...options })
        .derive((c) => ({ price: c.price }))
        .fit(events, { tables: { items: table({ item: "aa", [version]: [1, 99], price: [1, 2] }) } });
    await expect(fit("since")).rejects.toThrow(/asOf/);
    await expect(fit("ts")).rejects.toThrow(/Name it with at/);
    expect((await fit("ts", { at: "t" })).transformRow(events[0])).toEqual({ price: 1 });
  });

  test("versions under an unknown time column are refused, since the last would leak", async () => {
    const tables = { items: table({ item: "aa", since: [1, 99], price: [1, 2] }) };
    await expect(priced().fit(events, { tables })).rejects.toThrow(/asOf/);
    expect((await priced({ asOf: "since" }).fit(events, { tables })).transformRow(events[0])).toEqual({ price: 1 });
    expect((await priced({ asOf: false }).fit(events, { tables })).transformRow(events[0])).toEqual({ price: 2 });
    await expect(priced().fit(events)).rejects.toThrow(/`tables: { items: "FILE/);
  });
});

describe("every kind", async () => {
  const schema = {
    id: "id",
    text: "text",
    x: "number",
    n: "integer",
    t: "time",
    yes: "boolean",
    ids: "id[]",
    xs: "number[]",
    ns: "integer[]",
  };
  const rows = [
    {
      id: "007",
      text: '=cmd|"x",\ny',
      x: 0.1,
      n: -(2 ** 40),
      t: 1_700_000_000_123,
      yes: false,
      ids: ["a,b", null],
      xs: [0.5],
      ns: [],
    },
    Object.fromEntries(Object.keys(schema).map((name) => [name, null])),
  ];
  const fitted = await r
    .features(schema)
    .derive((c) => ({ ...c }))
    .fit(rows);

  test.each(["csv", "jsonl", "parquet", "arrow"])("comes back from %s", async (extension) => {
    const path = fresh(`out.${extension}`);
    expect(await fitted.transform(rows).toFile(path)).toBe(2);
    // In CSV, a row with no values is an empty row.
    expect(await fitted.transform(path).toRows()).toEqual(extension === "csv" ? rows.slice(0, 1) : rows);
    expect(JSON.parse(readFileSync(path.replace(extension, "schema.json"), "utf8")).columns).toEqual(
      Object.entries(schema).map(([name, kind]) => ({ name, kind })),
    );
  });

  test("gives Arrow, with a type for each kind", async () => {
    const table = tableFromIPC(await fitted.transform(rows).toArrow());
    const plain = (cell) => (ArrayBuffer.isView(cell) ? [...cell] : cell);
    expect(table.toArray().map((row) => mapValues(row, plain))).toEqual(rows);
    const typeOf = (kind) => table.getChild(Object.keys(schema).find((name) => schema[name] === kind)).type.typeId;
    expect(["id", "integer", "time"].map(typeOf)).toEqual([Type.Utf8, Type.Int, Type.Timestamp]);
  });

  test("is a source for another transform", async () => {
    expect(await fitted.transform(fitted.transform(rows)).toRows()).toEqual(rows);
    await expect(fitted.transform([fitted.transform(rows)]).toRows()).rejects.toThrow(/Give it alone/);
    const path = fresh("first.parquet");
    await fitted.transform(rows).toFile(path);
    await expect(fitted.transform(fitted.transform(path)).toFile(path)).rejects.toThrow(/is an input/);
  });

  test("streams as typed arrays", async () => {
    const batches = [];
    for await (const batch of fitted.transform(rows)) batches.push(batch);
    expect(batches).toMatchObject([{ length: 2, columns: { x: Float64Array.of(0.1, Number.NaN), id: ["007", null] } }]);
  });

  test.each([
    { x: "cheap" },
    { n: 1.5 },
    { t: "soon" },
    { yes: "maybe" },
    { ids: "a|b" },
    { xs: [1, "two"] },
    { id: ["a"] },
  ])("refuses %j, in a table or alone", async (row) => {
    const name = new RegExp(`olumn "${Object.keys(row)}"`);
    await expect(fitted.transform([row]).toRows()).rejects.toThrow(name);
    expect(() => fitted.transformRow(row)).toThrow(name);
  });
});

test("a single row is read as its column was in training", async () => {
  const plan = r
    .features({ user: "id", day: "time" })
    .derive((c) => ({ n: r.countEncode(c.user), year: r.year(c.day) }));
  const fitted = await plan.fit(file("train.csv", "user,day\n17850.0,20240331\n"));
  for (const user of ["17850.0", "17850", 17850])
    expect(fitted.transformRow({ user, day: 20240401 })).toEqual({ n: 1, year: 2024 });
});

test("a single row's names and empty texts mean what they do in a table", async () => {
  const rows = [{ sku: "a" }, { sku: "" }];
  const fitted = await r
    .features({ item: "id" })
    .derive((c) => ({ index: r.categorify(c.item) }))
    .fit(rows, { columns: { item: "sku" } });
  expect(await columnsOf(fitted.transform(rows))).toEqual({ index: [3, 1] });
  expect([...rows, { Item: "a" }].map((row) => fitted.transformRow(row).index)).toEqual([3, 1, 3]);
});

test("features never replace their own input", async () => {
  const path = file("rows.csv", "x\n1\n");
  const plan = r.features({ x: "number" }).derive((c) => ({ y: c.x }));
  await expect(plan.fit(path, { transformed: path })).rejects.toThrow(/is an input/);
  await expect((await plan.fit(path)).transform([path]).toFile(path)).rejects.toThrow(/is an input/);
});

test("a column that features need must be there; one that only passes through need not", async () => {
  const fitted = await r
    .features({ x: "number", label: "integer" })
    .derive((c) => ({ y: r.abs(c.x), label: c.label }))
    .fit([{ x: 1, label: 1 }]);
  await expect(fitted.transform([{ label: 1 }]).toRows()).rejects.toThrow(/no column "x"/);
  const { options, heard } = listening();
  expect(await fitted.transform([{ x: -2 }], options).toRows()).toEqual([{ y: 2, label: null }]);
  expect(heard()).toMatch(/has no "label"/);
});

describe("the command line", () => {
  const config = (body) =>
    file(
      "recsmith.config.ts",
      `import { count, defineConfig, features, type Key } from "recsmith";\nexport default defineConfig({ features: ${body} });\n`,
    );

  test("fits from a config that it no longer needs to apply", () => {
    const path = config(
      'features({ item: "id", time: "time" }).join("items", { brand: "id" }, { on: "item" }).derive((c) => ({ n: count({ by: c.brand as Key, at: c.time }) }))',
    );
    const log = (...times) => file("log.csv", `sku,time\n${times.map((time) => `a,${time}\n`).join("")}`);
    const plan = fresh("plan");
    const out = fresh("out.csv");
    expect(
      cli(
        "features",
        "fit",
        log(1, 2),
        "--config",
        path,
        "--columns",
        "item=sku",
        "--items",
        file("items.csv", "item,brand\na,x\n"),
        "--out",
        plan,
      ).status,
    ).toBe(0);
    writeFileSync(path, "throw 1");
    expect(cli("features", "apply", plan, log(4, 5), "--history", log(3), "--out", out).stderr).toMatch(
      /History carries on/,
    );
    expect(readFileSync(out, "utf8")).toBe("n\n3\n4\n");
    expect(cli("recommend", plan, "--all").stderr).toMatch(/no model in .* it holds a fitted plan/);
  });

  test.each([
    [
      'features({ time: "time" }).derive((c) => ({ n: count({ at: c.tim }) }))',
      /recsmith.config.ts, line 2: There is no column "tim"/,
    ],
    ["features({", /recsmith.config.ts.*Unexpected/],
    ["7", /must have: export default/],
  ])("names a mistake in the config without a stack trace (%#)", (body, cause) => {
    const { status, stderr } = cli("features", "fit", "log.csv", "--config", config(body), "--out", fresh("plan"));
    expect([status, stderr.trim().split("\n")]).toEqual([2, [expect.stringMatching(cause)]]);
  });
});

test("a plan is fitted on another's transform, with its queries and its errors", async () => {
  const rows = [1, 2, 3, 6].map((x) => ({ x }));
  const first = await r
    .features({ x: "number" })
    .derive((c) => ({ y: r.multiply(c.x, 2) }))
    .fit(rows);
  const plan = r.features({ y: "number" }).derive((c) => ({ z: r.subtract(c.y, r.stats.mean(c.y)) }));
  const second = await plan.fit(first.transform(rows), { sql: "SELECT * FROM input WHERE y < 10" });
  expect(await second.transform(first.transform([{ x: 10 }])).toRows()).toEqual([{ z: 16 }]);
  await expect(second.transform(first.transform([{ x: "many" }])).toRows()).rejects.toThrow(/"many"/);
});

test("the terms of a vector name its places, also once the plan is saved", async () => {
  const out = fresh("plan");
  await r
    .features({ text: "text" })
    .derive((c) => ({ bag: r.bagOfWords(c.text), weighed: r.tfIdf(c.text, { maxSize: 2 }), idf: r.idf(c.text) }))
    .fit(
      ["red wool hat", "red hat", "red scarf"].map((text) => ({ text })),
      { out },
    );
  const fitted = await r.loadFeatures(out);
  const { bag } = fitted.transformRow({ text: "scarf hat scarf" });
  expect(Object.fromEntries(fitted.terms("bag").map((term, place) => [term, bag[place]]))).toEqual({
    red: 0,
    wool: 0,
    hat: 1,
    scarf: 2,
  });
  expect(fitted.terms("weighed").toSorted()).toEqual(["hat", "red"]);
  expect(() => fitted.terms("idf")).toThrow(/has no terms/);
});
