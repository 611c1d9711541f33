// Real servers and a real Redis, on loopback, for checks and benchmarks. Whatever is still running ends with this process.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { createServer } from "node:net";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const running = new Set();
export function killAll() {
  for (const child of running) child.kill("SIGKILL");
}
process.on("exit", killAll);

/** Done when its stdout matches. */
export async function start(program, args, ready, options = {}) {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"], ...options });
  const closed = once(child, "close").finally(() => running.delete(child));
  running.add(child);
  let out = "";
  let log = "";
  child.stderr?.on("data", (text) => {
    log = (log + text).slice(-100_000);
  });
  const found = await new Promise((resolve, reject) => {
    child.stdout.on("data", (text) => {
      out += text;
      if (ready.test(out)) resolve(ready.exec(out)[0]);
    });
    closed.then(([status]) => reject(new Error(`It ended with status ${status}: ${out}${log}`)), reject);
  });
  const stop = async (signal = "SIGTERM") => {
    child.kill(signal);
    return (await closed)[0];
  };
  return { found, pid: child.pid, log: () => log, signal: (name) => child.kill(name), stop };
}

const agent = new Agent({ keepAlive: true });

export function call(url, method, body, headers) {
  return new Promise((resolve, reject) => {
    const options = { agent, method, headers: { "content-type": "application/json", ...headers } };
    const asked = request(url, options, (reply) => {
      let text = "";
      reply.setEncoding("utf8").on("error", reject);
      reply.on("data", (part) => {
        text += part;
      });
      reply.on("end", () =>
        resolve({ ...(text.startsWith("{") ? JSON.parse(text) : { text }), status: reply.statusCode }),
      );
    });
    asked.on("error", reject).end(body && JSON.stringify(body));
  });
}

export const clientOf = (url) => ({
  url,
  post: (path, body, headers) => call(url + path, "POST", body, headers),
  get: (path, headers) => call(url + path, "GET", undefined, headers),
  remove: (path) => call(url + path, "DELETE"),
});

export const childrenOf = (pid) =>
  (readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? []).map(Number);

/** With one worker, unless the flags ask for more. */
export async function startServer(folder, flags = [], options = {}) {
  const server = await start(
    process.execPath,
    [CLI, "serve", folder, "--port", "0", "--workers", "1", ...flags],
    /http:\S+(?=\n)/,
    options,
  );
  return { ...server, ...clientOf(server.found) };
}

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

export const DURABLE = ["--appendonly", "yes", "--appendfsync", "always"];

export async function startRedis(folder, settings = DURABLE, port = undefined) {
  const own = port ?? (await freePort());
  mkdirSync(folder, { recursive: true });
  const args = ["--bind", "127.0.0.1", "--port", `${own}`, "--dir", folder, "--save", "", ...settings];
  const redis = await start("redis-server", args, /Ready to accept/);
  return {
    ...redis,
    port: own,
    url: `redis://127.0.0.1:${own}`,
    again: (other = settings) => startRedis(folder, other, own),
  };
}

export async function until(test, patience = 15_000) {
  for (const end = Date.now() + patience; !(await test()); await setTimeout(20))
    if (Date.now() > end) throw new Error(`Waited in vain for ${test}`);
}
