import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { writeTable } from "../../src/io/write.ts";
import { eventsOf, makeRun, useEngine, useFolder } from "../support/harness.js";

const { engine, tableOf, rowsIn } = await useEngine();
const { file, fresh } = useFolder();

const read = async (source, options = {}, run = makeRun()) =>
  rowsIn((await eventsOf(engine, source, options, run)).table);
const readText = (text, options) => read(file("events.csv", text), options);
const column = (name) => (rows) => rows.map((row) => row[name]);

const cells = [
  ["007", "9007199254740993", "1700000000"],
  ["7", "9007199254740992", "1700000060"],
  ["16777217", "b", "1700000120"],
];
const expected = cells.map(([user, item, time]) => ({
  user,
  item,
  time: time * 1000,
  session: null,
  eventWeight: 1,
  quantity: 1,
}));
const objects = cells.map(([user_id, item_id, time]) => ({ user_id, item_id, timestamp: Number(time) }));
const lines = (delimiter, rows = [["user_id", "item_id", "timestamp"], ...cells]) =>
  rows.map((row) => `${row.join(delimiter)}\n`).join("");
const jsonLines = objects.map((row) => `${JSON.stringify(row)}\n`).join("");

describe("every layout gives the same events", () => {
  test.each([",", "\t", ";", "|", " ", "::", ", "])("delimited by %j, with and without a header", async (delimiter) => {
    expect(await readText(lines(delimiter))).toEqual(expected);
    expect(await readText(lines(delimiter, cells))).toEqual(expected);
  });

  test.each(
    Object.entries({
      gzipped: gzipSync(lines(",")),
      "CRLF with a byte order mark": `\ufeff${lines(",").replaceAll("\n", "\r\n")}`,
      "without a header, after a byte order mark": `\ufeff${lines(",", cells)}`,
      quoted: lines(",").replace(/[^,\n]+/g, '"$&"'),
      "JSON Lines": jsonLines,
      "gzipped JSON Lines": gzipSync(jsonLines),
    }),
  )("%s, whatever the file is called", async (_, contents) => {
    expect(await read(file("it's [1]*.gz", contents))).toEqual(expected);
  });

  test("Parquet, with typed columns", async () => {
    const path = fresh("events.parquet");
    await writeTable(engine, await tableOf({ user: "id", item: "id", time: "time" }, expected), path);
    expect(await read(path)).toEqual(expected);
    await writeTable(
      engine,
      await tableOf({ user: "number", item: "integer" }, [{ user: 17850, item: 16777217 }]),
      path,
    );
    expect(await read(path)).toMatchObject([{ user: "17850", item: "16777217" }]);
  });

  test("arrays, iterables and async iterables of objects", async () => {
    async function* later() {
      yield* objects;
    }
    for (const source of [objects, objects.values(), later()]) expect(await read(source)).toEqual(expected);
    expect(await read([{ user: 7, item: 2n ** 64n, time: new Date(5e11) }])).toMatchObject([
      { user: "7", item: "18446744073709551616", time: 5e11 },
    ]);
  });

  test("several files in the order given, or a glob in the order of the names", async () => {
    const first = file("a.csv", lines(",", [["userId", "itemId", "timestamp"], cells[0]]));
    const second = join(dirname(first), "b.csv");
    writeFileSync(
      second,
      lines(";", [["Timestamp", "Item ID", "User ID"], ...cells.slice(1).map((row) => row.toReversed())]),
    );
    expect(await read(join(dirname(first), "*.csv"))).toEqual(expected);
    expect(await read([second, first])).toEqual([expected[1], expected[2], expected[0]]);
  });
});

test("an empty file among others is passed over, but files with and without a header do not mix", async () => {
  const headed = file("a.csv", lines(","));
  expect(await read([file("b.csv", ""), headed])).toEqual(expected);
  await expect(read([file("b.csv", lines(",", cells)), headed])).rejects.toThrow(/no header in .*b.csv/);
});

test.each(["1,10,NULL\n2,10,3\n", "alice,book\nbob,book\n"])("the first row of %j is data", async (text) => {
  expect(await readText(text, { columns: { user: 1, item: 2, rating: null } })).toHaveLength(2);
});

describe("ids", () => {
  test("a column of whole numbers loses its .0, and any other is left as it is", async () => {
    expect(await readText("user,item\n17850.0,1.0\n,1\n13047,1.5\n")).toMatchObject([
      { user: "17850", item: "1.0" },
      { user: "13047", item: "1.5" },
    ]);
  });

  test("ids that lost digits are refused", async () => {
    await expect(read([{ user: 2 ** 53, item: "a" }])).rejects.toThrow(/loses digits/);
    await expect(readText("user,item\n1,a\n1.23E+18,a\n")).rejects.toThrow(/row 3, column "user".*loses digits/);
  });

  test("come back from every output format as they went, and never as a formula", async () => {
    const ids = ["=1+1", "'=1", "@a", "-5", "-x", 'a"b\\', "a,b", "a\nb", "007", "'plain", "é😀"];
    const table = await tableOf(
      { user: "id", item: "id" },
      ids.map((id) => ({ user: id, item: id })),
    );
    for (const name of ["out.csv", "out.jsonl", "out.parquet"]) {
      const path = fresh(name);
      await writeTable(engine, table, path);
      expect(column("item")(await read(path))).toEqual(ids);
      if (name === "out.csv") expect(readFileSync(path, "utf8")).not.toMatch(/(^|,)"?([=+@]|-\D)/m);
    }
  });
});

test.each([
  ["2024-03-31", Date.UTC(2024, 2, 31)],
  ["2024-03-31 09:30", Date.UTC(2024, 2, 31, 9, 30)],
  ["2024-03-31T09:30:15.25", Date.UTC(2024, 2, 31, 9, 30, 15, 250)],
  ["2024-03-31T09:30:15Z", Date.UTC(2024, 2, 31, 9, 30, 15)],
  ["2024-03-31 09:30:15 UTC", Date.UTC(2024, 2, 31, 9, 30, 15)],
  ["2024-03-31T09:30:15+05:30", Date.UTC(2024, 2, 31, 4, 0, 15)],
  ["2024-03-31T22:30-0330", Date.UTC(2024, 3, 1, 2, 0)],
  ["2024-03-31 09:30:15.123456-08", Date.UTC(2024, 2, 31, 17, 30, 15, 123)],
  ["20240331", Date.UTC(2024, 2, 31)],
  ["20240331093015", Date.UTC(2024, 2, 31, 9, 30, 15)],
  ["1700000001", 1_700_000_001_000],
  ["1700000001.001", 1_700_000_001_001],
  ["1700000001234", 1_700_000_001_234],
  ["1700000001234567", 1_700_000_001_234],
])("the time %s", async (text, time) => {
  expect(await readText(`user,item,time\na,b,${text}\n`)).toMatchObject([{ time }]);
});

describe("roles", () => {
  const roles = async (text, options = {}) =>
    (await eventsOf(engine, file("events.csv", text), options, makeRun())).roles;

  test("come from their usual names, ids before titles", async () => {
    expect(
      await roles("InvoiceNo,StockCode,Product,Quantity,InvoiceDate,CustomerID\n1,a,Mug,2,2024-01-01,5\n"),
    ).toEqual({
      user: "CustomerID",
      item: "StockCode",
      time: "InvoiceDate",
      weight: "Quantity",
      session: "InvoiceNo",
    });
  });

  test("can be given by name or position, or turned off", async () => {
    expect(await roles("who,what,rating\na,b,1\n", { columns: { user: "who", item: 2, rating: null } })).toEqual({
      user: "who",
      item: "what",
    });
  });

  test("without a header, ratings are told from counts", async () => {
    expect(await roles("1,1,4\n1,2,5\n2,1,1\n2,2,3\n")).toMatchObject({ rating: "3" });
    expect(await roles("1,1,1\n1,2,5\n2,1,1\n2,2,2\n")).toMatchObject({ weight: "3" });
  });

  test("a column's name is never SQL", async () => {
    const name = "a\"; DROP TABLE x; --'";
    expect(await read([{ [name]: "u", item: "i" }], { columns: { user: name } })).toMatchObject([{ user: "u" }]);
  });
});

test("skipped rows are counted by reason", async () => {
  const run = makeRun();
  const rows = await read(file("events.csv", "user,item,time\n,a,1\nNA,a,1\nu,,1\nu,a,\nu,a,1\n"), {}, run);
  expect(rows).toHaveLength(1);
  expect(run.notes).toEqual(
    expect.arrayContaining([
      "Skipped 2 rows with no user.",
      "Skipped 1 row with no item.",
      "Skipped 1 row with no time.",
    ]),
  );
});

test.each([
  ["", /events.csv is empty/],
  ["user,item\n", /no rows/],
  ["user,price\n1,2\n", /No item column.*"user", "price".*`columns: { item: "NAME/],
  ["user,product_id,movie_id\n1,2,3\n", /"product_id", "movie_id".*could be the item/],
  ["user,item,item\n1,2,3\n", /2 columns named "item"/],
  ["who,what\nann,mug\n", /`header: true` or `header: false`/],
  ["user,item,time\na,b,2024-01-01\na,b,2023-02-29\n", /row 3, column "time": "2023-02-29" is not a time/],
  ["user,item,time\na,b,01/02/03\n", /"01\/02\/03" may have the day or the month first.*`dates: "dmy"`/],
  ["user,item,time\na,b,2024-01-01 10:00:00 EST\n", /is not a time/],
  ["user,item,rating\na,b,good\n", /"good" is not a number/],
  ["user,item\na,b\na,b,c\n", /Line: 3.*Expected Number of Columns: 2 Found: 3/],
  ['user,item\na,"b\nc,d\n', /Line: 2.*unterminated quote/],
  [Buffer.from("user,item\na,caf\xe9\n", "latin1"), /line 2, is not UTF-8.*`encoding`/],
  [Buffer.from("user,item\na,b\n", "utf16le"), /not UTF-8/],
  [gzipSync(lines(",")).subarray(0, -4), /damaged gzip/],
  ['{"user":1,"item":2}\n{"user":', /Malformed JSON/],
  ["user,userId,user_id,item\n1,2,3,4\n", /"userId", "user_id".*could be the user/],
  ["user,item,time\na,b,45382.5\n", /spreadsheet's day number/],
  ['{"user":[1,2],"item":1}\n', /a list or an object/],
  ["{}\n{}\n", /no fields/],
  ["PAR1 and no more", /cannot be read/],
])("%j is refused with its cause", async (contents, cause) => {
  await expect(readText(contents)).rejects.toMatchObject({
    name: "RecsmithError",
    message: expect.stringMatching(cause),
  });
});
