// The page at "/" in a real Chromium. With SHOTS, a screenshot is kept in that folder.

import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { useFolder } from "../../test/support/harness.js";
import { copyShop } from "../../test/support/serving.js";
import { openBrowser } from "../browser.js";
import { killAll, startServer, until } from "./processes.js";

const { fresh } = useFolder();
// The name stands for one that its owner has pointed at this machine.
const browser = await openBrowser("--host-resolver-rules=MAP shop.test 127.0.0.1");
afterAll(async () => {
  killAll();
  await browser.close();
});
const HOSTILE = `<img src=x onerror="document.title='run'"> &amp;`;

test("pick a user, see the history and the reasons, click an item and watch the list change", async () => {
  const server = await startServer(copyShop(fresh("model")), ["--api-key", "sesame"]);
  const key = { authorization: "Bearer sesame" };
  await server.post("/v1/items", { item: HOSTILE, title: "1 < 2 & 3" }, key);
  const others = Array.from({ length: 36 }, (_, place) => ({ item: `p${place + 4}`, hidden: true }));
  await server.post("/v1/items", { items: others }, key);
  const page = await browser.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error));
  await page.goto(server.url);
  await page.getByLabel("API key").fill("sesame");
  await page.getByLabel("User").fill("u2");
  await page.getByRole("button", { name: "Show" }).click();
  const offers = page.locator("#list button");
  const hostile = offers.filter({ hasText: `1 < 2 & 3 (${HOSTILE})` });
  await hostile.waitFor();
  expect(await offers.first().textContent()).toMatch(/^1\. Rustic.*Because of/);
  expect(await page.locator("#history li").count()).toBe(15);

  await server.post("/v1/items", { items: others.map(({ item }) => ({ item, hidden: false })) }, key);
  await hostile.click();
  await page.locator("#history .fresh").waitFor();
  expect(await page.locator("#history li").first().textContent()).toMatch(/<img.*purchase · live$/);
  expect([await hostile.count(), await page.locator("img").count(), faults]).toEqual([0, 0, []]);
  const first = /\((p\d+)\)/.exec(await offers.first().textContent())[1];
  await offers.first().click();
  await page.locator("#history .fresh").nth(1).waitFor();
  const listed = (await offers.allTextContents()).map((text) => /\((p\d+)\)/.exec(text)[1]);
  expect([listed.length, listed.includes(first), (await page.locator("#list .fresh").count()) > 0]).toEqual([
    10,
    false,
    true,
  ]);
  if (process.env.SHOTS) await page.screenshot({ path: join(process.env.SHOTS, "page.png"), fullPage: true });

  await page.getByRole("button", { name: "Another user" }).click();
  await until(async () => (await page.locator("#history .fresh").count()) === 0);
  await page.setViewportSize({ width: 380, height: 700 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBe(0);
});

test("another site's page can neither read nor write", async () => {
  const server = await startServer(copyShop(fresh("model")));
  const site = createServer((_, reply) => reply.end("A shop")).listen(0, "127.0.0.1");
  await once(site, "listening");
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${site.address().port}`);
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
  site.close();
  expect(outcomes).toEqual(["rejected", "rejected", "rejected"]);
  expect((await page.goto(`${server.url.replace("127.0.0.1", "shop.test")}/v1/users/u2`)).status()).toBe(403);
  expect((await server.get("/v1/users/u2")).position).toBe(0);
  await page.goto(server.url);
  await page.locator("#list button").first().waitFor();
});
