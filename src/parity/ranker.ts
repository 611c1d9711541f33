// The ranker's own features, as training makes them: events are labelled and put in time order by the engine, and then
// counted from the model's first one on. Nothing of a server's state, or of the store's indexes, is used.

import { groupBy } from "../base/grouping.ts";
import { checkpoint, type Run } from "../base/run.ts";
import type { History } from "../data/histories.ts";
import { type Label, labelColumns, numberOrNull, weightOfType } from "../data/labels.ts";
import { type Engine, ORDINAL } from "../engine/engine.ts";
import { batchOf, fetchRows, select } from "../engine/query.ts";
import { column, type Schema } from "../expr/tree.ts";
import { editsOf } from "../intake/changes.ts";
import type { Clock } from "../live/clock.ts";
import { askerOf, hasGuestUsers, ownersOf } from "../live/owner.ts";
import { People } from "../live/people.ts";
import { clockOf } from "../live/ranking.ts";
import { attributesOf } from "../live/reads.ts";
import type { Features, Sample } from "../live/sample.ts";
import type { Served } from "../live/served.ts";
import { Catalogue } from "../recommender/lists/catalogue.ts";
import type { Lists } from "../recommender/lists/lists.ts";
import { Counters } from "../recommender/lists/ranking/counters.ts";
import { PLANNED } from "../recommender/lists/ranking/planned.ts";
import type { Reranker } from "../recommender/lists/ranking/reranker.ts";
import type { EventEntry } from "../store/entries.ts";
import type { Log } from "./log.ts";
import type { Recomputed } from "./tally.ts";

interface Labelled extends Label {
  readonly position: number;
  readonly time: number;
  readonly entry: EventEntry;
  /** False for a guest's event, unless guests are users. */
  readonly isCounted: boolean;
  readonly item?: string;
  /** False for a guest's event from before the model's end. */
  readonly isNew: boolean;
}

type Trained = Required<Served>["ranking"];

async function labelled(engine: Engine, served: Served, { lists }: Trained, log: Log): Promise<Labelled[]> {
  const { form } = served;
  const [events, uncounted] = [
    [...log.guests, ...log.events].sort((a, b) => a.position - b.position),
    new Set(log.guests),
  ];
  const { roles, rules } = lists.contents.settings;
  const rows = events.map(({ row, time }) => {
    const { event, weight, rating } = form.named(row);
    return {
      time,
      event: typeof event === "string" ? event : null,
      weight: numberOrNull(weight),
      rating: numberOrNull(rating),
    };
  });
  const all: Schema = { time: "time", event: "text", weight: "number", rating: "number" };
  const own = Object.fromEntries(Object.entries(all).filter(([role]) => role in roles || role === "event"));
  const types = [...new Set(rows.flatMap(({ event }) => event ?? []))].map((type) => [type, weightOfType(rules, type)]);
  const labels = labelColumns(own, rules, Object.fromEntries(types));
  const table = select(engine, await engine.load(all, [batchOf(rows, all)]), {
    time: column("time", "time"),
    ...labels,
  });
  const query = `SELECT ${ORDINAL} AS place, worth, amount FROM ${table.sql} ORDER BY ${roles.time ? "time, " : ""}${ORDINAL}`;
  return (await fetchRows<Label & { place: number }>(engine, query)).map(({ place, ...label }) => {
    const { position, time, row } = events[place];
    return {
      position,
      time,
      entry: events[place],
      isCounted: row.user !== undefined || hasGuestUsers(served),
      item: row.item,
      isNew: !uncounted.has(events[place]),
      ...label,
    };
  });
}

/** The counters and the clock after some events, which it is given in time order. */
class Tape {
  readonly counters: Counters;
  readonly clock: Clock;
  readonly #lists: Lists;

  constructor(lists: Lists, clock: Clock, values?: Float64Array) {
    const { world, contents } = lists;
    this.#lists = lists;
    this.clock = clock;
    this.counters = new Counters(
      world.itemIndex.size,
      contents.settings.ranking?.halfLives ?? [],
      world.topWorth,
      values,
    );
  }

  copy(lists = this.#lists): Tape {
    return new Tape(lists, this.clock.copy(), this.counters.values);
  }

  add(event: Labelled): void {
    if (!event.isNew) return;
    this.clock.hear(event.time);
    const [item, time] = [this.#lists.world.itemIndex.get(event.item ?? ""), this.clock.read(event.time)];
    if (item !== undefined && event.isCounted && !Number.isNaN(time)) this.counters.add(item, time, event);
  }
}

function historyOf({ world }: Lists, clock: Clock, events: readonly Labelled[]): History {
  const known = events.filter(({ item }) => world.itemIndex.has(item ?? ""));
  return {
    item: Int32Array.from(world.indicesOf(known.map(({ item }) => `${item}`))),
    time: Float64Array.from(known, ({ time }) => clock.read(time)),
    worth: Float32Array.from(known, ({ worth }) => worth),
    amount: Float32Array.from(known, ({ amount }) => amount),
  };
}

/** The samples are in the order of their positions. */
export async function* recomputeRanker(
  engine: Engine,
  served: Served,
  log: Log,
  samples: readonly Sample[],
  run: Run,
): AsyncGenerator<Recomputed> {
  const trained = served.ranking as Trained;
  const events = await labelled(engine, served, trained, log);
  const { histories, settings } = trained.lists.contents;
  const start = new Tape(trained.lists, clockOf(trained));
  if (settings.roles.time)
    for (let event = 0; event < histories.item.length; event++) start.counters.addFrom(histories, event);
  const userEdits = groupBy(
    log.changes.flatMap((change) => (change.type === "user" ? change : [])),
    ({ id }) => id,
  );
  const [catalogue, people] = [
    new Catalogue(trained.lists.world, editsOf(log.inherited, "item")),
    new People(served, log.inherited),
  ];
  // The events before `settled` had all arrived by the last sample, so they need not be counted again for the next.
  let [lists, tape, settled, changed] = [catalogue.lists(), start.copy(catalogue.lists()), 0, 0];

  function featuresOf({ list, position }: Sample, isIn: (event: Labelled) => boolean): Features {
    const { user, session, history, attributes, items, at } = list as Required<Sample>["list"];
    const own = tape.copy();
    for (let event = settled; event < events.length; event++) if (isIn(events[event])) own.add(events[event]);
    const asker = askerOf(served, people, { user, session });
    const later = historyOf(
      lists,
      own.clock,
      events.filter((event) => asker.has(event.entry, event.isNew) && isIn(event)),
    );
    const edits = ownersOf(served, { user, session })
      .flatMap((id) => (people.hidden.has(id) ? [] : (userEdits.get(id) ?? [])))
      .filter((edit) => edit.position <= position);
    const person = lists.world.person(asker.user, history, { ...attributesOf(lists, edits), ...attributes }, later);
    const [reranker, date] = [lists.reranker as Reranker, at ?? Number.NaN];
    reranker.candidates.counters.values.set(own.counters.values);
    const asked = lists.ask(person, { at: own.clock.read(date), date });
    return reranker.features(asked, lists.world.indicesOf(items), (name) => !name.startsWith(PLANNED));
  }

  for (const [done, sample] of samples.entries()) {
    await checkpoint(run, { stage: "Recomputing the ranker's features", done, total: samples.length });
    let isEdited = false;
    for (; log.changes[changed]?.position <= sample.position; changed++) {
      const change = log.changes[changed];
      if (change.type === "item") catalogue.apply(change);
      else people.apply(change);
      isEdited ||= change.type === "item";
    }
    if (isEdited) {
      const before = lists.world.itemIndex.size;
      lists = catalogue.lists();
      [tape, settled] = lists.world.itemIndex.size > before ? [start.copy(lists), 0] : [tape, settled];
    }
    const hadArrived = ({ position }: Labelled) => position <= sample.position;
    for (; settled < events.length && hadArrived(events[settled]); settled++) tape.add(events[settled]);
    const isEarlier = ({ time }: Labelled) => time < (sample.list?.at ?? Number.NaN);
    const offline = featuresOf(sample, hadArrived);
    const anyLate = events.some((event) => !hadArrived(event) && isEarlier(event));
    yield {
      sample,
      offline,
      complete: anyLate ? featuresOf(sample, (event) => hadArrived(event) || isEarlier(event)) : offline,
    };
  }
}
