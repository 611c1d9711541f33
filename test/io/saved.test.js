// One small log, saved in the ways that people and spreadsheets do.

import { gzipSync } from "node:zlib";
import { strToU8, zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { features } from "../../src/index.ts";
import { LIMITS } from "../../src/io/limits.ts";
import { eventsOf, makeRun, useEngine, useFolder } from "../support/harness.js";

const { engine, rowsIn } = await useEngine();
const { file } = useFolder();
const read = async (source, told) => rowsIn((await eventsOf(engine, source, {}, makeRun(told))).table);
const readText = (text, told) => read(file("events.csv", text), told);

const HEADER = "user_id,item_id,timestamp,quantity";
const ROWS = ["17850,café,2024-03-13 14:05:00,1.5", "13047,mug,2024-04-02 00:30:00,1200"];
const clean = `${[HEADER, ...ROWS].join("\n")}\n`;
const times = [Date.UTC(2024, 2, 13, 14, 5), Date.UTC(2024, 3, 2, 0, 30)];
const expected = [
  { user: "17850", item: "café", time: times[0], session: null, eventWeight: 1, quantity: 1.5 },
  { user: "13047", item: "mug", time: times[1], session: null, eventWeight: 1, quantity: 1200 },
];
const semicolons = clean.replaceAll(",", ";");
const dated = (first, second) =>
  clean.replace("2024-03-13 14:05:00", `"${first}"`).replace("2024-04-02 00:30:00", `"${second}"`);

function workbook(sheets, { is1904 = false, hidden } = {}) {
  const cell = (value, at) =>
    typeof value === "string"
      ? `<c r="${at}" t="inlineStr"><is><t>${value}</t></is></c>`
      : `<c r="${at}" s="${Number(value instanceof Date)}"><v>${value instanceof Date ? (is1904 ? 24107 : 25569) + value / 864e5 : value}</v></c>`;
  const row = (cells, at) =>
    `<row r="${at + 1}">${cells.map((one, place) => cell(one, "ABCD"[place] + (at + 1))).join("")}</row>`;
  const office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
  const names = Object.keys(sheets);
  const link = (id, type, target) => `<Relationship Id="${id}" Type="${office}/${type}" Target="${target}"/>`;
  const parts = {
    "xl/workbook.xml": `<workbook xmlns:r="${office}"><workbookPr date1904="${is1904}"/><sheets>${names.map((name) => `<sheet name="${name}" state="${name === hidden ? "hidden" : "visible"}" r:id="${name}"/>`).join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${link("styles", "styles", "styles.xml")}${names.map((name) => link(name, "worksheet", `${name}.xml`)).join("")}</Relationships>`,
    "xl/styles.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>',
  };
  for (const name of names)
    parts[`xl/${name}.xml`] = `<worksheet><sheetData>${sheets[name].map(row).join("")}</sheetData></worksheet>`;
  return zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)])));
}

test.each(
  Object.entries({
    "a byte-order mark": [`\ufeff${clean}`],
    "old Mac line ends": [clean.replaceAll("\n", "\r")],
    "mixed line ends": [clean.replace("\n", "\r\n")],
    "a sep= line": [`sep=;\r\n${semicolons}`],
    "a title": [`Orders, spring 2024\n\n${clean}`],
    "a padded title": [`Orders,,,\n,,,\n${clean}`],
    "empty rows": [`${HEADER}\n,,,\n${ROWS.join("\n\n  \n")}\n,,,\n`],
    "a row of totals": [`${clean}Total,,,1201.5\n`],
    "totals from the second column": [`${clean},Total,,1201.5\n`],
    "a title as wide as the table": [`Period,2024-01-01,to,2024-06-30\n${clean}`],
    "two files pasted together": [`${HEADER}\n${ROWS[0]}\n\ufeff${HEADER}\n${ROWS[1]}\n`],
    "a header in capitals": [clean.replace(HEADER, " User ID ,ITEM ID,Timestamp,Quantity")],
    "decimal commas": [semicolons.replace("1.5", "1,5").replace("1200", "1.200,00")],
    "marks between thousands": [clean.replace("1200", '"1,200"')],
    "full-width digits": [clean.replace("1.5", "１．５")],
    "ids with .0": [clean.replace("17850", "17850.0")],
    "missing users": [`${clean}NA,mug,2024-04-03,1\nNULL,mug,2024-04-03,1\n`],
    "the month first": [dated("3/13/2024 2:05 PM", "4/2/2024 12:30 AM")],
    "the day first": [dated("13/03/2024 14:05", "02/04/2024 00:30")],
    "dotted dates": [dated("13.03.24 14:05", "2.4.24 0:30")],
    "the year first": [dated("2024/3/13 14:05", "2024/4/2 0:30")],
    "months by name": [dated("Wed, 13 Mar 2024 15:05:00 +0100", "April 2nd, 2024 at 12:30 am")],
    "packed minutes": [dated("202403131405", "202404020030")],
    "JavaScript's dates": [
      dated("Wed Mar 13 2024 15:05:00 GMT+0100 (Central European Time)", "Tue Apr 02 2024 00:30:00 GMT+0000"),
    ],
    "day numbers": [dated("45364.5868055556", "45384.0208333333"), { dates: "serial" }],
    "Windows-1252": [Buffer.from(clean, "latin1"), { encoding: "windows-1252" }],
    "UTF-16": [Buffer.from(`\ufeff${clean.replaceAll(",", "\t")}`, "utf16le"), { encoding: "utf-16le" }],
    "a JSON array": [
      JSON.stringify(
        expected.map(({ user, item, time, quantity }) => ({ user, item, time, quantity: quantity })),
        null,
        2,
      ),
    ],
  }),
)("%s gives the clean file's events", async (_, [text, told]) => {
  expect(await readText(text, told)).toEqual(expected);
});

test("so does a workbook, whose sheet can be named", async () => {
  const rows = [
    HEADER.split(","),
    ...expected.map(({ user, item, time, quantity }) => [Number(user), item, new Date(time), quantity]),
  ];
  expect(await read(file("a.xlsx", workbook({ Orders: rows })))).toEqual(expected);
  const scratch = [rows[0], [1, "draft", new Date(0), 1]];
  expect(await read(file("a.xlsx", workbook({ Old: scratch, Orders: rows }, { is1904: true, hidden: "Old" })))).toEqual(
    expected,
  );
  const marked = file("a.xlsx", workbook({ Orders: [rows[0], rows[1].with(3, 2), rows[2].with(3, "1.200")] }));
  await expect(read(marked)).rejects.toThrow(/"1.200".*`decimal: "comma"`/);
  expect((await read(marked, { decimal: "comma" })).map(({ quantity }) => quantity)).toEqual([2, 1200]);
  const two = file("b.xlsx", workbook({ Notes: [["Read me"]], Orders: [["Spring"], ...rows] }));
  expect(await read(`${two}#Orders`)).toEqual(expected);
  await expect(read(`${two}#Sales`)).rejects.toThrow(/"Notes", "Orders"/);
  await expect(
    read(file("c.xlsx", workbook({ Orders: [rows[0], [1234567890123456800, ...rows[1].slice(1)]] }))),
  ).rejects.toThrow(/loses digits/);
});

test.each([
  ["a name that starts like a total", "user,item,note\na,b,c\nTotal Recall,1990,\n", ["b", "1990"]],
  ["a quoted cell with a line like an empty row", 'user,item\na,"x\n,\ny"\n', ["x\n,\ny"]],
  ["quotes that are text", 'user\titem\n1\t"Weird Al\n2\tFoo\n3\tSingle 12"\n', ['"Weird Al', "Foo", 'Single 12"']],
  ["quotes that are quotes", 'user\titem\n1\t"He said\n""hi"" there"\n', ['He said\n"hi" there']],
  ["a title above no header", "My export\n1,10\n2,11\n", ["10", "11"]],
  ["ids of two sorts", "user;item\n1;A1\n2;17850.0\n3;17850,0\n", ["A1", "17850", "17850"]],
])("%s loses nothing", async (_, text, items) => {
  expect((await readText(text)).map(({ item }) => item)).toEqual(items);
});

test("nanoseconds keep their millisecond, and rounded times are refused", async () => {
  expect((await readText("user,item,time\na,b,1700000000002000000\n"))[0].time).toBe(1700000000002);
  await expect(readText("user,item,time\na,b,1.71188E+12\n")).rejects.toThrow(/rounded by a spreadsheet/);
});

test("--decimal leaves the numbers of JSON and of workbooks alone", async () => {
  const row = { user: "a", item: "b", quantity: 4.125 };
  for (const source of [[row], file("a.xlsx", workbook({ Orders: [Object.keys(row), Object.values(row)] }))])
    expect((await read(source, { decimal: "comma" }))[0].quantity).toBe(4.125);
});

test("a file that does not show how it is written goes by the others, or by the one that a plan was fitted on", async () => {
  const [plain, unclear] = ["31/03/2024;-1,5", "01/04/2024;1.500"].map((cells) =>
    file("a.csv", `user;item;time;quantity\na;b;${cells}\n`),
  );
  const meant = { time: Date.UTC(2024, 3, 1), quantity: 1500 };
  expect((await read([unclear, plain]))[0]).toMatchObject(meant);
  const plan = features({ time: "time", quantity: "number" }).derive((c) => ({ time: c.time, quantity: c.quantity }));
  const fitted = await plan.fit(plain);
  expect([
    ...(await fitted.transform(unclear).toRows()),
    fitted.transformRow({ time: "01/04/2024", quantity: "1.500" }),
  ]).toEqual([meant, meant]);
});

test("a file for each type of event is one log", async () => {
  const views = file("a.csv", "user,item\n17850.0,mug\n");
  const orders = file("b.tsv", "Item\tUser\nmug\t17850\n");
  expect(await read([`view=${views}`, `purchase=${orders}`])).toMatchObject([
    { user: "17850", eventWeight: 1 },
    { user: "17850", eventWeight: 6 },
  ]);
  await expect(read([`view=${views}`, orders])).rejects.toThrow(/Give its type, as in purchase=FILE/);
});

test("sessions stand in for users only where most rows lack one", async () => {
  const usersOf = async (rows) => (await readText(`session_id;user_id;item_id\n${rows}`)).map(({ user }) => user);
  expect(await usersOf("1;NA;a\n1;NA;b\n2;7;a\n")).toEqual(["session:1", "session:1", "7"]);
  expect(await usersOf("1;NA;a\n2;7;b\n2;7;a\n")).toEqual([null, "7", "7"]);
});

describe("what is ambiguous is refused, and a flag settles it", () => {
  test("day or month first", async () => {
    const text = dated("03/04/2024", "05/04/2024");
    await expect(readText(text)).rejects.toThrow(/row 2, column "timestamp".*`dates: "dmy"` or `dates: "mdy"`/);
    expect((await readText(text, { dates: "dmy" }))[0].time).toBe(Date.UTC(2024, 3, 3));
    expect((await readText(text, { dates: "mdy" }))[0].time).toBe(Date.UTC(2024, 2, 4));
    await expect(readText(dated("13/04/2024", "04/13/2024"))).rejects.toThrow(/is not a time/);
  });

  test("a comma before three digits", async () => {
    const text = "user;item;quantity\na;b;1,200\n";
    await expect(readText(text)).rejects.toThrow(/`decimal: "comma"` or `decimal: "point"`/);
    expect((await readText(text, { decimal: "comma" }))[0].quantity).toBe(1.2);
    expect((await readText(text, { decimal: "point" }))[0].quantity).toBe(1200);
  });

  test("bytes that are not UTF-8, however late", async () => {
    const text = Buffer.from(`user,item\n${"a,b\n".repeat(300_000)}a,café\n`, "latin1");
    await expect(readText(text)).rejects.toThrow(/line 300002, is not UTF-8 text.*`encoding`/);
    await expect(readText(`\ufeff${clean}`, { encoding: "latin1" })).rejects.toThrow(/line 1, is not/);
  });
});

test.each(
  Object.entries({
    "a line of over": () => `${clean}${"x".repeat(LIMITS.lineLength + 1)}`,
    "over 5,000 columns": () => `${HEADER}${",x".repeat(LIMITS.columns)}\n`,
    "over 64 levels": () => `{"user":1,"item":${"[".repeat(100_000)}}\n`,
    "unpacks to over": () => Buffer.concat(Array(51).fill(gzipSync(Buffer.alloc(1e7, "a,b\n")))),
  }),
)("past a limit: %s", async (message, make) => {
  await expect(readText(make())).rejects.toThrow(message);
});
