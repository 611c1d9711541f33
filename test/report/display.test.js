// How the library's objects show themselves in a REPL and a notebook.

import { fileURLToPath } from "node:url";
import { inspect } from "node:util";
import { parseHTML } from "linkedom";
import { expect, test } from "vitest";
import * as r from "../../src/index.ts";

const inNotebook = (shown) => shown[Symbol.for("Jupyter.display")]();
const documentOf = (text) => parseHTML(`<html><body>${text}</body></html>`).document;

const plan = r
  .features({ item: "id", time: "time" })
  .join("items", { brand: "id" }, { on: "item" })
  .derive((c) => ({
    item: c.item,
    time: c.time,
    index: r.categorify(c.brand),
    views: r.count({ by: c.item, at: c.time }),
  }));
const rows = Array.from({ length: 25 }, (_, row) => ({ item: "<b>\x1b", time: Date.UTC(2024, 0, 1 + row) }));
const fitted = await plan.fit(rows, { tables: { items: [{ item: "a", brand: "acme" }] } });

test("a plan, a fitted plan and a transform list their outputs", () => {
  expect(inspect(plan).split("\n")).toEqual([
    "A plan of 4 outputs, not yet fitted.",
    "Inputs: item: id, time: time.",
    "Joins items by item: brand: id.",
    "output  kind     reads        needs",
    "item    id       item",
    "time    time     time",
    "index   integer  items.brand  fitting",
    "views   integer  item, time   history",
  ]);
  expect(inspect(r.features({ x: "number" }))).toContain("0 outputs");
  expect(inspect(fitted)).toMatch(/^index +integer +3 +0 +3$/m);
  expect(inspect(fitted.transform("never-read.csv"))).toMatch(/^A transform to 4 columns/);
  expect(inspect({ plan }, { depth: 0 })).toBe("{ plan: [plan] }");
});

test("rows show their first few, as text, and stay a plain array", async () => {
  const table = await fitted.transform(rows).toRows();
  const lines = inspect(table).split("\n");
  expect([lines.length, lines[0]]).toEqual([22, "25 rows of 4 columns, starting with:"]);
  expect(lines[3].split(/ +/)).toEqual(["<b>\\x1b", "2024-01-02T00:00:00.000Z", "1", "1"]);
  expect(structuredClone(table)).toStrictEqual(table);
  const page = documentOf((await inNotebook(table))["text/html"]);
  expect([page.querySelectorAll("tbody tr").length, page.querySelector("td").textContent]).toEqual([20, "<b>\x1b"]);
});

test("a model and its report show what train prints, and in a notebook the report's page", async () => {
  const model = await r.load(fileURLToPath(new URL("../formats/v3/two-stage", import.meta.url)));
  expect(inspect(model)).toMatch(/^Trained two-stage on /);
  expect(inspect(model.report)).toBe(inspect(model));
  expect(inspect({ ...model.report })).toMatch(/^{\n {2}task: 'recommend'/);
  const frame = documentOf((await inNotebook(model))["text/html"]).querySelector("iframe[sandbox]");
  const headline = parseHTML(frame.getAttribute("srcdoc")).document.querySelector("h1").textContent;
  expect(inspect(model).split("\n").at(-1)).toBe(`${headline}.`);
});
