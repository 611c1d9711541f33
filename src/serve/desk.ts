// What every route does around its own work: reads the clock, follows the store, and logs features.

import type { z } from "zod";
import { Draft } from "../base/atomic.ts";
import { messageOf } from "../base/errors.ts";
import { sessionOf } from "../base/ids.ts";
import { draftChanges } from "../intake/changes.ts";
import type { Follower, View } from "../live/follower.ts";
import type { Owner } from "../live/owner.ts";
import { ownersOf } from "../live/owner.ts";
import { userExport } from "../live/profiles.ts";
import type { Answer } from "../live/reads.ts";
import type { Sample } from "../live/sample.ts";
import type { LiveState } from "../live/state.ts";
import type { Batch } from "../live/writes.ts";
import { topics, topicsOf } from "../store/entries.ts";
import { StoreDown } from "../store/store.ts";
import type { Metrics } from "./metrics.ts";
import type { Logger } from "./options.ts";
import type { REPLIES } from "./schemas.ts";

export interface Setting {
  readonly folder: string;
  readonly logFeatures: number;
  readonly logger: Logger;
  readonly metrics: Metrics;
}

export const standingOf = ({ state, outage }: Pick<View, "state" | "outage">) => ({
  model: state.served.id,
  position: state.position,
  ...(outage && { degraded: `${outage} Until it is back, answers lack live events, and writes are refused.` }),
});

export class Desk {
  readonly follower: Follower;
  readonly #setting: Setting;
  #noting: Promise<unknown> = Promise.resolve();
  #waiting: Promise<string | undefined> | undefined;
  /** The model, and the last change that its folder was told of. */
  #noted = "";
  #hasWarned = false;

  constructor(follower: Follower, setting: Setting) {
    this.follower = follower;
    this.#setting = setting;
  }

  /** The result goes under `name` or, without one, gives its own fields. */
  async read(
    name: string | undefined,
    owner: Owner,
    answer: (view: View, now: number, onNote: (note: string) => void) => Answer<object>,
    isWhole = false,
  ): Promise<object> {
    const notes: string[] = [];
    const { logFeatures, metrics } = this.#setting;
    const { result, standing, sample } = await this.follower.read(
      owner,
      (view) => {
        const now = Date.now();
        const [{ result, sample }, standing] = [answer(view, now, (note) => notes.push(note)), standingOf(view)];
        // A state that is being mended is known to differ from the log.
        const isLogged = Math.random() < logFeatures && !view.outage && !view.state.stale;
        const sampled = isLogged ? sample?.() : undefined;
        return { result, standing, sample: sampled && { ...standing, time: now, ...sampled } };
      },
      isWhole,
    );
    if (standing.degraded) metrics.degraded.inc();
    if (sample) this.#log(sample);
    return {
      ...(name === undefined ? result : { [name]: await result }),
      ...standing,
      ...(notes.length > 0 && { notes }),
    };
  }

  async write(batchOf: (state: LiveState, now: number) => Batch): Promise<z.output<typeof REPLIES.receipt>> {
    const { entries, notes } = batchOf(this.follower.state, Date.now());
    const { stored, position } = await this.follower.append(entries);
    this.#setting.metrics.stored.inc({ type: entries[0]?.type ?? "event" }, stored);
    const isChange = entries.some((entry) => topicsOf(entry).includes(topics.changes));
    const fault = isChange ? await this.noteChanges() : undefined;
    // The next request would otherwise pay for it. If this fails, that one finds out.
    if (!isChange) this.follower.catchUp().catch(() => {});
    const all = fault ? [...notes, fault] : [...notes];
    return { stored, duplicates: entries.length - stored, position, ...(all.length > 0 && { notes: all }) };
  }

  /** Notes the store's deletions, hidings and edits of items in the model's folder. Gives what went wrong, if anything: a folder may be read-only. */
  noteChanges(): Promise<string | undefined> {
    // Those who come while one is waiting its turn share it.
    this.#waiting ??= this.#noting.then(async () => {
      this.#waiting = undefined;
      const { folder, logger } = this.#setting;
      try {
        await this.follower.catchUp();
        const { state } = this.follower;
        const [changes, noted] = [state.changes, `${state.served.id} ${state.changed}`];
        await Draft.with((draft) => draftChanges(draft, folder, changes));
        this.#noted = noted;
        return undefined;
      } catch (error) {
        const fault = `This holds in the server, but could not be noted in the model's folder: ${messageOf(error)} Give train the --store to make it hold there.`;
        if (!this.#hasWarned) logger.warn({}, fault);
        this.#hasWarned = true;
        this.#noted = `${this.follower.state.served.id} ${this.follower.state.changed}`;
        return fault;
      }
    });
    this.#noting = this.#waiting;
    return this.#waiting;
  }

  /** Whether the folder has yet to hear of a change, as one that another replica took, or after a new model was copied over it. */
  get hasUnnoted(): boolean {
    const { served, changed } = this.follower.state;
    return changed > 0 && this.#noted !== `${served.id} ${changed}`;
  }

  /** All that is held of a user: in the model, in the store, and in the features that were logged. */
  async exportOf(user: string): Promise<object> {
    const samples = (await this.follower.store.records()).map((text): Sample => JSON.parse(text));
    return this.read(
      undefined,
      { user },
      (view, now) => {
        if (view.outage) throw new StoreDown(view.outage);
        const own = ownersOf(view.state.served, view.owner);
        // A request for several users' rows has others' too.
        const logged = samples.filter(
          ({ users }) => users.some((id) => own.includes(id)) && users.every((id) => own.includes(id) || sessionOf(id)),
        );
        return { result: { ...userExport(view, now), logged } };
      },
      true,
    );
  }

  #log(sample: Sample): void {
    const { logger, metrics } = this.#setting;
    this.follower.record(JSON.stringify(sample), sample.users).then(
      () => metrics.logged.inc(),
      (error) => logger.warn({}, `Served features were not logged. ${messageOf(error)}`),
    );
  }
}
