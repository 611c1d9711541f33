import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import * as arrow from "@uwdata/flechette";
import fc from "fast-check";
import { compressFrameSync, decompressFrameSync } from "lz4-napi";
import { describe, expect, test } from "vitest";
import { inspect, trainFolder } from "../../dist/index.js";
import { openFiles } from "../../src/io/input-files.ts";
import { queried } from "../../src/io/queries.ts";
import { checkTidyJson } from "../../src/io/tidy-json.ts";
import { built, csv, eventsOf, makeRun, useEngine, useFolder } from "../support/harness.js";

const { engine, rowsIn } = await useEngine();
const { file, fresh } = useFolder();

const events = async (source, options = {}) =>
  rowsIn((await eventsOf(engine, queried(source, options), options, makeRun())).table);
const pairs = async (...given) => (await events(...given)).map(({ user, item }) => `${user} ${item}`);

/** The first file's rows, under its own names. */
async function rowsOf(source, sql, name = {}) {
  const [{ table, names }] = await openFiles(
    engine,
    queried(source, { sql }),
    { isExpected: (one) => one in name },
    makeRun(),
  );
  return (await rowsIn(table)).map((row) => Object.fromEntries(names.map((one, place) => [one, row[`c${place}`]])));
}

function folderOf(files) {
  const folder = fresh("data");
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), contents);
  }
  return folder;
}

const shell = (line, input) =>
  spawnSync("sh", ["-c", `recsmith() { "$NODE" "$MAIN" "$@"; }; ${line}`], {
    encoding: "utf8",
    input,
    env: { NODE: process.execPath, MAIN: built("cli/main.js"), PATH: process.env.PATH },
  });

/** A zstd frame of one block that is stored as it is, by RFC 8878. */
function zstd(contents) {
  const bytes = Buffer.from(contents);
  const block = Buffer.alloc(3);
  block.writeUIntLE((bytes.length << 3) | 1, 0, 3);
  return Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x50]), block, bytes]);
}

const LOG = "user_id,item_id\nann,mug\nbob,tea\n";

describe("sources", () => {
  test("a folder gives its data files in name order, with its partitions as columns", async () => {
    const folder = folderOf({
      "event_type=view/_day=2/b.csv": "user_id,item_id\nbob,tea\n",
      "event_type=purchase/a.csv.gz": gzipSync("user_id,item_id\nann,mug\n"),
      ...Object.fromEntries(
        ["_SUCCESS", "_temporary/0.csv", ".a.csv.crc", ".git/HEAD", "a.csv.md5", "SHA256SUMS", "README.md"].map(
          (name) => [name, "\0"],
        ),
      ),
    });
    expect((await events(folder)).map(({ user, eventWeight }) => [user, eventWeight])).toEqual([
      ["ann", 6],
      ["bob", 1],
    ]);
    await expect(events(folderOf({ _SUCCESS: "" }))).rejects.toThrow("has no data files");
    await expect(events(folderOf({ "_delta_log/0.json": "{}", "a.csv": LOG }))).rejects.toThrow("Delta Lake");
  });

  test("a glob may have backslashes", async () => {
    expect(await pairs(`${folderOf({ "2024/a.csv": LOG })}\\2024\\*.csv`)).toEqual(["ann mug", "bob tea"]);
  });

  test("zstd, in one frame or several, and never cut short", async () => {
    const frames = Buffer.concat([zstd(LOG), zstd("cy,jam\n")]);
    expect(await pairs(file("a.zst", frames))).toEqual(["ann mug", "bob tea", "cy jam"]);
    for (const cut of [1, 7, 9])
      await expect(pairs(file("a.zst", frames.subarray(0, -cut)))).rejects.toThrow("damaged zstd");
  });

  test("standard input", () => {
    const { stdout } = shell("recsmith inspect purchase=- --json", gzipSync(LOG));
    expect(JSON.parse(stdout)).toMatchObject({ rows: 2, roles: { event: "event_type" } });
  });

  test.each([
    ["file", null],
    ["stream", null],
    ["file", arrow.CompressionType.LZ4_FRAME],
    ["file", arrow.CompressionType.ZSTD],
  ])("an Arrow %s with codec %s keeps its types", async (format, codec) => {
    const columns = {
      id: [arrow.int64(), 9007199254740993n, "9007199254740993"],
      text: [arrow.dictionary(arrow.utf8()), 'a,"b"\r\nc', 'a,"b"\r\nc'],
      price: [arrow.decimal(10, 3), -0.25, "-0.250"],
      at: [arrow.timestamp(arrow.TimeUnit.MICROSECOND), 1700000000123, 1700000000123],
      sold: [arrow.bool(), true, true],
      share: [arrow.float64(), 1.2, 1.2],
    };
    const each = (pick) => Object.fromEntries(Object.entries(columns).map(([name, parts]) => [name, pick(parts)]));
    const table = arrow.tableFromArrays(
      each(([, cell]) => [cell, ...Array(99).fill(null)]),
      { types: each(([type]) => type) },
    );
    const codecs = [
      [
        arrow.CompressionType.LZ4_FRAME,
        {
          encode: (bytes) => compressFrameSync(Buffer.from(bytes)),
          decode: (bytes) => decompressFrameSync(Buffer.from(bytes)),
        },
      ],
      [arrow.CompressionType.ZSTD, { encode: runsOfZeros }],
    ];
    const own = codecs.map(([type]) => arrow.getCompressionCodec(type));
    if (codec !== null) for (const [type, encoder] of codecs) arrow.setCompressionCodec(type, encoder);
    const bytes = arrow.tableToIPC(table, { format, codec });
    if (codec !== null) for (const [place, [type]] of codecs.entries()) arrow.setCompressionCodec(type, own[place]);

    const path = file("a.arrow", bytes);
    const [first, second] = await rowsOf(path, "SELECT * REPLACE (id::VARCHAR AS id) FROM input");
    expect(first).toEqual(each(([, , expected]) => expected));
    expect(second).toEqual(each(() => null));
    await expect(rowsOf(file("cut.arrow", bytes.subarray(0, -40)))).rejects.toThrow("damaged Arrow");
  });

  /** As `zstd`, with the zeros at the end as a run, so that it is smaller. */
  function runsOfZeros(bytes) {
    const end = bytes.findLastIndex(Boolean) + 1;
    const run = Buffer.alloc(4);
    run.writeUIntLE(((bytes.length - end) << 3) | 3, 0, 3);
    const frame = zstd(bytes.subarray(0, end));
    frame[6] &= ~1;
    return Buffer.concat([frame, run]);
  }

  test("an Arrow file's nested columns are JSON", async () => {
    const types = { lines: arrow.list(arrow.struct({ sku: arrow.utf8(), price: arrow.decimal(6, 2) })) };
    const table = arrow.tableFromArrays({ lines: [[{ sku: "mug", price: 2.5 }]] }, { types });
    const sql = "SELECT lines->>'$[0].sku' AS sku, lines->>'$[0].price' AS price FROM input";
    expect(await rowsOf(file("a.arrow", arrow.tableToIPC(table)), sql)).toEqual([{ sku: "mug", price: "2.50" }]);
  });

  test.each([
    ["SQLite format 3\0", "an SQLite database"],
    ["ORC\n\x06", "an ORC file"],
    ["Obj\x01\x04", "an Avro file"],
    ["BZh91AY&SY", "a bzip2 file"],
    ["\xfd7zXZ\0", "an xz file"],
    ["%PDF-1.7", "a PDF"],
    ["PK\x03\x04", "a zip file"],
    ["<!DOCTYPE html><html>", "a web page"],
    ["<?xml version='1.0'?><a/>", "XML"],
  ])("%j is named as %s", async (start, kind) => {
    await expect(events(file("a.csv", Buffer.from(start, "latin1")))).rejects.toThrow(`a.csv is ${kind}`);
  });

  test.each([
    ["postgres://me:hunter2@127.0.0.1:1/shop", "postgres://127.0.0.1:1/shop needs a query. Give a SELECT with `sql`."],
    ["view=postgres://me:hunter2/x@127.0.0.1:1/shop", "percent-encoded"],
    ["mysql://me:hunter2@127.0.0.1:1/shop", "mysql:// is not read"],
    ["host=127.0.0.1 password=hunter2", "does not exist"],
  ])("the message for %s has no password", async (source, expected) => {
    const { message } = await events(source).catch((error) => error);
    expect(message).toContain(expected);
    expect(message).not.toContain("hunter2");
  });
});

test("the fields of JSON Lines are those that parsing each row gives, or are left to the engine", async () => {
  const key = fc.oneof(fc.constantFrom("a", "b.c", "é", '"', "a|b"), fc.stringMatching(/^[a-z{}:,\\]{1,3}$/));
  const rows = fc.array(fc.dictionary(key, fc.jsonValue({ maxDepth: 3 })), { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(rows, async (objects) => {
      const head = Buffer.from(objects.map((row) => JSON.stringify(row)).join("\n"));
      const hasEmptyRow = objects.some((row) => Object.keys(row).length === 0);
      const expected = hasEmptyRow ? undefined : [...new Set(objects.flatMap(Object.keys))];
      expect(await checkTidyJson({ head }, makeRun())).toEqual(expected);
    }),
  );
});

describe("a query over files", () => {
  test("joins its inputs, and its text keeps the file's formats", async () => {
    const orders = file("orders.csv", "order;customer\n1;007\n2;bob\n");
    const lines = file("lines.csv", "order;sku;qty\n1;mug;2,5\n2;tea;1\n");
    const sql = 'SELECT customer, sku, qty FROM input1 JOIN input2 USING ("order") ORDER BY 1; -- by customer';
    expect(await events([orders, lines], { sql })).toMatchObject([
      { user: "007", item: "mug", quantity: 2.5 },
      { user: "bob", item: "tea", quantity: 1 },
    ]);
  });

  test("sees partitions and types, and files with different columns", async () => {
    const folder = folderOf({ "shop=a/[1].csv": LOG, "shop=b/2.jsonl": '{"item_id":"jam","user_id":"cy","x":1}' });
    const sql = "SELECT shop, x, event_type FROM input WHERE item_id <> 'tea'";
    expect(await rowsOf([`view=${folder}`, `cart=${file("c.csv", LOG)}`], sql, { user_id: 1, item_id: 1 })).toEqual([
      { shop: "a", x: null, event_type: "view" },
      { shop: "b", x: "1", event_type: "view" },
      { shop: null, x: null, event_type: "cart" },
    ]);
  });

  test("is one SELECT that reaches no other file", async () => {
    const log = file("a.csv", LOG);
    const other = file("other.csv", LOG);
    const out = fresh("out.csv");
    const refused = {
      [`COPY (SELECT 1) TO '${out}'`]: /one SELECT|only the given files/,
      "SELECT 1; SELECT 2": /one SELECT/,
      [`SELECT 1) TO '${out}' --`]: /syntax error/,
      [`SELECT * FROM read_csv('${other}')`]: /only the given files/,
      "SELECT nope FROM input": /^The query failed: [^\n]*"nope"[^\n]*$/,
      "SELECT * FROM orders": /tables input/,
    };
    for (const [sql, message] of Object.entries(refused)) await expect(events(log, { sql })).rejects.toThrow(message);
    expect(existsSync(out)).toBe(false);
  });

  test("is remembered by reuse, as is the catalogue's", async () => {
    const rows = Array.from({ length: 300 }, (_, row) => ({ who: `u${row % 30}`, what: `i${(row * row) % 23}` }));
    const log = file("a.csv", csv(rows));
    const read = { header: true, items: file("items.csv", "id,title\ni1,a\ni4,b\ni9,c\ni16,d\ni2,e\n") };
    const out = fresh("model");
    const first = await trainFolder(log, {
      ...read,
      out,
      model: "popular",
      sql: "SELECT who AS user_id, what AS item_id FROM input",
      itemsSql: "SELECT id AS item_id, upper(title) AS brand FROM input",
    });
    const again = await trainFolder(log, { ...read, out: fresh("model"), reuse: out });
    expect(again.told).toEqual(first.told);
    expect(again.test).toEqual(first.test);
    await expect(trainFolder(log, { out: fresh("model"), reuse: out, sql: "" })).rejects.toThrow("No user column");
  });
});

describe("a shape that is no log is named, with a query that reads it", () => {
  async function suggested(path, shape) {
    const { message } = await events(path).catch((error) => error);
    expect(message).toContain(shape);
    return { sql: JSON.parse(/`sql: (".*")`/.exec(message)[1]), header: message.includes("header: true") || undefined };
  }

  test.each([
    ["baskets", "a,b,c\nb\nc,a\nb,a,d,e\n", "1 a,1 b,1 c,2 b,3 c,3 a,4 b,4 a,4 d,4 e"],
    ["padded baskets", "a,b,c,\nb,,,\nc,a,,\nb,a,d,e\n", "1 a,1 b,1 c,2 b,3 c,3 a,4 b,4 a,4 d,4 e"],
    ["quoted baskets", '"a,1",b,c\nb\nc,"a,1"\n', "1 a,1,1 b,1 c,2 b,3 c,3 a,1"],
    ["baskets with spaces", "1 2 3 \n2 \n3 1 \n", "1 1,1 2,1 3,2 2,3 3,3 1"],
    ["baskets after their users", "u1\ta\tb\nu2\tb\nu3\ta\tb\tc\n", "u1 a,u1 b,u2 b,u3 a,u3 b,u3 c"],
  ])("%s", async (_, text, expected) => {
    const path = file("a.csv", text);
    expect((await pairs(path, await suggested(path, "one basket on each line"))).join()).toBe(expected);
  });

  test.each([
    [
      "ratings",
      'user,"It\'s ""$A""",rating,user_id\nann,5,,4\nbob,,4,0\n',
      ['ann It\'s "$A"', "ann user_id", "bob rating"],
    ],
    ["numbered items", ",11,12,13,14,15,16\n1,5,,,,,4\n2,,4,,,,\n", ["1 11", "1 16", "2 12"]],
    ["ticks", "mug,tea,jam,oil\n1,0,0,1\n1,1,0,0\n", ["1 mug", "1 oil", "2 mug", "2 tea"]],
  ])("a wide matrix of %s", async (_, text, expected) => {
    const path = file("a.csv", text);
    const options = await suggested(path, "a wide matrix");
    expect(await pairs(path, options)).toEqual(expected);
  });

  test("XML", async () => {
    const item = (id, title) => `<item n="${id}">\n<g:id>p${id}</g:id><g:title>${title}</g:title></item>`;
    const path = file(
      "a.xml",
      `<rss><title>Feed</title>${item(1, "Salt &amp; oil")}${item(2, "<![CDATA[Mug]]>")}</rss>`,
    );
    expect(await rowsOf(path, (await suggested(path, "is XML")).sql)).toEqual([
      { n: "1", id: "p1", title: "Salt & oil" },
      { n: "2", id: "p2", title: "Mug" },
    ]);
  });

  test("the command works when it is pasted", () => {
    const path = file("Ann's baskets.csv", '"a,1",b,c\nb\nc,"a,1"\n');
    const { stderr } = shell(`recsmith inspect "${path}" --json`);
    expect(JSON.parse(shell(/run: (.*)/.exec(stderr)[1]).stdout).rows).toBe(6);
  });

  test("and inspect hands a query on to training", async () => {
    const { next } = await inspect(file("a.csv", LOG), { sql: "SELECT * -- all\nFROM input" });
    expect(next).toContain("--sql 'SELECT * FROM input'");
  });
});
