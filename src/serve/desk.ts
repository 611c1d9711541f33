// What every route does around its own work: reads the clock, follows the store, and logs features.

import type { z } from "zod";
import { messageOf } from "../base/errors.ts";
import type { Follower, Owner, View } from "../live/follower.ts";
import type { Answer } from "../live/reads.ts";
import type { Sample } from "../live/sample.ts";
import type { LiveState } from "../live/state.ts";
import type { Batch } from "../live/writes.ts";
import { addDeleted } from "../recommender/deleted.ts";
import type { Metrics } from "./metrics.ts";
import type { Logger } from "./options.ts";
import type { REPLIES } from "./schemas.ts";

export interface Setting {
  readonly folder: string;
  readonly logFeatures: number;
  readonly logger: Logger;
  readonly metrics: Metrics;
}

export const standingOf = ({ state, outage }: Omit<View, "entries">) => ({
  model: state.served.id,
  position: state.position,
  ...(outage && { degraded: `${outage} Until it is back, answers lack live events, and writes are refused.` }),
});

export class Desk {
  readonly follower: Follower;
  readonly #setting: Setting;
  #masking: Promise<unknown> = Promise.resolve();

  constructor(follower: Follower, setting: Setting) {
    this.follower = follower;
    this.#setting = setting;
  }

  /** The result goes under `name` or, without one, gives its own fields. */
  async read(
    name: string | undefined,
    owner: Owner,
    answer: (view: View, now: number) => Answer<object>,
  ): Promise<object> {
    const { logFeatures, metrics } = this.#setting;
    const { result, standing, sample } = await this.follower.read(owner, (view) => {
      const now = Date.now();
      const [{ result, sample }, standing] = [answer(view, now), standingOf(view)];
      // A state that is being mended is known to differ from the log.
      const isLogged = Math.random() < logFeatures && !view.outage && !view.state.stale;
      const sampled = isLogged ? sample?.() : undefined;
      return { result, standing, sample: sampled && { ...standing, time: now, ...sampled } };
    });
    if (standing.degraded) metrics.degraded.inc();
    if (sample) this.#log(sample);
    return { ...(name === undefined ? result : { [name]: await result }), ...standing };
  }

  async write(batchOf: (state: LiveState, now: number) => Batch): Promise<z.output<typeof REPLIES.receipt>> {
    const { entries, notes } = batchOf(this.follower.state, Date.now());
    const { stored, position } = await this.follower.append(entries);
    this.#setting.metrics.stored.inc({ type: entries[0]?.type ?? "event" }, stored);
    // The next request would otherwise pay for it. If this fails, that one finds out.
    this.follower.catchUp().catch(() => {});
    return { stored, duplicates: entries.length - stored, position, ...(notes.length > 0 && { notes: [...notes] }) };
  }

  /** Lists the deleted users in the model's folder. Gives what went wrong, if anything: a folder may be read-only. */
  maskDeleted(): Promise<string | undefined> {
    const { folder, logger } = this.#setting;
    const done = this.#masking.then(async () => {
      try {
        await this.follower.catchUp();
        const { served, people } = this.follower.state;
        if (served.task !== "features") await addDeleted(folder, people.deleted);
        return undefined;
      } catch (error) {
        const fault = `Deleted users are masked in this server, but not in the model's folder: ${messageOf(error)} Give train the --store to keep them out.`;
        logger.warn({}, fault);
        return fault;
      }
    });
    this.#masking = done;
    return done;
  }

  #log(sample: Sample): void {
    const { logger, metrics } = this.#setting;
    this.follower.record(JSON.stringify(sample), sample.users).then(
      () => metrics.logged.inc(),
      (error) => logger.warn({}, `Served features were not logged. ${messageOf(error)}`),
    );
  }
}
