// recsmith/serve: a model or a fitted plan over HTTP. It never loads DuckDB.

import { lazy } from "../base/lazy.ts";
import type { ServeOptions, ServiceOptions } from "./options.ts";
import { type Server, startServer } from "./server.ts";
import { openService } from "./service.ts";

export type { KafkaOptions } from "../io/kafka.ts";
export type { Logger, ServeOptions, ServiceOptions } from "./options.ts";
export type { Server } from "./server.ts";

export interface Handler {
  /** A standard fetch handler, as Hono's `mount` and most frameworks take. */
  fetch(request: Request, env?: unknown): Promise<Response>;
  /** Stops watching the folder and reading from Kafka, and closes the store. */
  close(): Promise<void>;
}

/** The routes without a server, to mount in an app of your own. */
export async function createHandler(folder: string, options: ServiceOptions = {}): Promise<Handler> {
  const { fetch, close } = await openService(folder, options);
  return { fetch: async (request, env) => fetch(request, env), close: lazy(close) };
}

export const serve = (folder: string, options: ServeOptions = {}): Promise<Server> =>
  startServer(folder, options, false);
