import { pino } from "pino";
import { parseOptions } from "../base/options.ts";
import { BUILT_IN } from "../models/registry.ts";
import { Follower } from "../online/follower.ts";
import { openStore, usualStore } from "../store/open.ts";
import { makeApp } from "./app.ts";
import { RequestHandler } from "./handler.ts";
import { type Metrics, makeMetrics } from "./metrics.ts";
import { type Logger, type ServiceOptions, serviceOptions } from "./options.ts";
import { readyToServe, Watcher } from "./watcher.ts";

/** A reader of the log that falls this far behind loses lines, and holds no request up. */
const LOG_BUFFER_BYTES = 1 << 22;

export async function openService(folder: string, given: ServiceOptions) {
  const options = parseOptions(serviceOptions, given, "options");
  const served = await readyToServe(folder, BUILT_IN);
  const store = await openStore(options.store ?? usualStore(folder), { create: true });
  const follower = await Follower.start(served, store).catch(async (error) => {
    await store.close();
    throw error;
  });
  const logger: Logger =
    options.logger ??
    pino(
      {
        level: options.logLevel,
        base: undefined,
        timestamp: pino.stdTimeFunctions.isoTime,
        formatters: { level: (level) => ({ level }) },
      },
      pino.destination({ dest: 2, sync: false, maxLength: LOG_BUFFER_BYTES }),
    );
  const metrics: Metrics = makeMetrics(follower);
  const setting = { ...options, folder, registry: BUILT_IN, logger, metrics };
  const handler = new RequestHandler(follower, setting);
  const watcher = new Watcher(handler, setting);
  const app = makeApp(handler, watcher, setting);
  return {
    setting,
    fetch: (request: Request, env?: unknown) => app.fetch(request, env),
    async close(): Promise<void> {
      const stopped = watcher.stop();
      follower.stop();
      await stopped;
      await follower.close();
    },
  };
}
