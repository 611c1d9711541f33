// LMDB's file is replaced while other processes write to it, and while some that are replacing it are killed.

import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { topics } from "../../src/store/entries.ts";
import { openStore, withStore } from "../../src/store/open.ts";
import { useFolder } from "../../test/support/harness.js";

const { fresh } = useFolder();
const SECONDS = 10;

test("no acknowledged event is lost through scrubs", async () => {
  const folder = fresh("model.store");
  await (await openStore(folder, { create: true })).close();
  const start = (user) => fork(new URL("scrubber.js", import.meta.url), [folder, user, `${SECONDS}`]);
  async function write(user) {
    const writer = start(user);
    const told = once(writer, "message");
    expect(await once(writer, "exit")).toEqual([0, null]);
    return { user, ...(await told)[0] };
  }
  const writers = ["ann", "bob"].map(write);
  for (let turn = 0; turn < 1.5 * SECONDS; turn++) {
    const victim = start("cat");
    await setTimeout(300 + 40 * turn);
    victim.kill("SIGKILL");
  }
  for (const { user, acknowledged, scrubs } of await Promise.all(writers)) {
    expect(await withStore(folder, async (store) => (await store.about(topics.userEvents(user), 0)).length)).toBe(
      acknowledged,
    );
    expect(scrubs).toBeGreaterThan(0);
  }
});

test("a store can be opened just as its last user closes it", async () => {
  const folder = fresh("model.store");
  await (await openStore(folder, { create: true })).close();
  const open = () =>
    once(
      fork(new URL("scrub-opener.js", import.meta.url), [folder, "4"], {
        stdio: ["ignore", "ignore", "ignore", "ipc"],
      }),
      "exit",
    );
  expect(await Promise.all([open(), open()])).toEqual([
    [0, null],
    [0, null],
  ]);
});
