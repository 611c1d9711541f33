// examples/shop in a real Chromium, on the demo's model. With SHOTS, screenshots are kept in that folder.

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, expect, test } from "vitest";
import { cli, useFolder } from "../../test/support/harness.js";
import { openBrowser } from "../browser.js";
import { killAll, start, startServer, until } from "./processes.js";

const SHOP = fileURLToPath(new URL("../../examples/shop/server.js", import.meta.url));
const HOSTILE = `<img src=x onerror="document.title='run'"> & more`;
const KEY = { authorization: "Bearer sesame" };

const model = useFolder().fresh("model");
const opening = openBrowser();
expect(cli("demo", "--out", model, "--json").status).toBe(0);
const server = await startServer(model, ["--api-key", "sesame"]);
const env = { ...process.env, PORT: "0", RECSMITH_URL: server.url, RECSMITH_API_KEY: "sesame" };
const shop = await start(process.execPath, [SHOP], /http:\S+(?=\n)/, { env });
const browser = await opening;
const page = await browser.newPage({ baseURL: shop.found, viewport: { width: 1280, height: 800 } });
page.setDefaultTimeout(10_000);
afterAll(async () => {
  killAll();
  await browser.close();
});

const shot = (name) =>
  process.env.SHOTS && page.screenshot({ path: join(process.env.SHOTS, `shop-${name}.png`), fullPage: true });
const itemsIn = (selector) =>
  page
    .locator(`${selector} .cards a`)
    .evaluateAll((links) => links.map(({ href }) => new URL(href).searchParams.get("item")));
async function follow(locator) {
  await Promise.all([page.waitForEvent("load"), locator.click()]);
}
const press = (name) => follow(page.getByRole("button", { name }));
const goTo = (name) => follow(page.getByRole("link", { name }));
const eventsOf = async (user, from = server) =>
  (await from.get(`/v1/users/${user}`, KEY)).events.map(({ event, item }) => `${event} ${item}`);

test("a guest clicks, buys and signs in, and the shelves are credited", async () => {
  await page.goto("/");
  await expect(page.locator(".notice").textContent()).resolves.toContain("simulated");
  const home = await itemsIn("main");
  expect([home.length, new Set(home).size]).toEqual([12, 12]);

  const [, first] = await itemsIn("#trending");
  await follow(page.locator("#trending .cards a").nth(1));
  await shot("product");
  const [second] = await itemsIn("#similar");
  const listedPrice = await page.locator("#similar .cards b").first().textContent();
  await follow(page.locator("#similar .cards a").first());
  expect(await page.locator(".price").textContent()).toBe(listedPrice);
  const form = await page.locator("article form").evaluate((own) => Object.fromEntries(new FormData(own)));
  await press("Buy now");
  await page.request.post("/buy", { form, maxRedirects: 0 });

  await page.getByLabel("User").fill("newcomer");
  await press("Sign in");
  expect([await itemsIn("#buy-again"), await itemsIn("#recently-viewed")]).toEqual([[second], [first]]);
  expect(await eventsOf("newcomer")).toEqual([`purchase ${second}`, `view ${second}`, `view ${first}`]);

  const { rows } = await server.get("/v1/stats", KEY);
  const figures = rows.map(({ shelf, lists, clicks, purchases, revenue }) => [
    shelf,
    lists,
    clicks,
    purchases,
    revenue,
  ]);
  expect(figures).toEqual([
    ["buy-again", 1, 0, 0, 0],
    ["for-you", 2, 0, 0, 0],
    ["recently-viewed", 1, 0, 0, 0],
    ["similar", 3, 1, 1, Number(listedPrice.slice(1))],
    ["together", 3, 0, 0, 0],
    ["trending", 2, 1, 0, 0],
  ]);

  await press("Sign out");
  expect(await page.locator("#buy-again, #recently-viewed").count()).toBe(0);
});

test("pages repeat and skip nothing, and fit a phone", async () => {
  await page.getByLabel("User").fill("u1894");
  await press("Sign in");
  await shot("home");
  await goTo("See all");
  const firstPage = await itemsIn("#browse");
  await goTo("Next");
  await shot("browse");
  const { items } = await server.post("/v1/recommend", { user: "u1894", n: 24, preview: true }, KEY);
  expect([...firstPage, ...(await itemsIn("#browse"))]).toEqual(items.map(({ item }) => item));

  await page.setViewportSize({ width: 360, height: 700 });
  await page.emulateMedia({ colorScheme: "dark" });
  for (const path of ["/", "/product?item=p1"]) {
    await page.goto(path);
    expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBe(0);
  }
  await shot("phone");
  await page.setViewportSize({ width: 1280, height: 800 });
  await page.emulateMedia({ colorScheme: "light" });
});

test("text from the catalogue or the address stays text", async () => {
  await server.post("/v1/items", { item: "p1", title: HOSTILE, category: HOSTILE }, KEY);
  await page.goto(`/product?${new URLSearchParams({ item: "p1", from: `">${HOSTILE}` })}`);
  expect(await page.locator("[name=from]").inputValue()).toBe(`">${HOSTILE}`);
  await page.goto("/");
  expect(await page.locator("#recently-viewed .title").first().textContent()).toBe(HOSTILE);
  expect(await page.locator("img").count()).toBe(0);
});

test("the shop sells while recsmith is down, and tells it afterwards", async () => {
  await server.stop();
  await page.goto("/");
  await shot("down");
  const [, item] = await itemsIn("#catalogue");
  await follow(page.locator("#catalogue .cards a").nth(1));
  await press("Buy now");
  expect(await page.locator("h1").textContent()).toBe("Thank you");

  const again = await startServer(model, ["--api-key", "sesame", "--port", new URL(server.url).port]);
  await until(async () => (await eventsOf("u1894", again))[0] === `purchase ${item}`);
  expect((await eventsOf("u1894", again)).slice(1, 3)).toEqual([`view ${item}`, "view p1"]);
  expect(await shop.stop()).toBe(0);
});
