// What every route does around its own work: reads the clock, follows the store, and logs features.

import type { z } from "zod";
import { Draft } from "../base/atomic.ts";
import { messageOf } from "../base/errors.ts";
import { sessionOf } from "../base/ids.ts";
import { option } from "../base/option-names.ts";
import { draftChanges } from "../dataset/intake/changes.ts";
import type { Registry } from "../models/registry.ts";
import type { Follower, View } from "../online/follower.ts";
import type { LoggedRequest } from "../online/logged-request.ts";
import { type Owner, ownersOf } from "../online/owner.ts";
import { describeList, userExport } from "../online/profiles.ts";
import type { Answer } from "../online/reads.ts";
import type { Served } from "../online/served.ts";
import type { LiveState } from "../online/state.ts";
import type { WriteBatch } from "../online/writes.ts";
import { topics, topicsOf } from "../store/entries.ts";
import { ownerKey } from "../store/lists/list.ts";
import { listsOf } from "../store/lists/read.ts";
import type { Store } from "../store/store.ts";
import { StoreDown } from "../store/store.ts";
import type { Metrics } from "./metrics.ts";
import type { Logger } from "./options.ts";
import type { REPLIES } from "./schemas.ts";

export interface ServiceContext {
  readonly folder: string;
  readonly registry: Registry;
  readonly logFeatures: number;
  readonly logger: Logger;
  readonly metrics: Metrics;
  /** Throws if the server's options do not suit a model. */
  check(served: Served): void;
}

export const progressOf = ({ state, outage }: Pick<View, "state" | "outage">) => ({
  model: state.served.id,
  position: state.position,
  ...(outage && { degraded: `${outage} Until it is back, answers lack live events, and writes are refused.` }),
});

export class RequestHandler {
  readonly follower: Follower;
  readonly #setting: ServiceContext;
  #noting: Promise<unknown> = Promise.resolve();
  #waiting: Promise<string | undefined> | undefined;
  /** The model, and the last change that its folder was told of. */
  #noted = "";
  #hasWarned = false;

  constructor(follower: Follower, setting: ServiceContext) {
    this.follower = follower;
    this.#setting = setting;
  }

  /** The result goes under `name` or, without one, gives its own fields. */
  async read<Name extends string, Result extends object>(
    name: Name | undefined,
    owner: Owner,
    answer: (view: View, now: number, onNote: (note: string) => void) => Answer<Result>,
    { isWhole = false, isSampled = true } = {},
  ): Promise<Record<Name, Awaited<Result>> & ReturnType<typeof progressOf>> {
    const notes: string[] = [];
    const { logFeatures, metrics } = this.#setting;
    const { result, standing, sample } = await this.follower.read(
      owner,
      (view) => {
        const now = Date.now();
        const { result, sample } = answer(view, now, (note) => notes.push(note));
        const standing = progressOf(view);
        // A state that is being mended, or waits for a recount, is known to differ from the log.
        const isLogged = isSampled && Math.random() < logFeatures && !view.outage && view.state.isExact;
        const sampled = isLogged ? sample?.() : undefined;
        return { result, standing, sample: sampled && { ...standing, time: now, ...sampled } };
      },
      isWhole,
    );
    if (standing.degraded) metrics.degraded.inc();
    if (sample) this.#log(sample);
    return {
      ...((name === undefined ? result : { [name]: await result }) as Record<Name, Awaited<Result>>),
      ...standing,
      ...(notes.length > 0 && { notes: [...new Set(notes)] }),
    };
  }

  async write(
    batchOf: (state: LiveState, store: Store, now: number) => WriteBatch | Promise<WriteBatch>,
  ): Promise<z.output<typeof REPLIES.receipt>> {
    const { state, store, outage } = this.follower;
    if (outage) throw new StoreDown(outage);
    const { entries, implied = 0, links = [], notes } = await batchOf(state, store, Date.now());
    const receipt = await this.follower.append(entries);
    const { position } = links.length > 0 && receipt.stored > 0 ? await this.follower.append(links) : receipt;
    const stored = receipt.stored - implied;
    this.#setting.metrics.stored.inc({ type: entries.at(-1)?.type ?? "event" }, stored);
    const isChange = entries.some((entry) => topicsOf(entry).includes(topics.changes));
    const fault = isChange ? await this.noteChanges() : undefined;
    // The next request would otherwise pay for it. If this fails, that one finds out.
    if (!isChange) this.follower.catchUp().catch(() => {});
    const all = fault ? [...notes, fault] : [...notes];
    return { stored, duplicates: entries.length - receipt.stored, position, ...(all.length > 0 && { notes: all }) };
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
        const changes = state.changes;
        const noted = `${state.served.id} ${state.changed}`;
        await Draft.with((draft) => draftChanges(draft, folder, changes));
        this.#noted = noted;
        return undefined;
      } catch (error) {
        const fault = `This holds in the server, but could not be noted in the model's folder: ${messageOf(error)} Give train the ${option("store")} to make it hold there.`;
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

  /** All that is held of a user: in the model, in the store, and in the lists and features that were logged. */
  async exportOf(user: string): Promise<object> {
    const samples = (await this.follower.store.records()).map((text): LoggedRequest => JSON.parse(text));
    const { held, ...standing } = await this.read(
      "held",
      { user },
      (view, now) => {
        if (view.outage) throw new StoreDown(view.outage);
        const own = ownersOf(view.state.served, view.owner);
        // A request for several users' rows has others' too.
        const logged = samples.filter(
          ({ users }) => users.some((id) => own.includes(id)) && users.every((id) => own.includes(id) || sessionOf(id)),
        );
        return { result: { ...userExport(view, now), logged, own } };
      },
      { isWhole: true },
    );
    const { own, ...exported } = held;
    const { store, state } = this.follower;
    const lists = await Promise.all([...own, ...held.joined].map((id) => listsOf(store, ownerKey(state.store, id))));
    return { ...exported, lists: lists.flat().map(describeList), ...standing };
  }

  #log(sample: LoggedRequest): void {
    const { logger, metrics } = this.#setting;
    this.follower.record(JSON.stringify(sample), sample.users).then(
      () => metrics.logged.inc(),
      (error) => logger.warn({}, `Served features were not logged. ${messageOf(error)}`),
    );
  }
}
