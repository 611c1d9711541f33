// The routes on a port.

import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { messageOf, RecsmithError, UsageError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { isLoopback } from "../base/machine.ts";
import { option } from "../base/option-names.ts";
import { parseOptions } from "../base/options.ts";
import { Admission } from "./admission.ts";
import { type ServeOptions, type ServiceOptions, serveOptions } from "./options.ts";
import { collectProcessMetrics } from "./process-metrics.ts";
import { openService } from "./service.ts";

export interface Server {
  readonly url: string;
  /** Takes no more requests, and finishes those that it has. */
  close(): Promise<void>;
}

/** In milliseconds: how long requests have to finish at shutdown, and to arrive in full. */
const GRACE = 10_000;
const ARRIVAL = 30_000;

/** In a process of its own, it replaces the global `Request` and `Response` with lighter ones, as a host program might not like. */
export async function startServer(folder: string, given: ServeOptions, ownsProcess: boolean): Promise<Server> {
  const { port, host, maxWait, keepAlive, ...options } = parseOptions(serveOptions, given, "options");
  if (!isLoopback(host) && options.apiKey === undefined)
    throw new UsageError(
      `On ${host}, other machines could read and write users' events. Set RECSMITH_API_KEY, or leave ${option("host")} out.`,
    );
  const service = await openService(folder, options as ServiceOptions, new Admission(maxWait));
  const { logger, metrics } = service.setting;
  const server = createServer(
    { requestTimeout: ARRIVAL, connectionsCheckingInterval: 1000, keepAliveTimeout: keepAlive },
    getRequestListener(service.fetch, { overrideGlobalObjects: ownsProcess }),
  );
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    await service.close();
    throw new RecsmithError(
      `The server cannot start: ${messageOf(error)}. Choose another ${option("port")} or ${option("host")}.`,
    );
  }
  const stopMetrics = collectProcessMetrics(metrics.registry);
  const url = `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  logger.info({ url }, "Listening.");

  async function close(): Promise<void> {
    server.prependListener("request", (_, reply) => reply.setHeader("Connection", "close"));
    const timers = [
      setInterval(() => server.closeIdleConnections(), 50),
      setTimeout(() => server.closeAllConnections(), GRACE),
    ];
    await once(server.close(), "close");
    timers.forEach(clearTimeout);
    stopMetrics();
    await service.close();
    logger.info({}, "Stopped.");
  }
  return { url, close: lazy(close) };
}
