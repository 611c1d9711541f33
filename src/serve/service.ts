import { pino } from "pino";
import { UsageError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { option } from "../base/option-names.ts";
import { parseOptions } from "../base/options.ts";
import { onLoadFailure } from "../base/retry.ts";
import { registryWith } from "../models/plugins/plugins.ts";
import { Experiment } from "../online/lists/experiment.ts";
import { ListLog } from "../online/lists/log.ts";
import { retention } from "../online/retention.ts";
import type { Served } from "../online/served.ts";
import { SnapshotKeeper } from "../online/snapshots.ts";
import { checkShelves } from "../pipeline/request.ts";
import { openStore, usualStore } from "../store/open.ts";
import { StoreDown } from "../store/store.ts";
import type { Admission } from "./admission.ts";
import { makeApp } from "./app.ts";
import { RequestHandler } from "./handler.ts";
import { readTopicId } from "./kafka/client.ts";
import { KafkaFeed } from "./kafka/feed.ts";
import { ListService } from "./lists.ts";
import { makeMetrics } from "./metrics.ts";
import { HOLDOUT, type Logger, type ParsedVariants, type ServiceOptions, serviceOptions } from "./options.ts";
import { Repeater } from "./repeater.ts";
import { followAll, loadFolders } from "./variants.ts";
import { Watcher } from "./watcher.ts";

/** A reader of the log that falls this far behind loses lines, and holds no request up. */
const LOG_BUFFER_BYTES = 1 << 22;
/** A pipe keeps a write of this size whole, so workers' lines never mix. */
const WHOLE_WRITE_BYTES = 4096;
/** A write for each line would take a sixteenth of a list's time. */
const LOG_BATCH = { minLength: WHOLE_WRITE_BYTES / 2, periodicFlush: 100 };

const standardError = lazy(() =>
  pino.destination({ dest: 2, sync: false, maxLength: LOG_BUFFER_BYTES, maxWrite: WHOLE_WRITE_BYTES, ...LOG_BATCH }),
);

const usualLogger = (level: string): Logger =>
  pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      hooks: {
        // A warning may be the last line before the process is killed, so it does not wait for a batch.
        logMethod(line, write, severity) {
          write.apply(this, line);
          if (severity >= pino.levels.values.warn) this.flush();
        },
      },
    },
    standardError(),
  );

function experimentOf(variants: ParsedVariants): Experiment | undefined {
  const shares = Object.entries(variants).map(([name, { model, share }]) => ({
    name,
    share,
    isHoldout: model === HOLDOUT,
  }));
  return shares.length > 0 ? new Experiment(shares) : undefined;
}

export async function openService(folder: string, given: ServiceOptions, admission?: Admission) {
  const options = parseOptions(serviceOptions, given, "options");
  const { variants = {}, shelves } = options;
  const experiment = experimentOf(variants);
  const [needy] = (["variants", "explore", "maxIgnored"] as const).filter((name) =>
    name === "variants" ? experiment : options[name],
  );
  if (needy && options.keepLists === 0)
    throw new UsageError(`${option(needy)} needs logged lists, which ${option("keepLists", 0)} turns off.`);
  function check({ ranking }: Served): void {
    if (ranking) checkShelves(ranking.pipeline.context, shelves);
    else if (experiment) throw new UsageError(`${option("variants")} is for models that make lists.`);
  }
  // Before the models, which may take long to load.
  if (options.kafka) await readTopicId(options.kafka);
  const registry = registryWith(options.plugins);
  const folders = await loadFolders(folder, variants, registry, check);
  const store = await openStore(options.store ?? usualStore(folder), { create: true, plugins: options.plugins });
  const followers = await followAll(folders, store);

  const log = new ListLog(store, options);
  const logger = options.logger ?? usualLogger(options.logLevel);
  const { apiKey, guardedByApp, logFeatures } = options;
  const setting = {
    apiKey,
    guardedByApp,
    logFeatures,
    folder,
    registry,
    check,
    logger,
    metrics: makeMetrics(followers[0], log),
  };
  const repeater = new Repeater(logger);
  const models = folders.map(({ variant, folder: own }, place) => {
    const handler = new RequestHandler(followers[place], { ...setting, folder: own });
    return { variant, handler, watcher: new Watcher(handler, { ...setting, folder: own }, repeater) };
  });
  const lists = new ListService(new Map(models.map(({ variant, handler }) => [variant, handler])), log, {
    ...options,
    experiment,
  });
  const unlessDown = (work: Promise<void>) =>
    work.catch((error) => {
      if (!(error instanceof StoreDown)) throw error;
    });
  for (const work of [() => log.flush(), () => log.settle(repeater.signal)])
    repeater.repeat(async () => (followers[0].outage ? undefined : unlessDown(work())));
  for (const follower of followers) {
    const keeper = new SnapshotKeeper(follower, options.snapshotEvery, repeater.signal);
    repeater.repeat(() => keeper.keep());
    repeater.repeat(() => keeper.recount());
  }
  const followed = folders.map(({ folder: own }, place) => ({ folder: own, follower: followers[place] }));
  if (options.keepEvents !== undefined) repeater.repeat(retention(followed, options.keepEvents, repeater.signal));
  if (options.kafka) new KafkaFeed(options.kafka, models[0].handler, setting, repeater);
  const app = makeApp(
    { ...models[0], lists, models, experiment, metrics: setting.metrics, options },
    setting,
    admission,
  );
  const stopListening = onLoadFailure((message) => logger.error({}, message));
  return {
    setting,
    fetch: (request: Request, env?: unknown) => app.fetch(request, env),
    async close(): Promise<void> {
      stopListening();
      const stopped = repeater.stop();
      for (const follower of followers) follower.stop();
      await stopped;
      await Promise.all([unlessDown(log.flush()), ...followers.map((follower) => follower.finish())]).finally(() =>
        store.close(),
      );
    },
  };
}
