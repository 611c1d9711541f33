import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { BUILT_IN } from "../../src/models/registry.ts";
import { createHandler } from "../../src/serve/index.ts";
import { readContents, writeContents } from "../../src/tasks/contents.ts";

const { report: _, ...pinned } = await readContents(
  fileURLToPath(new URL("../formats/v3/two-stage", import.meta.url)),
  BUILT_IN,
);
const template = mkdtempSync(join(tmpdir(), "shop-"));
await writeContents(template, { ...pinned, settings: { ...pinned.settings, listRules: { deny: ["p3"] } } });
const files = readdirSync(template).map((name) => [name, readFileSync(join(template, name))]);
rmSync(template, { recursive: true });

/** A two-stage model of a simulated shop, with a catalogue, users, sessions, a rule and a config. Its log ends on 25 January 2025. */
export function copyShop(folder) {
  mkdirSync(folder);
  for (const [name, bytes] of files) writeFileSync(join(folder, name), bytes);
  return folder;
}

/** The handler, called as a client would. It is closed when the test ends. */
export async function open(folder, options = {}) {
  const lines = [];
  const hear = (level) => (fields, message) => lines.push({ level, message, ...fields });
  const logger = { info: hear("info"), warn: hear("warn"), error: hear("error") };
  const handler = await createHandler(folder, { logger, ...options });
  onTestFinished(() => handler.close());
  async function call(method, path, body, headers) {
    const sent = typeof body === "string" ? body : JSON.stringify(body);
    const request = new Request(new URL(path, "http://localhost"), {
      method,
      body: sent,
      headers: { "content-type": "application/json", ...headers },
    });
    const reply = await handler.fetch(request);
    const text = await reply.text();
    return { ...(text.startsWith("{") ? JSON.parse(text) : { text }), status: reply.status };
  }
  const post = (path, body, headers) => call("POST", path, body, headers);
  /** For a call that must succeed. */
  async function ask(name, body) {
    const reply = await post(`/v1/${name}`, body);
    if (reply.status !== 200) throw new Error(`${reply.status}: ${reply.error}`);
    return reply;
  }
  return {
    ...handler,
    lines,
    post,
    ask,
    get: (path, headers) => call("GET", path, undefined, headers),
    remove: (path) => call("DELETE", path),
    send: (...events) => ask("events", { events }),
    list: async (request) => (await ask("recommend", request)).items.map(({ item }) => item),
  };
}
