// The ranker's own features, as training makes them, from the store's log alone. Nothing of a server's state, or of the
// store's indexes, is used.

import { groupBy } from "../../base/grouping.ts";
import type { Run } from "../../base/run.ts";
import { checkpoint } from "../../base/run.ts";
import type { History } from "../../dataset/histories.ts";
import { editsOf } from "../../dataset/intake/changes.ts";
import type { Engine } from "../../engine/engine.ts";
import type { Row } from "../../expr/tree.ts";
import { EditedCatalogue } from "../../pipeline/catalogue.ts";
import { Pipeline } from "../../pipeline/pipeline.ts";
import { eventInputs } from "../../pipeline/rank/inputs.ts";
import { rankerPlanOf } from "../../pipeline/rank/plan.ts";
import type { Reranker } from "../../pipeline/rank/reranker.ts";
import { assembleRequest } from "../../pipeline/request.ts";
import { ownerOf } from "../../store/entries.ts";
import type { Clock } from "../clock.ts";
import type { LoggedFeatures, LoggedRequest } from "../logged-request.ts";
import { UserMasks } from "../masks.ts";
import { askerOf, ownersOf } from "../owner.ts";
import { clockOf } from "../ranking.ts";
import { attributesOf } from "../reads.ts";
import type { Served } from "../served.ts";
import { type Labelled, labelled, type Trained } from "./labelled.ts";
import type { Log } from "./log.ts";
import type { RequestRows } from "./ranker-sweep.ts";
import { requestRows, sweepRequests } from "./ranker-sweep.ts";
import type { Recomputed } from "./tally.ts";

type Seen = (event: Labelled) => boolean;

function historyOf({ dataset }: Pipeline, clock: Clock, events: readonly Labelled[]): History {
  const known = events.filter(({ item }) => dataset.itemIndex.has(item ?? ""));
  return {
    item: Int32Array.from(dataset.indicesOf(known.map(({ item }) => `${item}`))),
    time: Float64Array.from(known, ({ time }) => clock.read(time)),
    eventWeight: Float32Array.from(known, ({ eventWeight }) => eventWeight),
    quantity: Float32Array.from(known, ({ quantity }) => quantity),
  };
}

/** Requests that one sweep can answer: they have one catalogue, and no event that came between them is earlier than one of them. */
interface Group {
  readonly pipeline: Pipeline;
  readonly requests: RequestRows[];
  /** For each request, where its features go. */
  readonly deliveries: ((features: LoggedFeatures) => void)[];
  clock: Clock;
  seen: Seen;
  latest: number;
}

/** The samples are in the order of their positions. */
export async function* recomputeRanker(
  engine: Engine,
  served: Served,
  log: Log,
  samples: readonly LoggedRequest[],
  run: Run,
): AsyncGenerator<Recomputed> {
  const trained = served.ranking as Trained;
  const events = await labelled(engine, served, trained, log);
  const arrivals = events.filter(({ isNew }) => isNew).sort((a, b) => a.position - b.position);
  const userEdits = groupBy(
    log.changes.flatMap((change) => (change.type === "user" ? change : [])),
    ({ id }) => id,
  );
  const catalogue = new EditedCatalogue(trained.pipeline.context, editsOf(log.inherited, "item"));
  const masks = new UserMasks(served, log.inherited);

  function add(
    group: Group,
    { list, position }: LoggedRequest,
    isIn: Seen,
    deliver: Group["deliveries"][number],
  ): void {
    const { pipeline, clock } = group;
    const { user, session, history, attributes, items, at } = list as Required<LoggedRequest>["list"];
    const asker = askerOf(served, masks, { user, session });
    const edits = ownersOf(served, { user, session })
      .flatMap((id) => (masks.hidden.has(id) ? [] : (userEdits.get(id) ?? [])))
      .filter((edit) => edit.position <= position);
    const date = at ?? Number.NaN;
    const live = {
      user: asker.user,
      events: historyOf(
        pipeline,
        clock,
        events.filter((event) => asker.has(event.entry, event.isNew) && isIn(event)),
      ),
      attributes: attributesOf(pipeline, edits),
      at: clock.read(date),
      date,
    };
    const request = assembleRequest(pipeline.context, { history, attributes }, live);
    const { candidates, rankerFeatures } = pipeline.reranker as Reranker;
    const tables = rankerFeatures.tables.of(
      request,
      candidates.gather(request).retrieved,
      pipeline.dataset.indicesOf(items),
    );
    group.requests.push(requestRows(tables, rankerFeatures.state.settings.inputs));
    group.deliveries.push(deliver);
    group.latest = Math.max(group.latest, live.at);
  }

  async function sweep({ pipeline, requests, deliveries, clock, seen }: Group): Promise<void> {
    if (requests.length === 0) return;
    const { dataset, context, reranker } = pipeline;
    const counted = Number.isNaN(dataset.now())
      ? []
      : arrivals.filter((event) => seen(event) && event.isCounted && dataset.itemIndex.has(event.item ?? ""));
    const rows = counted.flatMap<Row>(
      (event) =>
        eventInputs(dataset, {
          ...event,
          user: ownerOf(event.entry) ?? null,
          item: `${event.item}`,
          time: clock.read(event.time),
        }) ?? [],
    );
    const found = await sweepRequests(engine, (reranker as Reranker).rankerFeatures.state, rows, requests, run);
    const labels = Object.entries(rankerPlanOf(context).labels);
    for (const [place, columns] of found.entries())
      deliveries[place](Object.fromEntries(labels.map(([id, label]) => [label, columns[id]])));
  }

  const clock = clockOf(trained);
  const lastClock = clockOf(trained);
  for (const { time } of arrivals) lastClock.hear(time);
  const groupOf = (pipeline: Pipeline, own: Clock): Group => ({
    pipeline,
    requests: [],
    deliveries: [],
    clock: own,
    seen: () => true,
    latest: Number.NEGATIVE_INFINITY,
  });
  let offline = groupOf(new Pipeline(catalogue.context()), clock);
  let complete = groupOf(offline.pipeline, lastClock);
  const results = samples.map((): { offline?: LoggedFeatures; complete?: LoggedFeatures } => ({}));
  let arrived = 0;
  let changed = 0;
  for (const [done, sample] of samples.entries()) {
    await checkpoint(run, { stage: "Recomputing the ranker's features", done, total: samples.length });
    let isEdited = false;
    for (; log.changes[changed]?.position <= sample.position; changed++) {
      const change = log.changes[changed];
      if (change.type === "item") catalogue.apply(change);
      else masks.apply(change);
      isEdited ||= change.type === "item";
    }
    let isLate = false;
    for (; arrivals[arrived]?.position <= sample.position; arrived++) {
      const hasMoved = clock.hear(arrivals[arrived].time);
      isLate ||= hasMoved || clock.read(arrivals[arrived].time) < offline.latest;
    }
    if (isEdited || isLate) {
      await sweep(offline);
      offline = groupOf(isEdited ? new Pipeline(catalogue.context()) : offline.pipeline, clock);
    }
    if (isEdited) {
      await sweep(complete);
      complete = groupOf(offline.pipeline, lastClock);
    }
    const hadArrived: Seen = ({ position }) => position <= sample.position;
    const isEarlier: Seen = ({ time }) => time < (sample.list?.at ?? Number.NaN);
    offline.clock = clock.copy();
    offline.seen = hadArrived;
    add(offline, sample, hadArrived, (features) => Object.assign(results[done], { offline: features }));
    if (events.some((event) => !hadArrived(event) && isEarlier(event)))
      add(
        complete,
        sample,
        (event) => hadArrived(event) || isEarlier(event),
        (features) => Object.assign(results[done], { complete: features }),
      );
  }
  await sweep(offline);
  await sweep(complete);
  for (const [place, { offline: own = {}, complete: whole = own }] of results.entries())
    yield { sample: samples[place], offline: own, complete: whole };
}
