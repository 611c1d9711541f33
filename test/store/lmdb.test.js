import { spawn } from "node:child_process";
import { once } from "node:events";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { open } from "lmdb";
import { expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/store/open.ts";
import { storeContract } from "../../src/testing/store.ts";
import { testAll, useFolder } from "../support/harness.js";

const { fresh, file } = useFolder();

testAll(storeContract(openStore, () => fresh("model.store")));

test("other files, a newer format and other URLs are refused", async () => {
  await expect(openStore(dirname(file("notes.txt", "mine")), { create: true })).rejects.toThrow(/holds other files/);
  await expect(openStore("mysql://secret@localhost/db", { create: true })).rejects.toThrow(
    /^A store is a folder, or a URL such as/,
  );
  const path = fresh("store");
  const root = open({ path });
  await root.openDB({ name: "meta", encoding: "string" }).put("version", "3");
  await root.close();
  await expect(openStore(path, { create: true })).rejects.toThrow(/format version 3.*Upgrade/);
});

const event = { type: "event", time: 1, mark: [0, 0], row: { user: "ann" } };

async function opened(path = fresh("store")) {
  const store = await openStore(path, { create: true });
  onTestFinished(() => store.close());
  return store;
}

// A commit while another process opens the files would be written over by the next.
test("nothing is committed while another process has the guard, as it does to open the store", async () => {
  const path = fresh("store");
  const store = await opened(path);
  const script = `
    const { readSync, writeSync } = require("node:fs");
    require("lmdb").open({ path: process.argv[1], overlappingSync: false }).transactionSync(() => {
      writeSync(1, "held");
      readSync(0, Buffer.alloc(1));
    });`;
  const holder = spawn(process.execPath, ["-e", script, join(path, "guard.mdb")]);
  let written;
  try {
    await once(holder.stdout, "data");
    written = store.append([event]);
    await setTimeout(200);
    expect((await store.since(0, 0)).head).toBe(0);
  } finally {
    holder.kill("SIGKILL");
  }
  expect(await written).toEqual({ stored: 1, position: 1 });
});

test("more stores than Node's pool has threads are written at once", async () => {
  const stores = await Promise.all(Array.from({ length: 8 }, () => opened()));
  const receipts = await Promise.all(stores.map((store) => store.append([event])));
  expect(receipts).toEqual(stores.map(() => ({ stored: 1, position: 1 })));
});
