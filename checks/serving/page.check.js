// The dashboard in a real Chromium. With SHOTS, screenshots are kept in that folder.

import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { categorify, features, simulateShop, train } from "../../src/index.ts";
import { useFolder } from "../../test/support/harness.js";
import { copyShop } from "../../test/support/serving.js";
import { openBrowser } from "../browser.js";
import { CLI, clientOf, killAll, start, startRedis, startServer, until } from "./processes.js";

const { fresh } = useFolder();
// The name stands for one that its owner has pointed at this machine.
const browser = await openBrowser("--host-resolver-rules=MAP shop.test 127.0.0.1");
afterAll(async () => {
  killAll();
  await browser.close();
});
const HOSTILE = `<img src=x onerror="document.title='run'"> &amp;`;
const PHONE = { width: 360, height: 740 };
const DESKTOP = { width: 1200, height: 900 };

/** Any error in the page, or refusal by its policy, fails the test. */
async function visit(url, options = {}) {
  const page = await browser.newPage({ viewport: DESKTOP, timezoneId: "Asia/Kathmandu", ...options });
  const faults = [];
  const hosts = new Set();
  page.setDefaultTimeout(10_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => request.url().startsWith("data:") || hosts.add(new URL(request.url()).host));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  const sees = (text) => page.getByText(text).filter({ visible: true }).first().waitFor();
  return { page, faults, hosts, sees };
}

async function shoot(page, name, fullPage = true) {
  if (process.env.SHOTS) await page.screenshot({ path: join(process.env.SHOTS, `${name}.png`), fullPage });
}

const overflowOf = (page) => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
const figuresOf = (page) => page.locator(".figure").allTextContents();

/** Another site on loopback, with a picture at every path but "/missing.png". */
async function startSite() {
  const asked = [];
  const site = createServer(({ url, headers }, reply) => {
    asked.push({ url, referer: headers.referer, key: headers.authorization });
    if (url === "/") return reply.end("A shop");
    if (url === "/missing.png") return reply.writeHead(404).end();
    reply.writeHead(200, { "content-type": "image/svg+xml" });
    reply.end(
      '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"><circle cx="20" cy="15" r="9" fill="teal"/></svg>',
    );
  }).listen(0, "127.0.0.1");
  await once(site, "listening");
  onTestFinished(() => site.close().closeAllConnections());
  return { host: `127.0.0.1:${site.address().port}`, asked };
}

test("with a key, on a phone, by keyboard alone: true figures, text that stays text, and previews that leave no trace", async () => {
  const server = await startServer(copyShop(fresh("model")), ["--api-key", "sesame"]);
  const key = { authorization: "Bearer sesame" };
  const post = (path, body) => server.post(`/v1/${path}`, body, key);
  await post("items", { item: HOSTILE, title: `<b>${"long".repeat(20)}</b>` });
  await post("events", { user: HOSTILE, item: HOSTILE, event: "view" });
  const shelves = [HOSTILE, ..."abcdef"].map((shelf) => ({ shelf, n: 2 }));
  const [{ id, items }] = (await post("page", { user: "u2", shelves })).shelves;
  const shared = { user: "u2", item: items[0].item, recommendation: id };
  const acts = [{ event: "view" }, { event: "view" }, { event: "purchase", revenue: 1234.5 }];
  await post("events", { events: acts.map((act) => ({ ...shared, ...act })) });
  async function traces() {
    const { text } = await server.get("/metrics", key);
    const counts = text.split("\n").filter((line) => /_count.*\/v1\/(page|recommend|similar|users|items)/.test(line));
    return [await server.get("/v1/stats?every=hour", key), (await server.get("/health")).position, counts];
  }
  const before = await traces();

  const { page, hosts, sees } = await visit(server.url, { viewport: PHONE });
  const { keyboard } = page;
  async function tabTo(selector) {
    for (let presses = 0; presses < 60; presses++) {
      await keyboard.press("Tab");
      if (await page.evaluate((wanted) => document.activeElement.matches(wanted), selector)) return;
    }
    throw new Error(`Tab never reaches ${selector}.`);
  }
  async function enter(text) {
    await keyboard.press("ControlOrMeta+a");
    await keyboard.insertText(text);
    await keyboard.press("Enter");
  }
  await sees("Enter the API key");
  await enter("sésame");
  await sees("That is not this server's key");
  await shoot(page, "key");
  await enter("sesame");
  await sees("Other shelves");
  expect(await figuresOf(page)).toEqual(["1,234.50", "1", "2", "7"]);
  const best = page.getByRole("group", { name: "Shelves" }).locator("tbody tr").first();
  expect(await best.locator("th, td").allTextContents()).toEqual([HOSTILE, "1,234.50", "1", "2", "1", "200.00"]);
  await sees("No experiment is running");
  expect(await page.locator("dt:text-is('Events since') + dd").textContent()).toBe("4");
  expect(await page.locator("#simulated").isVisible()).toBe(false);

  await tabTo("#period");
  await keyboard.press("Home");
  await sees("Revenue per hour");
  await tabTo("summary");
  await keyboard.press("Enter");
  const hours = page.getByRole("group", { name: "Revenue per hour" }).locator("tbody td:last-child");
  expect((await hours.allTextContents()).sort()).toEqual([...Array(23).fill("0.00"), "1,234.50"]);

  await tabTo("#id");
  await enter("u2");
  await sees("Recommended for u2");
  const reasons = (await page.locator(".product small").allTextContents()).join(" ");
  expect(reasons).toMatch(/Because of their interest in .*Helped by/);
  expect(reasons).not.toMatch(/\d\.\d|score by|rank by/);
  await enter(HOSTILE);
  await sees(`Recommended for ${HOSTILE}`);
  expect(await page.locator(".history li").textContent()).toMatch(/^<b>longlong/);
  expect(await overflowOf(page)).toBe(0);
  await shoot(page, "phone-hostile");
  await tabTo(".product button");
  await keyboard.press("Enter");
  await sees(/^Similar to Rustic/);
  await tabTo("#id");
  await enter("nothing");
  await sees("There is no such item");
  await enter(HOSTILE);
  await sees("Similar to <b>longlong");

  expect([await overflowOf(page), await page.locator("img, .product b").count(), await page.title()]).toEqual([
    0,
    0,
    "recsmith",
  ]);
  expect([...hosts]).toEqual([new URL(server.url).host]);
  expect(await traces()).toEqual(before);
});

test("pictures come from the named host alone, and an outage is told in plain words", async () => {
  const [named, other] = [await startSite(), await startSite()];
  const shop = simulateShop({ users: 30, items: 12, sessions: 100 });
  const addresses = [`${named.host}/1.png?w=80`, `${other.host}/2.png`, `${named.host}/missing.png`];
  const items = shop.catalogue.map((item, place) => ({ ...item, photo: `http://${addresses[place % 3]}` }));
  const model = fresh("model");
  await train(shop.events, { items, out: model, model: "popular" });
  const redis = await startRedis(fresh("redis"));
  const server = await startServer(model, ["--image-hosts", `cdn.example,${named.host}`, "--store", redis.url]);

  const { page, faults, hosts, sees } = await visit(server.url);
  await sees("No lists were shown in this period");
  await sees("Recommended for");
  await page.getByLabel("Id", { exact: true }).fill("a stranger");
  await page.getByRole("button", { name: "Show" }).click();
  await sees("No events, so they get what any new visitor does");
  await sees(`Pictures from ${other.host} are not loaded`);
  const listed = (await server.post("/v1/recommend", { n: 8, preview: true })).items;
  const pictured = listed.filter(({ item }) => Number(item.slice(1)) % 3 === 1).map(() => 40);
  const widths = () => page.locator("img").evaluateAll((images) => images.map((image) => image.naturalWidth));
  expect(pictured.length).toBeGreaterThan(0);
  await until(async () => `${await widths()}` === `${pictured}`);
  expect([...hosts].sort()).toEqual([new URL(server.url).host, named.host].sort());
  expect(named.asked.filter(({ referer, key }) => referer || key)).toEqual([]);
  await shoot(page, "empty");

  // The policy holds even where the page's own script does not check.
  const load = (src) => Object.assign(new Image(), { src }).decode();
  await expect(page.evaluate(load, `http://${other.host}/2.png`)).rejects.toThrow();
  await until(() => faults.length > 0);
  expect([faults.splice(0).join(), other.asked]).toEqual([expect.stringContaining("img-src"), []]);

  await redis.stop("SIGKILL");
  await until(async () => (await server.get("/health")).degraded);
  await page.getByLabel("Period").selectOption("7 day");
  await sees("new events are refused");
  await sees("The figures cannot be read");
  await page.getByRole("button", { name: "Another" }).click();
  await sees("Their latest events are missing");
  expect(new Set(await page.locator(".product small").allTextContents())).toEqual(
    new Set(["Popular with other users."]),
  );
  await shoot(page, "store-down");
  await server.stop("SIGKILL");
  await page.getByLabel("Period").selectOption("30 day");
  await sees("The server is not answering");
});

test("a click model has its health, and says why it has no lists", async () => {
  const model = fresh("model");
  cpSync(new URL("../../test/formats/v3/click", import.meta.url), model, { recursive: true });
  const { page, sees } = await visit((await startServer(model)).url);
  await sees("This server makes no lists");
  await sees("The store is up");
  expect(await page.getByRole("link").allTextContents()).toEqual(["Results", "Health"]);
  await shoot(page, "click-model");
});

test("served features are drawn against training's, from every worker, and a value stays text", async () => {
  const model = fresh("model");
  const rows = Array.from({ length: 600 }, (_, row) => ({
    device: row % 3 ? HOSTILE : "phone",
    price: row % 97,
    label: Number(row % 5 === 0),
  }));
  const plan = features({ device: "id", price: "number" }).derive((c) => ({
    screen: categorify(c.device),
    price: c.price,
  }));
  await train(rows, { features: plan, model: "gbdt", out: model });
  const server = await startServer(model, ["--workers", "2"]);
  const { page, sees } = await visit(server.url, { viewport: PHONE });
  await sees("No request has been scored yet");
  const send = ({ device }) => server.post("/v1/predict", { rows: [{ device }] });
  for (let sent = 0; sent < 120; sent += 20) await Promise.all(rows.slice(sent, sent + 20).map(send));
  await page.reload();
  await sees("1 of 2 features has drifted");
  await sees("the latest 120 requests");
  const [price, screen] = await page.locator(".bins").all();
  expect((await price.locator("bdi, .soft").allTextContents()).slice(-2)).toEqual(["(missing)", "0% → 100%"]);
  expect([await screen.locator("bdi").allTextContents(), await overflowOf(page)]).toEqual([[HOSTILE, "phone"], 0]);
  await shoot(page, "features");
});

test("demo --serve shows a simulated shop, in light and dark, and leaves nothing behind", async () => {
  const temporary = fresh("temporary");
  mkdirSync(temporary);
  const env = { ...process.env, TMPDIR: temporary };
  const demo = await start(process.execPath, [CLI, "demo", "--serve", "--port", "0"], /simulated.*http:\S+(?=\n)/, {
    env,
  });
  const server = clientOf(demo.found.split(" ").at(-1));
  const { page, hosts, sees } = await visit(server.url);
  await sees("Simulated data.");
  await sees("Your model beats “holdout”");
  await sees("/v1/page");
  await page.locator(".product img").first().waitFor();
  const heights = await page.locator(".bar").evaluateAll((bars) => bars.map((bar) => bar.firstChild.offsetHeight));
  expect([heights.length, heights.filter(Boolean).length >= 20]).toEqual([28, true]);
  await shoot(page, "demo-top", false);
  await shoot(page, "demo-light");

  // The page updates by itself, and keeps the keyboard's place.
  await page.locator("summary").first().press("Enter");
  const lists = (await figuresOf(page))[3];
  await until(async () => (await figuresOf(page))[3] !== lists);
  expect(await page.locator("details[open] > summary:focus").count()).toBe(1);
  await page.keyboard.press("Enter");

  const inkAndPaper = () =>
    page.evaluate(() => {
      const { color, backgroundColor } = getComputedStyle(document.body);
      return [color, backgroundColor].map((colour) => (Number(/\d+/.exec(colour)) > 128 ? "light" : "dark"));
    });
  expect(await inkAndPaper()).toEqual(["dark", "light"]);
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await inkAndPaper()).toEqual(["light", "dark"]);
  await page.locator(".product button").first().click();
  await sees("Goes with");
  await page.evaluate(() => scrollTo(0, 0));
  await shoot(page, "demo-dark");
  await page.setViewportSize(PHONE);
  expect([await overflowOf(page), [...hosts]]).toEqual([0, [new URL(server.url).host]]);
  await shoot(page, "demo-phone");

  expect(readdirSync(temporary)).toHaveLength(1);
  expect([await demo.stop("SIGINT"), readdirSync(temporary)]).toEqual([0, []]);
});

test("another site's page can neither read nor write", async () => {
  const server = await startServer(copyShop(fresh("model")));
  const { page } = await visit(`http://${(await startSite()).host}`);
  const outcomes = await page.evaluate(async (url) => {
    const write = { method: "POST", body: JSON.stringify({ user: "a", item: "p1" }) };
    await fetch(`${url}/v1/events`, { ...write, mode: "no-cors" });
    const tries = [
      fetch(`${url}/v1/events`, { ...write, headers: { "content-type": "application/json" } }),
      fetch(`${url}/v1/users/u2`, { method: "DELETE" }),
      fetch(`${url}/v1/users/u2`),
    ];
    return (await Promise.allSettled(tries)).map(({ status }) => status);
  }, server.url);
  expect(outcomes).toEqual(["rejected", "rejected", "rejected"]);
  expect((await page.goto(`${server.url.replace("127.0.0.1", "shop.test")}/v1/users/u2`)).status()).toBe(403);
  expect((await server.get("/v1/users/u2")).position).toBe(0);
});
