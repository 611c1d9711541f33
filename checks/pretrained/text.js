// A sentence model finds by meaning, and its vectors stay in the model folder.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { load, train } from "recsmith";

const titles = [
  "porcelain teacup",
  "hiking boots",
  "espresso machine",
  "waterproof tent",
  "",
  "红色陶瓷杯",
  "camping stove",
];
const items = titles.map((title, id) => ({ id, title }));
const events = [0, 1, 2, 3].flatMap((user) => [user % 2, 2 + (user % 2)].map((item) => ({ user, item })));
const options = {
  items,
  kinds: { title: "text" },
  textModel: "Xenova/all-MiniLM-L6-v2",
  model: "content",
  out: "model",
};

const { report } = await train(events, options);
assert.match(report.notes.join("\n"), /With no text, and so no vector for it: 1 row/);
const first = async (query) => titles[(await (await load("model")).recommend({ query }))[0].item];
assert.equal(await first("footwear for mountains"), "hiking boots");
assert.equal(await first("coffee maker"), "espresso machine");

// With the network gone, and no way to fetch it, the cached vectors are enough to train again.
rmSync(`${process.env.XDG_CACHE_HOME}/recsmith/models`, { recursive: true });
globalThis.fetch = () => assert.fail("nothing is to be fetched");
await train(events, options);
rmSync(process.env.XDG_CACHE_HOME, { recursive: true });
assert.equal(titles[(await (await load("model")).similar({ item: 6 }))[0].item], "waterproof tent");
console.log("MiniLM finds by meaning, and its vectors are cached and kept.");
