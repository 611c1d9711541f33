// Many files and many columns are read together, and each still keeps its own formats, notes and errors.

import { describe, expect, test } from "vitest";
import { withWholeOrders } from "../../src/dataset/cleaning.ts";
import { readColumns } from "../../src/io/columns.ts";
import { openFiles } from "../../src/io/input-files.ts";
import { markPlain } from "../../src/io/plain.ts";
import { makeRun, useEngine, useFolder } from "../support/harness.js";

const { engine, rowsIn } = await useEngine();
const { file } = useFolder();

const open = (texts, on = engine) =>
  openFiles(
    on,
    texts.map((text, place) => file(`${place}.csv`, text)),
    { header: true, isExpected: () => true },
    makeRun(),
  );
const read = async (texts, schema, run = makeRun()) =>
  rowsIn(await readColumns(engine, await open(texts), schema, {}, run));

async function queriesFor(files, schema) {
  let count = 0;
  const counting =
    (method) =>
    (...given) => {
      count++;
      return method(...given);
    };
  const counted = { ...engine, stream: counting(engine.stream), store: counting(engine.store) };
  await readColumns(counted, files, schema, {}, makeRun());
  return count;
}

describe("files that are read together", () => {
  test("keep their order, whatever their sizes and the order of their columns", async () => {
    const sizes = [2, 3, 25_000, 1, 4];
    let next = 0;
    const texts = sizes.map((size, place) => {
      const numbers = Array.from({ length: size }, () => next++);
      return place % 2 ? `a,n\n${numbers.map((n) => `x,${n}\n`).join("")}` : `n,a\n${numbers.join(",x\n")},x\n`;
    });
    const numbers = (await read(texts, { n: "number" })).map(({ n }) => n);
    expect(numbers).toEqual(Array.from({ length: next }, (_, place) => place));
  });

  test("keep their own formats", async () => {
    const run = makeRun();
    const texts = ["t;n\n13/02/2024;1,5\n", "t;n\n2024-02-14;2\n", "t;n\n02/15/2024;1,250.5\n"];
    expect(await read(texts, { t: "time", n: "number" }, run)).toEqual([
      { t: Date.UTC(2024, 1, 13), n: 1.5 },
      { t: Date.UTC(2024, 1, 14), n: 2 },
      { t: Date.UTC(2024, 1, 15), n: 1250.5 },
    ]);
    expect(run.notes.map((note) => /\d\.csv/.exec(note)[0])).toEqual(["0.csv", "0.csv", "2.csv", "2.csv"]);
  });

  test("settle each other's unclear dates", async () => {
    const rows = await read(["t,a\n01/02/2024,x\n", "t,a\n13/02/2024,x\n"], { t: "time" });
    expect(rows).toEqual([{ t: Date.UTC(2024, 1, 1) }, { t: Date.UTC(2024, 1, 13) }]);
  });

  test("are refused at the first fault, by its own file's row", async () => {
    const texts = ["a,b\n1,2\n3,4\n", "a,b\n1,no\n2,3\nbad,4\n", "a,b\nworse,1\n"];
    await expect(read(texts, { a: "number", b: "number" })).rejects.toThrow(/1\.csv, row 4, column "a": "bad"/);
  });

  test("fill an order's lines only from its own file", async () => {
    const given = await open(["order,user\n1,ann\n1,\n", "order,user\n1,\n2,bob\n2,\n"]);
    const files = await withWholeOrders(engine, given, { session: "order", user: "user" }, makeRun());
    const rows = await rowsIn(await readColumns(engine, files, { user: "id" }, {}, makeRun()));
    expect(rows.map(({ user }) => user)).toEqual(["ann", "ann", null, "bob", "bob"]);
  });
});

describe("the number of queries", () => {
  async function queriesOf(files, columns) {
    const names = Array.from({ length: columns }, (_, place) => `n${place}`);
    const text = `${names.join(";")}\n${names.map(() => "1,5").join(";")}\n`;
    return queriesFor(await open(Array(files).fill(text)), Object.fromEntries(names.map((name) => [name, "number"])));
  }

  test("grows neither with files nor with columns", async () => {
    const few = await queriesOf(2, 2);
    expect([await queriesOf(20, 2), await queriesOf(2, 40)]).toEqual([few, few]);
  });

  test("is one, to store it, for a column of ids that is known to be plain", async () => {
    const files = await open(["id,a\n7,x\n"]);
    markPlain(files[0], { place: 0, kind: "id" });
    expect(await queriesFor(files, { id: "id" })).toBe(1);
  });
});

describe("a file is copied only if it needs tidying", () => {
  async function opened(text) {
    const paths = [];
    const scan = (path, layout) => {
      paths.push(path);
      return engine.scan(path, layout);
    };
    const [{ table, label }] = await open([text], { ...engine, scan });
    return { isCopied: paths.at(-1) !== label, rows: (await rowsIn(table)).map(Object.values) };
  }
  // Past the bytes that the layout is judged by, and past the first chunk.
  const FILLER_ROWS = 12_000;
  const filler = `${"x".repeat(100)},0\n`.repeat(FILLER_ROWS);

  test.each([
    ["a plain row", "p,1\n", false, ["p", "1"]],
    ["no last line end", "p,1", false, ["p", "1"]],
    ["a quoted cell", '"p,\nq",1\n', false, ["p,\nq", "1"]],
    ["a padded cell", "p\u00a0, 1\n", false, ["p", "1"]],
    ["a shielded formula", "'=p,1\n", false, ["=p", "1"]],
    ["an empty row", ",\np,1\n", true, ["p", "1"]],
    ["a repeated header", "a,b\np,1\n", true, ["p", "1"]],
    ["another line end", "p,1\r\n", true, ["p", "1"]],
    ["totals", "p,1\nTotal,1\n", true, ["p", "1"]],
  ])("with %s at its end", async (_, end, isCopied, last) => {
    const found = await opened(`a,b\n${filler}${end}`);
    expect([found.isCopied, found.rows.slice(FILLER_ROWS)]).toEqual([isCopied, [last]]);
  });

  test("as Windows saves it", async () => {
    expect(await opened("\ufeffa,b\r\np,1\r\n")).toEqual({ isCopied: false, rows: [["p", "1"]] });
  });
});

test("a key of JSON may first come in a late row", async () => {
  const rows = [...Array(5000).fill({ a: 1 }), { b: 2 }];
  const [{ names }] = await openFiles(engine, rows, { isExpected: () => true }, makeRun());
  expect(names).toEqual(["a", "b"]);
});
