// The retrievers that follow the log, and each user's last few events, which is all that they need to know of users.

import { Dictionary } from "../../base/dictionary.ts";
import { lazy } from "../../base/lazy.ts";
import type { SavedBy } from "../../base/restorable.ts";
import { historyOf } from "../../dataset/histories.ts";
import type { LiveEvent, LiveRetriever } from "../../models/model.ts";
import type { Registry } from "../../models/registry.ts";
import type { Dataset } from "../dataset.ts";
import { fittedRetrievers } from "./fitted.ts";

const RECENT_EVENTS = 20;
/** The last events are kept for at least so many of the latest users, and at most twice as many. */
const RECENT_USERS = 50_000;

type RecentEvents = Map<string, LiveEvent[]>;

/** In columns, which are written and read many times faster than objects. */
function packRecent(recent: RecentEvents) {
  const sizes = new Uint8Array(Array.from(recent.values(), ({ length }) => length));
  const items = new Int32Array(sizes.reduce((sum, size) => sum + size, 0));
  const times = new Float64Array(items.length);
  const codes = new Int32Array(items.length);
  const sessions = new Dictionary();
  let at = 0;
  for (const events of recent.values())
    for (const { item, time, session } of events) {
      items[at] = item;
      times[at] = time;
      codes[at++] = session === undefined ? -1 : sessions.add(session);
    }
  return { owners: [...recent.keys()], sizes, items, times, codes, sessions: sessions.texts };
}

function unpackRecent({ owners, sizes, items, times, codes, sessions }: ReturnType<typeof packRecent>): RecentEvents {
  const recent: RecentEvents = new Map();
  let at = 0;
  for (const [place, owner] of owners.entries()) {
    const events: LiveEvent[] = [];
    for (const end = at + sizes[place]; at < end; at++)
      events.push({ item: items[at], time: times[at], session: codes[at] < 0 ? undefined : sessions[codes[at]] });
    recent.set(owner, events);
  }
  return recent;
}

export class LiveRetrievers {
  readonly #trained: Dataset;
  readonly #members = new Map<string, () => LiveRetriever>();
  /** When the newer is full, the older is dropped. A user who returns moves to the newer. */
  #newer: RecentEvents = new Map();
  #older: RecentEvents = new Map();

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

  save() {
    return {
      counts: Array.from(this.#members.values(), (member) => member().counts.save()),
      newer: packRecent(this.#newer),
      older: packRecent(this.#older),
    };
  }

  restore({ counts, newer, older }: SavedBy<LiveRetrievers>): void {
    for (const [place, member] of [...this.#members.values()].entries()) member().counts.restore(counts[place]);
    this.#newer = unpackRecent(newer);
    this.#older = unpackRecent(older);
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
