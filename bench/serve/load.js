// HTTP load at little cost, since it shares the server's cores: bare sockets, each with one request under way.

import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout } from "node:timers/promises";

async function openConnection(url) {
  const { hostname, port } = new URL(url);
  const socket = connect({ host: hostname, port, noDelay: true }).setEncoding("latin1");
  await once(socket, "connect");
  let text = "";
  let answer;
  socket.on("data", (part) => {
    text += part;
    const head = text.indexOf("\r\n\r\n");
    const length = /content-length: (\d+)/i.exec(text)?.[1];
    if (head < 0 || (length ? text.length < head + 4 + Number(length) : !text.endsWith("0\r\n\r\n"))) return;
    const status = Number(text.slice(9, 12));
    text = "";
    answer(status);
  });
  return {
    close: () => socket.destroy(),
    post: ([path, body]) =>
      new Promise((resolve) => {
        const json = JSON.stringify(body);
        answer = resolve;
        socket.write(
          `POST ${path} HTTP/1.1\r\nHost: ${hostname}\r\nContent-Type: application/json\r\nContent-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}`,
        );
      }),
  };
}

const openConnections = (url, count) => Promise.all(Array.from({ length: count }, () => openConnection(url)));

/** Answers a second, with each connection asking again as soon as it has one. `next` gives a path and a body. */
export async function flatOut(url, next, seconds, connections = 16) {
  const all = await openConnections(url, connections);
  const start = performance.now();
  let done = 0;
  await Promise.all(
    all.map(async ({ post, close }) => {
      for (; performance.now() < start + 1000 * seconds; done++) {
        const request = next();
        const status = await post(request);
        if (status !== 200) throw new Error(`${status} for ${JSON.stringify(request).slice(0, 200)}`);
      }
      close();
    }),
  );
  return (1000 * done) / (performance.now() - start);
}

/** Requests go out on a schedule, whether or not the last is back, and each is timed from when it was due. */
export async function atRate(url, next, rate, seconds, connections = 64) {
  const idle = await openConnections(url, connections);
  const waiting = [];
  const times = [];
  let refused = 0;
  async function request(from) {
    const connection = idle.shift() ?? (await new Promise((resolve) => waiting.push(resolve)));
    if ((await connection.post(next())) === 200) times.push(performance.now() - from);
    else refused++;
    if (waiting.length > 0) waiting.shift()(connection);
    else idle.push(connection);
  }
  const replies = [];
  const start = performance.now();
  for (let sent = 0; sent < rate * seconds; sent++) {
    const due = start + (1000 * sent) / rate;
    if (due > performance.now()) await setTimeout(due - performance.now());
    replies.push(request(Math.min(due, performance.now())));
  }
  await Promise.all(replies);
  const completed = (1000 * times.length) / (performance.now() - start);
  for (const { close } of idle) close();
  times.sort((a, b) => a - b);
  const at = (share) => times[Math.floor(share * times.length)];
  return { completed, refused, p50: at(0.5), p99: at(0.99) };
}
