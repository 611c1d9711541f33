// What surrounds a pretrained network. The networks themselves need a download, and are in checks/pretrained.

import { mkdirSync, readdirSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { encodeAll } from "../../src/embed/pretrained/cache.ts";
import { readImage } from "../../src/embed/pretrained/images.ts";
import { usageOf } from "../../src/embed/pretrained/usage.ts";
import { cli, makeRun, useFolder } from "../support/harness.js";

const { fresh, file } = useFolder();

test("an image column reaches only pictures inside its folder", async () => {
  const jpeg = Buffer.from("ffd8ffe0", "hex");
  const secret = file("secret.jpg", jpeg);
  const folder = join(dirname(secret), "images");
  mkdirSync(join(folder, "sub"), { recursive: true });
  writeFileSync(join(folder, "sub/..a.jpg"), jpeg);
  writeFileSync(join(folder, "drawing.png"), '<svg><image href="../secret.jpg"/></svg>');
  symlinkSync(secret, join(folder, "link.jpg"));
  symlinkSync(dirname(secret), join(folder, "up"));
  const outcomes = {
    "sub/..a.jpg": jpeg,
    "sub\\..a.jpg": jpeg,
    [join(folder, "sub/..a.jpg")]: jpeg,
    "../secret.jpg": "outside",
    "sub\\..\\..\\secret.jpg": "outside",
    [secret]: "outside",
    "link.jpg": "outside",
    "up/secret.jpg": "outside",
    "http://127.0.0.1/a.jpg": "address",
    [`file://${secret}`]: "address",
    "gone.jpg": "missing",
    "a\0.jpg": "missing",
    sub: "missing",
    "drawing.png": "corrupt",
  };
  for (const [cell, outcome] of Object.entries(outcomes)) expect(await readImage(folder, cell), cell).toEqual(outcome);
});

test("each distinct input is encoded once, in batches, and again only for another network or a damaged file", async () => {
  const cache = fresh("cache");
  const texts = [...Array.from({ length: 20 }, (_, place) => "x".repeat(place + 1)), "x", null];
  async function batchesFor(identity) {
    const batches = [];
    const encode = async (inputs) => {
      batches.push(inputs.length);
      return inputs.map(({ length }) => Float32Array.of(length, 1));
    };
    const vectors = await encodeAll(
      texts.length,
      async (place) => texts[place],
      { identity, load: async () => encode },
      cache,
      makeRun(),
    );
    expect(vectors).toEqual(texts.map((text) => text && Float32Array.of(text.length, 1)));
    return batches;
  }
  expect(await batchesFor("one")).toEqual([16, 4]);
  expect(await batchesFor("one")).toEqual([]);
  const kept = readdirSync(cache, { recursive: true, withFileTypes: true }).find((entry) => entry.isFile());
  truncateSync(join(kept.parentPath, kept.name), 20);
  expect(await batchesFor("one")).toEqual([1]);
  expect(await batchesFor("two")).toEqual([16, 4]);
});

test("a text model's pooling and prefixes are read from its config", async () => {
  function usage(name, pooling, config) {
    const folder = fresh(name);
    mkdirSync(join(folder, "1_Pooling"), { recursive: true });
    if (pooling) writeFileSync(join(folder, "1_Pooling/config.json"), JSON.stringify(pooling));
    if (config) writeFileSync(join(folder, "config_sentence_transformers.json"), JSON.stringify(config));
    return usageOf(folder, makeRun()).then((found) => found && Object.values(found));
  }
  const flags = (cls) => ({ pooling_mode_cls_token: cls, pooling_mode_mean_tokens: !cls, include_prompt: true });
  expect(await usage("mini")).toBeUndefined();
  expect(await usage("mini", flags(false), { prompts: {}, default_prompt_name: null })).toBeUndefined();
  expect(await usage("bge", flags(true), { prompts: { query: "find: " } })).toEqual(["cls", "find: ", ""]);
  expect(await usage("bge", { pooling_mode: "cls" })).toEqual(["cls", "", ""]);
  expect(await usage("own", null, { prompts: { a: "a: " }, default_prompt_name: "a" })).toEqual(["mean", "a: ", "a: "]);
  expect(await usage("e5-small-v2", flags(false))).toEqual(["mean", "query: ", "passage: "]);
  expect(await usage("e5-small-v2", null, { prompts: { query: "" } })).toBeUndefined();
  await expect(usage("last", { pooling_mode_lasttoken: true })).rejects.toThrow(/needs lasttoken pooling/);
  await expect(usage("bad", null, { prompts: 3 })).rejects.toThrow(/is damaged/);
});

test("without the optional package, the message gives the install command", () => {
  const model = dirname(file("config.json", "{}"));
  const { status, stderr } = cli(
    "embed",
    file("items.csv", "id,title\n1,a red mug\n"),
    "--text-model",
    model,
    "--out",
    fresh("v.csv"),
  );
  expect([status, stderr]).toEqual([1, expect.stringContaining("npm install @huggingface/transformers")]);
});
