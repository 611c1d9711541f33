// Writes one user's events for some seconds, and meanwhile deletes and scrubs, as a training in the server's process would.

import { setTimeout } from "node:timers/promises";
import { erasureOf } from "../../dist/store/entries.js";
import { openStore, withStore } from "../../dist/store/open.js";

const [folder, user, seconds] = process.argv.slice(2);
const store = await openStore(folder, { create: true });
const end = Date.now() + 1000 * seconds;
const counts = { acknowledged: 0, scrubs: 0 };

async function write(writer) {
  for (let turn = 0; Date.now() < end; turn++) {
    const { stored } = await store.append([
      { type: "event", id: `${user} ${writer} ${turn}`, time: 1, mark: [0, 0], row: { user } },
    ]);
    counts.acknowledged += stored;
  }
}

async function scrub(own) {
  await own.append([erasureOf("gone", 1, "salt")]);
  await own.scrub(new AbortController().signal);
  counts.scrubs++;
}

async function scrubOften() {
  while (Date.now() < end) {
    await withStore(folder, scrub).catch((error) => {
      if (!/each time that it was copied/.test(error.message)) throw error;
    });
    await setTimeout(400);
  }
}

await Promise.all([write(0), write(1), scrubOften()]);
await store.close();
process.send(counts, () => process.disconnect());
