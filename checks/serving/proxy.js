// One address on loopback in front of a database, as a managed service has.

import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";

export async function startProxy(firstPort, onFinished = onTestFinished) {
  const sockets = new Set();
  let target = firstPort;
  const server = createServer((near) => {
    const far = connect(target, "127.0.0.1");
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    far.on("error", () => near.destroy());
    near.pipe(far).pipe(near);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  function cut() {
    for (const socket of sockets) socket.destroy();
    sockets.clear();
  }
  onFinished(() => {
    cut();
    server.close();
  });
  return {
    port: server.address().port,
    /** Closes those that are open. */
    cut,
    /** New connections go there. Those that are open stay where they are. */
    leadTo(port) {
      target = port;
    },
    /** Those that are open carry nothing more, and are not closed, as when a firewall forgets them. */
    silence() {
      for (const socket of sockets) socket.unpipe().pause();
    },
  };
}
