// Runs the scripts of docs/deploying.md, as that page has them. Each must give the list that the installed library does.

import assert from "node:assert/strict";
import { execFileSync, execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { load } from "recsmith/runtime";

const page = readFileSync("node_modules/recsmith/docs/deploying.md", "utf8");
for (const [, path, code] of page.matchAll(/^\/\/ Needs [^\n]* Save as (\S+)\n(.*?)^```$/gms)) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, code);
}

const request = { user: "u1", n: 3 };
const itemsOf = (list) => list.map(({ item }) => item);
const expected = itemsOf(await (await load("model")).recommend(request));
const KEY = "a-key-for-this-check-only";

/** Runs a server that prints its address, for as long as `use` takes. */
async function withServer(args, use) {
  const env = { ...process.env, PORT: "0", RECSMITH_API_KEY: KEY };
  const child = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "inherit"], timeout: 60_000 });
  const ended = once(child, "exit");
  try {
    for await (const line of createInterface(child.stdout)) {
      const [url] = /http:\/\/127\.0\.0\.1:\d+/.exec(line) ?? [];
      if (url) return await use(url);
    }
    assert.fail(`${args[0]} ended without an address`);
  } finally {
    child.kill();
    await ended;
  }
}

await withServer(["server.js"], async (url) => {
  const post = (key) =>
    fetch(`${url}/recs/v1/recommend`, {
      method: "POST",
      headers: { "content-type": "application/json", authorization: `Bearer ${key}` },
      body: JSON.stringify(request),
    });
  assert.deepEqual(itemsOf((await (await post(KEY)).json()).items), expected);
  assert.equal((await post("another")).status, 401);
});
console.log("Express serves the routes.");

// Outside this folder, so that no node_modules is in reach.
cpSync("model", "../alone/model", { recursive: true });
const [bundling] = /^npx esbuild .*/m.exec(page);
for (const [format, file] of Object.entries({ esm: "function.mjs", cjs: "function.cjs" })) {
  execSync(`${bundling} --format=${format} --outfile=../alone/${file} --log-level=error`, { stdio: "inherit" });
  const call = `import("./${file}").then(({ handler }) => handler({ user: "u1" })).then(JSON.stringify).then(console.log)`;
  assert.deepEqual(itemsOf(JSON.parse(execFileSync(process.execPath, ["-e", call], { cwd: "../alone" }))), expected);
}
console.log("esbuild's bundles run with nothing installed.");

const NEXT = "node_modules/.bin/next";
execFileSync(process.execPath, [NEXT, "build"], { encoding: "utf8" });
await withServer([NEXT, "start", "--hostname", "127.0.0.1", "--port", "0"], async (url) => {
  assert.deepEqual(itemsOf(await (await fetch(`${url}/recommend?user=u1`)).json()), expected);
});
console.log("Next builds and serves the route.");
