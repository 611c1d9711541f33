// node checks/report.js [FOLDER]: each task's report in a real Chromium, from simulated data with hostile text in it.
// With a folder, the screenshots are kept there.

import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { simulateShop, train } from "../dist/index.js";
import { openBrowser } from "./browser.js";
import { work } from "./support.js";

const HOSTILE = `</style>"'><img src=x onerror="document.title='run'"> &amp; <1`;
const shop = simulateShop({ users: 400, items: 200, sessions: 3000 });
const events = [...shop.events].map((event) => ({
  ...event,
  item_id: event.item_id + HOSTILE,
  user_id: event.user_id + HOSTILE,
}));
const items = shop.catalogue.map((item) => ({
  ...item,
  item_id: item.item_id + HOSTILE,
  [`brand${HOSTILE}`]: item.brand,
}));
const ratings = events.map(({ user_id, item_id, price }, row) => ({
  user_id,
  item_id,
  rating: 1 + (Math.round(price / 20) % 4) + (row % 2),
}));

const TASKS = {
  lists: [
    events,
    { items, model: "two-stage", trials: 6 },
    ["Leaderboard", "Candidate recall", "Feature importance", "Most recommended", "Sample users", "Tuning", HOSTILE],
  ],
  clicks: [
    events,
    { funnel: ["cart", "purchase"], items, model: "gbdt" },
    ["Calibration", "ROC", "Feature importance"],
  ],
  ratings: [ratings, { task: "rating", trials: 6 }, ["Errors", "Calibration", "Leaderboard", "Tuning"]],
};

const browser = await openBrowser();
for (const [name, [rows, options, expected]] of Object.entries(TASKS)) {
  await train(rows, { ...options, out: join(work, name) });
  const address = pathToFileURL(join(work, name, "report.html")).href;
  for (const [colorScheme, width] of [
    ["light", 1100],
    ["dark", 1100],
    ["light", 380],
  ]) {
    const page = await browser.newPage({ colorScheme, viewport: { width, height: 800 }, offline: true });
    const faults = [];
    page.on("request", (request) => request.url() === address || faults.push(request.url()));
    page.on("console", (message) => faults.push(message.text()));
    await page.goto(address);
    const seen = await page.evaluate(() => ({
      text: document.body.textContent,
      foreign: document.querySelectorAll("script, img, a, iframe").length,
      overflow: document.documentElement.scrollWidth - innerWidth,
      isDark: Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)) < 128,
      charts: [...document.querySelectorAll("svg")].filter((chart) => chart.getBBox().height > 100).length,
    }));
    assert.deepEqual([faults, seen.foreign, seen.overflow, seen.isDark], [[], 0, 0, colorScheme === "dark"]);
    for (const words of [...expected, "With 95% confidence", "what was assumed"])
      assert.ok(seen.text.includes(words), `${name} lacks ${words}`);
    assert.doesNotMatch(seen.text, /NaN|undefined|\[object/);
    assert.ok(seen.charts > 0);
    await page.screenshot({
      path: join(process.argv[2] ?? work, `${name}-${colorScheme}-${width}.png`),
      fullPage: true,
    });
    await page.close();
  }
}
await browser.close();
console.log("Each report opens offline, in light and dark and on a phone, and users' text stays text.");
