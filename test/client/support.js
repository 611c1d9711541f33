import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { afterAll, onTestFinished } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { createHandler } from "../../src/serve/index.ts";
import { useFolder } from "../support/harness.js";
import { copyShop } from "../support/serving.js";

export const apiKey = "sesame";

/** One real handler for a file's tests, each of which keeps to its own users and shelves. */
export async function useHandler() {
  const handler = await createHandler(copyShop(useFolder().fresh("model")), { apiKey, logLevel: "silent" });
  afterAll(handler.close);
  const get = async (path) =>
    (await handler.fetch(new Request(`http://localhost${path}`, { headers: { "x-api-key": apiKey } }))).json();
  return {
    ...handler,
    get,
    storedOf: async (user) => (await get(`/v1/users/${user}/export`)).stored,
    listsOn: async (shelf) => (await get("/v1/stats")).rows.find((row) => row.shelf === shelf)?.lists ?? 0,
  };
}

/** What a proxy may do with a request. `pass` hands it to the handler. */
export const faults = {
  dropReply: async (pass, socket) => {
    await pass();
    socket.destroy();
    return new Response();
  },
  holdReply: (pass) => pass().then(() => new Promise(() => {})),
  duplicate: (pass) => pass().then(pass),
  answer: (status, headers) => () => new Response("<h1>A proxy's page</h1>", { status, headers }),
};

/** A loopback proxy before the handler, and a client of it. Each request meets the next of `plan`, if any is left. */
export async function behindProxy(handler, plan = [], options = {}) {
  const arrivals = [];
  const server = createServer(
    getRequestListener(
      async (request, { incoming }) => {
        const { url, method, headers } = request;
        const body = method === "POST" ? await request.text() : undefined;
        arrivals.push({ path: new URL(url).pathname, body, time: performance.now() });
        const pass = () => handler.fetch(new Request(url, { method, headers, body }));
        return plan.length > 0 ? plan.shift()(pass, incoming.socket) : pass();
      },
      { overrideGlobalObjects: false },
    ),
  );
  const listen = (port) => once(server.listen(port, "127.0.0.1"), "listening");
  await listen(0);
  const { port } = server.address();
  const stop = () => server.close().closeAllConnections();
  const lost = [];
  const onError = (error, events) => lost.push({ error, events });
  const url = `http://127.0.0.1:${port}`;
  const client = createClient({ url, apiKey, backoff: 1, batchDelay: 60_000, onError, ...options });
  onTestFinished(() => client.close().finally(stop));
  return { client, arrivals, lost, stop, resume: () => listen(port) };
}
