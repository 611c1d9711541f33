import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { recommendAll, train, writeLists } from "../../src/index.ts";
import { cli, useFolder } from "../support/harness.js";
import { copyShop, open } from "../support/serving.js";

const { fresh, file } = useFolder();
const rows = (length, rowOf) => Array.from({ length }, (_, row) => rowOf(row));
const log = rows(600, (row) => ({ user: `u${row % 101}`, item: `i${row % 40}` }));
const quick = { model: "popular" };

test("a user column that is unique on each row is refused", async () => {
  const unique = rows(50, (row) => ({ user: row, item: row % 5 }));
  await expect(train(unique, quick)).rejects.toThrow(/50 users in 50 rows.*`columns: { user: "NAME.*`force/);
  expect((await train(unique, { ...quick, force: true })).users).toHaveLength(50);
});

test("a bot is left out, unless it is wanted", async () => {
  const crawled = [...log, ...rows(400, (row) => ({ user: "crawler", item: `hidden${row}` }))];
  const model = await train(crawled, quick);
  expect([model.users.length, model.items.length]).toEqual([101, 40]);
  expect(model.report.notes.join()).toMatch(/"crawler" has 40% of all events/);
  expect((await train(crawled, { ...quick, keepBots: true })).users).toContain("crawler");
});

test("a catalogue whose ids match few events is refused", async () => {
  const items = rows(40, (row) => ({ item_id: row < 4 ? `i${row}` : `SKU-${row}`, title: `Thing ${row}` }));
  await expect(train(log, { ...quick, items })).rejects.toThrow(/match only 10% of the events.*"SKU-4".*"i\d+"/);
});

test("a catalogue's sizes and lists of ids are no dates or numbers", async () => {
  const items = rows(40, (row) => ({ item_id: `i${row}`, size: `1-5-1${row % 3}`, category_ids: `101,20${row % 3}` }));
  expect((await train(log, { ...quick, items })).report.notes.join()).toMatch(/category: "size", "category_ids"/);
});

test("a live event's type may be spelt as in any file", async () => {
  const server = await open(copyShop(fresh("model")));
  await server.send({ user: "new", item: "p1", event: "Purchase." });
  expect((await server.get("/v1/users/new")).events).toMatchObject([{ event: "purchase" }]);
});

test("hostile names and values stay text through train, the report, serve, the terminal and CSV", async () => {
  const name = 'a"; DROP TABLE x; --';
  const id = `=it's "7\\`;
  const title = "<script>alert(1)</script> \u001b[31mmug";
  const line = (...cells) => `${cells.map((cell) => `"${cell.replaceAll('"', '""')}"`)}\n`;
  const own = (plain) => (plain.endsWith("10") ? id + plain : plain);
  const events = file(
    "events.csv",
    line(name, "item") + log.map(({ user, item }) => line(own(user), own(item))).join(""),
  );
  const items = file(
    "items.csv",
    line("item", "title", name) + rows(40, (row) => line(own(`i${row}`), `${title} ${row}`, `k${row % 3}`)).join(""),
  );
  const out = fresh("model");
  const lists = fresh("lists.csv");
  const model = await train(events, { columns: { user: name }, items, model: "content", trials: 0, out });
  const page = readFileSync(join(out, "report.html"), "utf8");
  expect(page).toContain("DROP TABLE x");
  expect(page).not.toContain("<script>alert");

  const server = await open(out);
  await server.send({ user: own("u10"), item: own("i10") });
  const { items: found } = await server.ask("rank", { user: own("u10"), items: [own("i10")] });
  expect(found).toMatchObject([{ item: own("i10"), title: `${title} 10` }]);

  await writeLists(recommendAll(model), lists);
  expect(readFileSync(lists, "utf8")).not.toMatch(/(^|,)"?=/m);
  expect((await train(lists, { ...quick, columns: { weight: null } })).users).toContain(own("u10"));
  const { stdout } = cli("inspect", items);
  expect(stdout).toContain(name);
  expect(stdout + cli("recommend", out, "--user", "u1").stdout).not.toContain("\u001b");
});
