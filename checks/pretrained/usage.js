// A sentence model is run as its config says, and a stored model as it was trained. MiniLM's weights stand in for BGE's.

import assert from "node:assert/strict";
import { cpSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { pipeline } from "@huggingface/transformers";
import { embed, load, train } from "recsmith";

const NAME = "Xenova/all-MiniLM-L6-v2";
const downloads = `${process.env.XDG_CACHE_HOME}/recsmith/models`;
const network = await pipeline("feature-extraction", NAME, { dtype: "fp32", cache_dir: downloads });
cpSync(`${downloads}/${NAME}`, "network", { recursive: true });

const titles = ["porcelain teacup", "hiking boots", "espresso machine", "waterproof tent", "camping stove"];
const items = titles.map((title, id) => ({ id, title }));
const events = [0, 1, 2, 3].flatMap((user) => [user % 2, 2 + (user % 2)].map((item) => ({ user, item })));
const text = { kinds: { title: "text" }, textModel: "./network" };
const fit = (out) => train(events, { ...text, items, model: "content", out });
const search = (model, query = "footwear for mountains") => model.recommend({ query });
const configure = (prompts) => writeFileSync("network/config_sentence_transformers.json", JSON.stringify({ prompts }));

const plain = await search(await fit("plain"));
mkdirSync("network/1_Pooling");
writeFileSync("network/1_Pooling/config.json", '{ "pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false }');
configure({ passage: "passage: " });
await embed(items, { ...text, out: "vectors.jsonl" });
const made = JSON.parse(readFileSync("vectors.jsonl", "utf8").split("\n")[0]).text_vector;
const { data } = await network(`passage: ${titles[0]}`, { pooling: "cls", normalize: true });
assert.ok(data.every((value, at) => Math.abs(value - made[at]) < 1e-4));
assert.deepEqual(await search(await load("plain")), plain);

// No title has the prefix's word, so only the network tells the two queries apart.
const bare = await fit("bare");
configure({ passage: "passage: ", query: "query: " });
await fit("prefixed");
const prefixed = await search(await load("prefixed"));
assert.deepEqual(prefixed, await search(bare, "query: footwear for mountains"));
assert.notDeepEqual(prefixed, await search(bare));

const waiting = await load("prefixed");
renameSync("network/onnx", "away");
await assert.rejects(search(waiting), /cannot be used/);
renameSync("away", "network/onnx");
await setTimeout(1100);
assert.deepEqual(await search(waiting), prefixed);
console.log("Pooling and prefixes follow the model's config, and a failed load is tried again.");
