import { dirname } from "node:path";
import { open } from "lmdb";
import { expect, test } from "vitest";
import { openStore } from "../../src/store/open.ts";
import { useFolder } from "../support/harness.js";
import { storeContract } from "./contract.js";

const { fresh, file } = useFolder();

storeContract(() => fresh("model.store"));

test("other files, a newer format and other URLs are refused", async () => {
  await expect(openStore(dirname(file("notes.txt", "mine")), { create: true })).rejects.toThrow(/holds other files/);
  await expect(openStore("postgres://secret@localhost/db", { create: true })).rejects.toThrow(
    /^A store is a folder, or a URL such as/,
  );
  const path = fresh("store");
  const root = open({ path });
  await root.openDB({ name: "meta", encoding: "string" }).put("version", "3");
  await root.close();
  await expect(openStore(path, { create: true })).rejects.toThrow(/format version 3.*Upgrade/);
});
