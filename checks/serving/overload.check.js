import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout } from "node:timers/promises";
import { afterAll, expect, test } from "vitest";
import { useFolder } from "../../test/support/harness.js";
import { copyShop } from "../../test/support/serving.js";
import { killAll, startServer, until } from "./processes.js";

const { fresh } = useFolder();
afterAll(killAll);
const start = (...flags) => startServer(copyShop(fresh("model")), ["--log-level", "warn", ...flags]);
const listsOf = async (server) => (await server.get("/v1/stats")).rows[0]?.lists ?? 0;

/** Connections that are open, each with a function that sends a request for a list and gives the reply. */
function callers({ url }, count) {
  const body = JSON.stringify({ user: "u1", explain: true });
  const request = `POST /v1/recommend HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
  return Promise.all(
    Array.from({ length: count }, async () => {
      const socket = connect(new URL(url).port, "127.0.0.1").on("error", () => {});
      await once(socket, "connect");
      return {
        socket,
        send: () => new Promise((sent) => socket.write(request, sent)),
        reply: once(socket, "data").then(String, () => ""),
      };
    }),
  );
}

/** The server is held still meanwhile, so that it finds them all at once. */
async function sendAtOnce(server, all, then = () => {}) {
  await setTimeout(200);
  server.signal("SIGSTOP");
  await Promise.all(all.map(({ send }) => send()));
  then();
  server.signal("SIGCONT");
}

test("past its bound a server refuses, says that it is not ready, and then recovers", async () => {
  const server = await start();
  expect((await server.get("/ready")).status).toBe(200);
  const all = await callers(server, 500);
  await sendAtOnce(server, all);
  await Promise.race(all.map(({ reply }) => reply));
  expect([(await server.get("/ready")).status, (await server.get("/health")).status]).toEqual([503, 200]);
  const replies = await Promise.all(all.map(({ reply }) => reply));
  const answered = replies.filter((reply) => reply.startsWith("HTTP/1.1 200")).length;
  expect(answered).toBeGreaterThanOrEqual(64);
  expect(replies.filter((reply) => /^HTTP\/1.1 503.*retry-after: 1/is.test(reply))).toHaveLength(500 - answered);
  expect(answered).toBeLessThan(500);
  expect(await listsOf(server)).toBe(answered);
  await until(async () => (await server.get("/ready")).status === 200);
  for (const { socket } of all) socket.destroy();
});

test("it does no work for clients that have gone", async () => {
  const server = await start("--max-wait", "1m");
  const all = await callers(server, 300);
  await sendAtOnce(server, all, () => {
    for (const { socket } of all) socket.destroy();
  });
  expect(await listsOf(server)).toBeLessThan(10);
});

test("an idle server reports no lag that it lacks, and keeps connections as long as it is told", async () => {
  const server = await start("--keep-alive", "10m");
  await setTimeout(500);
  const { text } = await server.get("/metrics");
  expect(Number(/^nodejs_eventloop_lag_min_seconds (.*)$/m.exec(text)[1])).toBeLessThan(0.015);
  const [{ send, reply, socket }] = await callers(server, 1);
  await send();
  expect(await reply).toMatch(/Keep-Alive: timeout=600/);
  socket.destroy();
});
