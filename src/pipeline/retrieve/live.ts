// The retrievers that follow the log, and each user's last few events, which is all that they need to know of users.

import { lazy } from "../../base/lazy.ts";
import { historyOf } from "../../dataset/histories.ts";
import type { LiveEvent, LiveRetriever } from "../../models/model.ts";
import type { Registry } from "../../models/registry.ts";
import type { Dataset } from "../dataset.ts";
import { fittedRetrievers } from "./fitted.ts";

const RECENT_EVENTS = 20;
/** The last events are kept for at least so many of the latest users, and at most twice as many. */
const RECENT_USERS = 50_000;

export class LiveRetrievers {
  readonly #trained: Dataset;
  readonly #members = new Map<string, () => LiveRetriever>();
  /** When the newer is full, the older is dropped. A user who returns moves to the newer. */
  #newer = new Map<string, LiveEvent[]>();
  #older = new Map<string, LiveEvent[]>();

  constructor(trained: Dataset, registry: Registry) {
    this.#trained = trained;
    if (!trained.contents.settings.follows) return;
    for (const [
      name,
      {
        retriever: { follow },
        arrays,
        options,
      },
    ] of fittedRetrievers(trained.contents, registry))
      if (follow)
        this.#members.set(
          name,
          lazy(() => follow(arrays, options)),
        );
  }

  get isEmpty(): boolean {
    return this.#members.size === 0;
  }

  /** Undefined for one that stays as it was trained. */
  get(name: string): LiveRetriever | undefined {
    return this.#members.get(name)?.();
  }

  /** One that is not the model's own, but is to see the same events. */
  add(name: string, retriever: LiveRetriever): void {
    this.#members.set(name, () => retriever);
  }

  /** `owner` is the user or the guest, if the event has either. */
  observe(owner: string | null, event: LiveEvent): void {
    if (this.isEmpty) return;
    const recent = owner === null ? [] : this.#recentOf(owner);
    for (const member of this.#members.values()) member().observe(event, recent);
    recent.splice(recent.findLastIndex(({ time }) => time <= event.time) + 1, 0, event);
    if (recent.length > RECENT_EVENTS) recent.shift();
  }

  #recentOf(owner: string): LiveEvent[] {
    const recent = this.#newer.get(owner) ?? this.#older.get(owner) ?? this.#trainedOf(owner);
    this.#newer.set(owner, recent);
    if (this.#newer.size >= RECENT_USERS) {
      this.#older = this.#newer;
      this.#newer = new Map();
    }
    return recent;
  }

  #trainedOf(owner: string): LiveEvent[] {
    const place = this.#trained.userIndex.get(owner);
    if (place === undefined) return [];
    const { item, time, quantity } = historyOf(this.#trained.contents.histories, place);
    const recent: LiveEvent[] = [];
    for (let event = item.length - 1; event >= 0 && recent.length < RECENT_EVENTS; event--)
      if (quantity[event] > 0) recent.push({ item: item[event], time: time[event] });
    return recent.reverse();
  }
}
