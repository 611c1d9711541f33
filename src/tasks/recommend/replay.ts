// Later events, given to a model one by one as a server would get them, with requests in between.

import { range } from "../../base/grouping.ts";
import { countAtMost } from "../../base/sorted.ts";
import { type Histories, type History, sliceOf } from "../../dataset/histories.ts";
import type { PlanRoles } from "../../pipeline/config.ts";
import { configOf } from "../../pipeline/config.ts";
import type { ModelContext } from "../../pipeline/context.ts";
import { type LabelledEvent, LiveModel } from "../../pipeline/live.ts";
import { type ListRequest, type RequestOptions, requestBuilder } from "../../pipeline/request.ts";
import { userContextOf } from "../../pipeline/user.ts";

/** The later events, as a config's plan observes them. */
export type ConfigRows = readonly Readonly<Record<string, unknown>>[];

/** An event is named by its place in the later histories. */
export class Replay {
  readonly model: LiveModel;
  readonly later: Histories;
  /** The events by time. */
  readonly order: Int32Array;
  readonly #roles: PlanRoles;
  /** By time. A user's last is the context of their request. */
  readonly #rows: ConfigRows;
  readonly #lastRows = new Map<unknown, ConfigRows[number]>();
  #observed = 0;
  #observedRows = 0;
  #latest: number | undefined;

  constructor(trained: ModelContext, later: Histories, rows: ConfigRows = []) {
    const { time } = later;
    const edits = [
      ...[...trained.edited].map(([id, attributes]) => ({ id, attributes })),
      ...[...trained.denied].map((id) => ({ id, attributes: {}, hidden: true })),
    ];
    this.model = new LiveModel(trained, { edits: edits.map((edit) => ({ type: "item", replaces: {}, ...edit })) });
    this.later = later;
    this.#roles = configOf(trained)?.roles ?? {};
    this.#rows = rows
      .filter((row) => this.#timeOf(row) >= trained.dataset.now())
      .sort((a, b) => this.#timeOf(a) - this.#timeOf(b));
    this.order = range(time.length).sort((a, b) => time[a] - time[b] || a - b);
  }

  userOf(event: number): number {
    return countAtMost(this.later.offsets, event) - 1;
  }

  /** Whether it is the first of its user's events at its time. */
  startsTurn(event: number): boolean {
    const { offsets, time } = this.later;
    return event === offsets[this.userOf(event)] || time[event] > time[event - 1];
  }

  /** Gives the model every event before this time. */
  advanceTo(time: number): void {
    for (; this.later.time[this.order[this.#observed]] < time; this.#observed++) {
      const event = this.#eventAt(this.order[this.#observed]);
      this.model.observe(event);
      this.#latest = event.time;
    }
    for (; this.#timeOf(this.#rows[this.#observedRows]) < time; this.#observedRows++) {
      const row = this.#rows[this.#observedRows];
      this.model.plan?.observe(row);
      this.#lastRows.set(row[this.#roles.user ?? ""], row);
    }
  }

  /** The request of this event's user, who has had their events from before its time. Without a `date`, it comes just after those. */
  requestBefore(event: number, date: number | undefined, options: RequestOptions = {}): ListRequest {
    const { users, offsets, time } = this.later;
    const user = this.userOf(event);
    const earlier: LabelledEvent[] = [];
    for (let own = offsets[user]; time[own] < time[event]; own++) earlier.push(this.#eventAt(own));
    const { context, dataset } = this.model.pipeline;
    const events = this.model.historyOf(earlier);
    const at = Math.max(
      dataset.now(),
      date === undefined ? (events.time.at(-1) ?? 0) + 1 : this.model.clock.read(date),
    );
    const userContext = userContextOf(dataset, { user: users[user], events });
    return requestBuilder(
      context,
      { ...options, context: this.#lastRows.get(users[user]) },
      { at, date: date ?? at, latest: this.#latest },
    )(userContext);
  }

  /** This event and its user's later ones, with the later histories' own numbers for their items. */
  futureFrom(event: number): History {
    return sliceOf(this.later, event, this.later.offsets[this.userOf(event) + 1]);
  }

  /** The model's number for an item of the later histories, or -1. */
  numberOf(item: number): number {
    return this.model.pipeline.dataset.itemIndex.get(this.later.items[item]) ?? -1;
  }

  #timeOf(row: ConfigRows[number] | undefined): number {
    return Number(row?.[this.#roles.time ?? ""] ?? Number.NaN);
  }

  #eventAt(event: number): LabelledEvent {
    const { users, items, item, time, eventWeight, quantity } = this.later;
    return {
      owner: users[this.userOf(event)],
      item: items[item[event]],
      time: time[event],
      eventWeight: eventWeight[event],
      quantity: quantity[event],
    };
  }
}
