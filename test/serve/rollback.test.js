import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HOUR } from "../../src/base/durations.ts";
import { load, rollback, train } from "../../src/index.ts";
import { cli, useFolder } from "../support/harness.js";
import { open } from "../support/serving.js";

const { fresh } = useFolder();
const people = ["ann", "bob", "cat", "dan", "eve"];
/** The items' names tell the models apart. */
const rows = (prefix) =>
  Array.from({ length: 100 }, (_, row) => ({
    user_id: people[row % 5],
    item_id: `${prefix}${(row * 7 + Math.floor(row / 50)) % 23}`,
    timestamp: new Date(Date.UTC(2024, 0, 1) + row * HOUR),
  }));
const fit = (prefix, out, more) =>
  train(rows(prefix), { task: "recommend", model: "popular", trials: 0, repeats: true, force: true, out, ...more });
const prefixIn = async (folder) => (await load(folder)).items[0][0];
const read = (folder, name) => readFileSync(join(folder, name), "utf8");
const arraysOf = (folder, manifest) =>
  Object.entries(JSON.parse(read(folder, manifest)).arrays).map(
    ([name, { sha256 }]) => `${name}-${sha256.slice(0, 16)}.array`,
  );

test("a running server takes up a rollback with every event, deletion and hiding", async () => {
  const out = fresh("model");
  await fit("a", out);
  const server = await open(out);
  const served = async () => (await server.list({ n: 1 }))[0][0];
  await server.send({ user: "ann", item: "a1" });
  await fit("b", out, { store: `${out}.store` });
  await expect.poll(served, { timeout: 10_000 }).toBe("b");
  await server.send({ user: "ann", item: "b2" });
  await server.remove("/v1/users/bob");
  await server.remove("/v1/items/a3");

  await rollback(out);
  await expect.poll(served, { timeout: 10_000 }).toBe("a");
  expect((await server.get("/v1/users/ann")).count).toBe(22);
  expect(await server.list({ n: 30 })).not.toContain("a3");
  const loaded = await load(out);
  expect(loaded.users).not.toContain("bob");
  expect((await loaded.recommend({ n: 30 })).map(({ item }) => item)).not.toContain("a3");

  const notes = [];
  await fit("c", out, { onNote: (note) => notes.push(note) });
  expect(notes.join()).toMatch(/previous model is not kept/);
  await expect(rollback(out)).rejects.toThrow(/no previous model/);
  // That training left the user out, so its model can be kept.
  await fit("d", out);
  await rollback(out);
  expect(await prefixIn(out)).toBe("c");
});

test("one model is kept, with its report, in a copy of the folder too", async () => {
  const out = fresh("model");
  await expect(rollback(out)).rejects.toThrow(/no previous model/);
  expect(existsSync(out)).toBe(false);
  await fit("a", out);
  await fit("b", out);
  const page = read(out, "report.html");
  await fit("c", out);
  expect(new Set(readdirSync(out).filter((name) => name.endsWith(".array")))).toEqual(
    new Set([...arraysOf(out, "manifest.json"), ...arraysOf(out, "previous-manifest.json")]),
  );
  const copy = fresh("copy");
  cpSync(out, copy, { recursive: true });
  expect(cli("rollback", copy).status).toBe(0);
  expect([await prefixIn(copy), read(copy, "report.html")]).toEqual(["b", page]);
  await rollback(copy);
  expect(await prefixIn(copy)).toBe("c");

  writeFileSync(join(copy, "manifest.json"), "{");
  await rollback(copy);
  expect(await prefixIn(copy)).toBe("b");
  const own = arraysOf(out, "previous-manifest.json").find((name) => !arraysOf(out, "manifest.json").includes(name));
  rmSync(join(out, own));
  await expect(rollback(out)).rejects.toThrow(/nothing was changed.*is missing/);
  expect(await prefixIn(out)).toBe("c");
});

test("a model of format 3 is kept and put back as it was", async () => {
  const out = fresh("model");
  cpSync(new URL("../formats/v3/two-stage", import.meta.url), out, { recursive: true });
  const before = await (await load(out)).recommend();
  await fit("a", out);
  await rollback(out);
  expect(await (await load(out)).recommend()).toEqual(before);
});

test("an edit outlasts a rollback to an older catalogue, and gives way to a newer one", async () => {
  const out = fresh("model");
  const options = { model: "popular", repeats: true, force: true, out };
  const night = (hours, price) => train(rows("a").slice(0, hours), { ...options, items: [{ item_id: "a0", price }] });
  await night(80, 5);
  await night(90, 9);
  async function priceAfter(change) {
    await change?.();
    const server = await open(out);
    const { attributes } = await server.get("/v1/items/a0");
    await server.close();
    return attributes.price;
  }
  const server = await open(out);
  await server.ask("items", { items: [{ item: "a0", price: 11 }] });
  await server.close();
  expect(await priceAfter(() => rollback(out))).toBe(11);
  expect(await priceAfter(() => night(100, 12))).toBe(12);
});
