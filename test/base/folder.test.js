import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { Draft } from "../../src/base/atomic.ts";
import { draftFolder, readFolder, writeFolder } from "../../src/base/folder.ts";
import { built, useFolder } from "../support/harness.js";

const { fresh, file } = useFolder();
const format = { holds: "model", version: 1 };
const stored = {
  content: { name: "first", 7: [0.1, null] },
  arrays: {
    ids: ["a", "", "\n😀"],
    none: new Float32Array(0),
    whole: Int32Array.of(1, -2, 3).subarray(1),
    real: Float64Array.of(Number.NaN, 0.1),
  },
};
async function saved() {
  const folder = fresh("model");
  await writeFolder(folder, format, stored);
  return folder;
}
const arrayPath = (folder) =>
  join(
    folder,
    readdirSync(folder).find((name) => name.startsWith("whole")),
  );
const editManifest = (folder, edit) =>
  writeFileSync(join(folder, "manifest.json"), edit(readFileSync(join(folder, "manifest.json"), "utf8")));

test("what is written is read back", async () => {
  expect(await readFolder(await saved(), format)).toEqual({ ...stored, version: 1 });
});

test("replacing removes the old arrays and keeps the user's own files", async () => {
  const folder = await saved();
  writeFileSync(join(folder, "notes.txt"), "mine");
  await writeFolder(folder, format, { content: {}, arrays: { ids: ["b"] } });
  expect(readdirSync(folder).sort()).toEqual([expect.stringMatching(/^ids-/), "manifest.json", "notes.txt"]);
});

test("a write that fails leaves the old folder whole, and no new one", async () => {
  const unwritable = { content: { value: 1n }, arrays: { ids: stored.arrays.ids, other: Int32Array.of(9) } };
  const folder = await saved();
  const files = readdirSync(folder);
  await expect(writeFolder(folder, format, unwritable)).rejects.toThrow();
  expect(readdirSync(folder)).toEqual(files);
  expect(await readFolder(folder, format)).toEqual({ ...stored, version: 1 });
  const never = fresh("never");
  await expect(writeFolder(never, format, unwritable)).rejects.toThrow();
  expect(existsSync(never)).toBe(false);
});

test.each(["photo.jpg", "manifest.json", "backup.0123abcd.partial"])(
  "a folder that holds %s is not replaced",
  async (name) => {
    const path = file(name, '{"name":"an app"}');
    await expect(writeFolder(dirname(path), format, stored)).rejects.toThrow(/is not a model/);
    await expect(writeFolder(path, format, stored)).rejects.toThrow(/is a file/);
    expect(readdirSync(dirname(path))).toEqual([name]);
  },
);

test("a reader during saves always gets one whole version", async () => {
  const version = (number) => ({ content: number, arrays: { a: Int32Array.of(number), b: Float32Array.of(number) } });
  const folder = fresh("model");
  await writeFolder(folder, format, version(0));
  const write = async () => {
    for (let number = 1; number <= 40; number++) await writeFolder(folder, format, version(number));
  };
  const read = async () => {
    for (let found; found?.content !== 40; ) {
      found = await readFolder(folder, format);
      expect(found).toMatchObject(version(found.content));
    }
  };
  await Promise.all([write(), read(), read(), read()]);
});

test("saves into one folder take turns", async () => {
  const folder = fresh("model");
  const version = (number) => ({ content: number, arrays: { a: Int32Array.of(number), b: Float32Array.of(number) } });
  await Promise.all([1, 2, 3, 4, 5, 6].map((number) => writeFolder(folder, format, version(number))));
  const found = await readFolder(folder, format);
  expect(found).toMatchObject(version(found.content));
  expect(readdirSync(folder)).toHaveLength(3);
});

function ageLock(folder) {
  const minuteAgo = new Date(Date.now() - 60_000);
  const lock = readdirSync(folder).find((name) => name.endsWith(".lock"));
  utimesSync(join(folder, lock), minuteAgo, minuteAgo);
}

test("a killed save holds the next one up only while its lock is fresh", async () => {
  const folder = fresh("model");
  const script = `const { Draft } = await import(${JSON.stringify(built("base/atomic.js"))});
    await Draft.with((draft) => draft.lock(process.argv[1]).then(() => process.kill(process.pid, "SIGKILL")));`;
  expect(spawnSync(process.execPath, ["--input-type=module", "-e", script, folder]).signal).toBe("SIGKILL");
  const save = (signal) => Draft.with((draft) => draftFolder(draft, folder, format, stored), signal);
  await expect(save(AbortSignal.timeout(100))).rejects.toThrow(/timeout/);
  ageLock(folder);
  await save();
  expect(readdirSync(folder).filter((name) => name.endsWith(".lock"))).toEqual([]);
});

test("a save that was taken for dead changes nothing, and says why", async () => {
  const folder = await saved();
  const suspended = Draft.with(async (draft) => {
    await draftFolder(draft, folder, format, { content: "late", arrays: {} });
    ageLock(folder);
    await writeFolder(folder, format, stored);
  });
  await expect(suspended).rejects.toThrow(/another one took/);
  expect(await readFolder(folder, format)).toEqual({ ...stored, version: 1 });
});

test("an empty folder is filled", async () => {
  const folder = fresh("model");
  mkdirSync(folder);
  await writeFolder(folder, format, stored);
  expect(await readFolder(folder, format)).toEqual({ ...stored, version: 1 });
});

test.each([
  [
    "a changed array",
    (folder) => writeFileSync(arrayPath(folder), "12345678"),
    /damaged: whole-.* does not match its checksum/,
  ],
  ["a missing array", (folder) => rmSync(arrayPath(folder)), /damaged: whole-.* is missing/],
  [
    "an edited manifest",
    (folder) => editManifest(folder, (text) => text.replace("first", "other")),
    /manifest.json does not match/,
  ],
  [
    "a cut manifest",
    (folder) => editManifest(folder, (text) => text.slice(0, 40)),
    /manifest.json is missing or unreadable/,
  ],
  [
    "a newer version",
    (folder) => editManifest(folder, (text) => text.replace('"version": 1', '"version": 2')),
    /version 2, newer.*Upgrade/,
  ],
  ["nothing", (folder) => rmSync(folder, { recursive: true }), /There is no model in/],
])("%s is refused with the reason, and can be replaced", async (_, damage, reason) => {
  const folder = await saved();
  damage(folder);
  await expect(readFolder(folder, format)).rejects.toThrow(reason);
  await writeFolder(folder, format, stored);
  expect(await readFolder(folder, format)).toEqual({ ...stored, version: 1 });
});
