// What a server does between requests: follows the store, and takes a new model when its folder has one.

import { stat } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { messageOf } from "../base/errors.ts";
import { listFiles, readHeading } from "../base/folder.ts";
import { someOf } from "../base/grouping.ts";
import { option } from "../base/option-names.ts";
import { counted } from "../base/words.ts";
import type { Registry } from "../models/registry.ts";
import { LIMITS } from "../online/limits.ts";
import { idOf, openServed, type Served } from "../online/served.ts";
import { assembleRequest } from "../pipeline/request.ts";
import { claimScrub, scrubStore } from "../store/snapshots.ts";
import { StoreDown } from "../store/store.ts";
import type { RequestHandler, ServiceContext } from "./handler.ts";
import type { Repeater } from "./repeater.ts";

const WARMING_REQUESTS = 100;

/** Loaded, and tried on a few of its users, so that the first requests find everything made and compiled. */
export async function readyToServe(folder: string, registry: Registry): Promise<Served> {
  const served = await openServed(folder, registry);
  const pipeline = served.ranking?.pipeline;
  for (const user of someOf(pipeline?.contents.histories.users ?? [], WARMING_REQUESTS)) {
    pipeline?.recommend(assembleRequest(pipeline.context, { user }));
    await setImmediate();
  }
  return served;
}

/** Changes whenever any file does. */
async function signatureOf(folder: string): Promise<string> {
  const files = await listFiles(folder).catch(() => []);
  const stats = await Promise.all(files.map((file) => stat(join(folder, file)).catch(() => undefined)));
  return JSON.stringify([files, stats.map((one) => [one?.size, one?.ctimeMs])]);
}

export class Watcher {
  /** Why what the folder now holds is not being served. */
  refusal: string | undefined;
  readonly #handler: RequestHandler;
  readonly #setting: ServiceContext;
  readonly #stopping: AbortSignal;
  #refused: string | undefined;

  constructor(handler: RequestHandler, setting: ServiceContext, repeater: Repeater) {
    this.#stopping = repeater.signal;
    this.#handler = handler;
    this.#setting = setting;
    handler.follower.onOutage = (reason) =>
      reason
        ? setting.logger.error({}, `${reason} Reads are degraded, and writes refused.`)
        : setting.logger.warn({}, "The store is back.");
    handler.follower.onWriteFault = (reason) =>
      reason
        ? setting.logger.error({}, `${reason} Writes are refused.`)
        : setting.logger.warn({}, "The store takes writes again.");
    this.#announce();
    repeater.repeat(() => this.#follow());
    repeater.repeat(() => handler.follower.probe());
    // The folder is polled, since a watch sees neither a link that is moved nor a network drive.
    repeater.repeat(() => this.#reload());
  }

  async #follow(): Promise<void> {
    const { follower } = this.#handler;
    await follower.settle().catch((error) => {
      if (!(error instanceof StoreDown)) throw error;
    });
    if (!follower.outage && this.#handler.hasUnnoted) await this.#handler.noteChanges();
  }

  async #reload(): Promise<void> {
    const { follower } = this.#handler;
    const { folder, logger, metrics } = this.#setting;
    const heading = await readHeading(folder).catch(() => undefined);
    if (heading && idOf(heading.checksum) === follower.state.served.id) {
      this.refusal = this.#refused = undefined;
      return;
    }
    const signature = await signatureOf(folder);
    if (signature === this.#refused || follower.outage) return;
    try {
      const served = await readyToServe(folder, this.#setting.registry);
      this.#setting.check(served);
      await follower.adopt(served);
      this.refusal = this.#refused = undefined;
      metrics.loads.inc({ result: "taken" });
      this.#announce();
    } catch (error) {
      if (error instanceof StoreDown || this.#stopping.aborted) return;
      [this.refusal, this.#refused] = [messageOf(error), signature];
      metrics.loads.inc({ result: "refused" });
      logger.error({ model: follower.state.served.id }, `The old model stays in service. ${this.refusal}`);
      return;
    }
    // Its training may not have known of this store.
    const { store, state } = follower;
    if (await claimScrub(store, state.served.id)) await scrubStore(store, this.#stopping);
  }

  #announce(): void {
    const { state, store } = this.#handler.follower;
    const { logger } = this.#setting;
    const { id: model, task, frozen } = state.served;
    logger.info({ model, task, store: store.label, position: state.position }, "A model is in service.");
    for (const sentence of frozen) logger.warn({ model }, sentence);
    if (state.served.rows.until > Date.now() + LIMITS.future)
      logger.warn(
        { model },
        `The training files end in the future, at ${new Date(state.served.rows.until).toISOString()}. If their times are local, export them in UTC, or live events cannot be matched with their copies.`,
      );
    if (state.deduplicator.unchecked > 0)
      logger.warn(
        { model },
        `Taken to be in the training files, as they are older than the rows that the folder knows: ${counted(state.deduplicator.unchecked, "stored event")}. Fit with ${option("store")} to check each.`,
      );
  }
}
