// What a server does between requests: follows the store, and takes a new model when its folder has one.

import { stat } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate, setTimeout } from "node:timers/promises";
import { messageOf } from "../base/errors.ts";
import { listFiles, readHeading } from "../base/folder.ts";
import { someOf } from "../base/grouping.ts";
import { counted } from "../base/words.ts";
import { LIMITS } from "../live/limits.ts";
import { idOf, openServed, type Served } from "../live/served.ts";
import { StoreDown } from "../store/store.ts";
import type { Desk, Setting } from "./desk.ts";

/** In milliseconds. The folder is polled, since a watch sees neither a link that is moved nor a network drive. */
const TURN = 250;
const WARMING_REQUESTS = 100;

/** Loaded, and tried on a few of its users, so that the first requests find everything made and compiled. */
export async function readyToServe(folder: string): Promise<Served> {
  const served = await openServed(folder);
  const lists = served.ranking?.lists;
  for (const user of someOf(lists?.contents.histories.users ?? [], WARMING_REQUESTS)) {
    lists?.personal(lists.world.person(user), { n: 10 });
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
  readonly #desk: Desk;
  readonly #setting: Setting;
  readonly #stopping = new AbortController();
  readonly #loops: Promise<unknown>;
  #refused: string | undefined;

  constructor(desk: Desk, setting: Setting) {
    this.#desk = desk;
    this.#setting = setting;
    desk.follower.onOutage = (reason) =>
      reason
        ? setting.logger.error({}, `${reason} Reads are degraded, and writes refused.`)
        : setting.logger.warn({}, "The store is back.");
    this.#announce();
    this.#loops = Promise.all([this.#repeat(() => this.#follow()), this.#repeat(() => this.#reload())]);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#loops;
  }

  async #repeat(work: () => Promise<void>): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      await work().catch(
        (err) => signal.aborted || this.#setting.logger.error({ err }, "Work between requests failed."),
      );
      await setTimeout(TURN, undefined, { signal, ref: false }).catch(() => {});
    }
  }

  async #follow(): Promise<void> {
    const { follower } = this.#desk;
    await follower.settle().catch((error) => {
      if (!(error instanceof StoreDown)) throw error;
    });
    if (!follower.outage && this.#desk.hasUnnoted) await this.#desk.noteChanges();
  }

  async #reload(): Promise<void> {
    const [{ follower }, { folder, logger, metrics }] = [this.#desk, this.#setting];
    const heading = await readHeading(folder).catch(() => undefined);
    if (heading && idOf(heading.checksum) === follower.state.served.id) {
      this.refusal = this.#refused = undefined;
      return;
    }
    const signature = await signatureOf(folder);
    if (signature === this.#refused || follower.outage) return;
    try {
      await follower.adopt(await readyToServe(folder));
      this.refusal = this.#refused = undefined;
      metrics.loads.inc({ result: "taken" });
      this.#announce();
    } catch (error) {
      if (error instanceof StoreDown || this.#stopping.signal.aborted) return;
      [this.refusal, this.#refused] = [messageOf(error), signature];
      metrics.loads.inc({ result: "refused" });
      logger.error({ model: follower.state.served.id }, `The old model stays in service. ${this.refusal}`);
      return;
    }
    // Its training may not have known of this store.
    await follower.store.scrub(this.#stopping.signal);
  }

  #announce(): void {
    const [{ state, store }, { logger }] = [this.#desk.follower, this.#setting];
    const { id: model, task, frozen } = state.served;
    logger.info({ model, task, store: store.label, position: state.position }, "A model is in service.");
    for (const sentence of frozen) logger.warn({ model }, sentence);
    if (state.served.rows.until > Date.now() + LIMITS.future)
      logger.warn(
        { model },
        `The training files end in the future, at ${new Date(state.served.rows.until).toISOString()}. If their times are local, export them in UTC, or live events cannot be matched with their copies.`,
      );
    if (state.seam.unchecked > 0)
      logger.warn(
        { model },
        `Taken to be in the training files, as they are older than the rows that the folder knows: ${counted(state.seam.unchecked, "stored event")}. Fit with --store to check each.`,
      );
  }
}
