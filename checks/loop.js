// node checks/loop.js [SEED...]: five rounds of serving and `train --store` on simulated visitors, with logged lists and without.
//
// A visitor's interest in an item is their taste for its niche × its own quality × a factor of that pair alone, which no model can
// know beforehand. They look at the top of a list more than at its end, and their interest halves each time that they click. They
// never tire of an item that they pass over, so all that logged lists can gain is knowledge. The clock is simulated too.

import assert from "node:assert/strict";
import { join } from "node:path";
import { DAY } from "../dist/base/durations.js";
import { normal, seededRandom, weightedSampler } from "../dist/base/random.js";
import { train } from "../dist/index.js";
import { createHandler } from "../dist/serve/index.js";
import { work } from "./support.js";

const USERS = 400;
const ITEMS = 400;
const NICHES = 16;
const ROUNDS = 5;
const ROUND = { days: 7, visits: 3000, ownFinds: 1000 };
const START = Date.UTC(2025, 0, 1);

let now = START;
Date.now = () => now;

function simulate(seed) {
  const random = seededRandom(seed);
  const quality = Array.from({ length: ITEMS }, () => Math.exp(0.6 * normal(random)));
  const appeal = Array.from({ length: USERS }, () => {
    const niches = [0, 1, 2].map(() => Math.floor(NICHES * random()));
    return quality.map((own, item) =>
      Math.min(0.9, (niches.includes(item % NICHES) ? 0.08 : 0.008) * own * Math.exp(normal(random))),
    );
  });
  const finders = appeal.map((own) => weightedSampler(own, random));
  const anyone = () => Math.floor(USERS * random());
  function click(user, item) {
    appeal[user][item] /= 2;
    return (random() < 0.15 ? ["view", "purchase"] : ["view"]).map((event) => ({
      user: `u${user}`,
      item: `p${item}`,
      event,
      time: now,
    }));
  }
  const ownFind = (user = anyone()) => click(user, finders[user]());
  const clicksOn = (user, items) =>
    items.flatMap(({ item, rank }) =>
      random() < appeal[user][item.slice(1)] / rank ** 0.7 ? click(user, Number(item.slice(1))) : [],
    );
  return { random, anyone, ownFind, clicksOn };
}

/** The clicks for each list, by round. The last round is served by the model of the fifth training with the store. */
async function clickRates(seed, keepLists) {
  const { random, anyone, ownFind, clicksOn } = simulate(seed);
  const out = join(work, `model-${seed}-${keepLists}`);
  now = START;
  const exported = Array.from({ length: 4 * ROUND.ownFinds }, () => {
    now += Math.floor((ROUND.days * DAY) / ROUND.ownFinds);
    return ownFind();
  }).flat();
  const options = { out, force: true, threads: 1, effort: "quick", model: "two-stage" };
  await train(exported, options);
  const rates = [];
  for (let round = 0; round <= ROUNDS; round++) {
    const handler = await createHandler(out, { keepLists, logLevel: "silent" });
    const call = async (path, body) => {
      const sent = body && {
        method: "POST",
        body: JSON.stringify(body),
        headers: { "content-type": "application/json" },
      };
      const reply = await handler.fetch(new Request(`http://localhost/v1/${path}`, sent));
      assert.equal(reply.status, 200);
      return reply.json();
    };
    let clicks = 0;
    for (let visit = 0; visit < ROUND.visits; visit++) {
      now += Math.floor((ROUND.days * DAY) / ROUND.visits) - 1000;
      const user = anyone();
      const { items } = await call("recommend", { user: `u${user}` });
      now += 1000;
      const taken = clicksOn(user, items);
      clicks += taken.filter(({ event }) => event === "view").length;
      const events = [...taken, ...(random() < ROUND.ownFinds / ROUND.visits ? ownFind() : [])];
      if (events.length > 0) await call("events", { events });
      // The server's own timer knows nothing of the simulated clock.
      if (visit % 200 === 0) await call("stats");
    }
    await handler.close();
    rates.push(clicks / ROUND.visits);
    if (round === ROUNDS) break;
    const { notes } = (await train(exported, { ...options, store: `${out}.store` })).report;
    for (const note of notes.filter((one) => one.includes("logged lists"))) console.log(`  ${note}`);
  }
  return rates;
}

for (const seed of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1]) {
  const without = await clickRates(seed, 0);
  const logged = await clickRates(seed, "30d");
  const gain = logged.at(-1) / without.at(-1) - 1;
  const rounded = (rates) => rates.map((rate) => rate.toFixed(3));
  console.log(
    "Simulated clicks for each list:",
    JSON.stringify({ seed, without: rounded(without), logged: rounded(logged), gain }),
  );
  assert.ok(gain >= 0.1, "the logged lists gain too little");
}
