// The ranker's own features, as training makes them, from the store's log alone. Nothing of a server's state, or of the
// store's indexes, is used.

import { groupBy } from "../../base/grouping.ts";
import type { Run } from "../../base/run.ts";
import { checkpoint } from "../../base/run.ts";
import { editsOf } from "../../dataset/intake/changes.ts";
import type { Engine } from "../../engine/engine.ts";
import type { Row } from "../../expr/tree.ts";
import type { PlanState } from "../../features/state.ts";
import type { Clock } from "../../pipeline/clock.ts";
import { clockOf } from "../../pipeline/clock.ts";
import { LiveModel } from "../../pipeline/live.ts";
import type { Pipeline } from "../../pipeline/pipeline.ts";
import { eventInputs } from "../../pipeline/rank/inputs.ts";
import { currentPlan, rankerPlanOf, treesOf } from "../../pipeline/rank/plan.ts";
import type { Reranker } from "../../pipeline/rank/reranker.ts";
import { assembleRequest } from "../../pipeline/request.ts";
import { ownerOf } from "../../store/entries.ts";
import type { LoggedFeatures, LoggedRequest } from "../logged-request.ts";
import { UserMasks } from "../masks.ts";
import { askerOf, ownersOf, placed } from "../owner.ts";
import { attributesOf } from "../reads.ts";
import type { Served } from "../served.ts";
import { type Labelled, labelled, type Trained } from "./labelled.ts";
import type { Log } from "./log.ts";
import type { RequestRows } from "./ranker-sweep.ts";
import { requestRows, storedHistories, sweepRequests } from "./ranker-sweep.ts";
import { sweepEvents } from "./sweep.ts";
import type { Recomputed } from "./tally.ts";

type Seen = (event: Labelled) => boolean;

/** Requests that one sweep can answer: they have one catalogue, and no event that came between them is earlier than one of them. */
interface Group {
  readonly pipeline: Pipeline;
  readonly requests: RequestRows[];
  /** For each request, where its features go. */
  readonly deliveries: ((features: LoggedFeatures) => void)[];
  clock: Clock;
  seen: Seen;
  latest: number;
  /** The plan, with the log's events before the time `until`. The next group goes on from it. */
  swept: { readonly state: PlanState; readonly until: number };
  /** Every event before this time had arrived by the first request, and no request from that one on is earlier. */
  readonly settled: number;
}

/** Fewer settled events than this are swept again for each group, which costs less than keeping their state. */
const LEAST_KEPT = 500;

/** For each sample, the earliest time of it, of any later one, and of any event that came after it. */
function settledTimes(samples: readonly LoggedRequest[], arrivals: readonly Labelled[]): number[] {
  const times: number[] = [];
  let earliest = Number.POSITIVE_INFINITY;
  let arrival = arrivals.length - 1;
  for (let place = samples.length - 1; place >= 0; place--) {
    const { position, list } = samples[place];
    for (; arrivals[arrival]?.position > position; arrival--) earliest = Math.min(earliest, arrivals[arrival].time);
    earliest = Math.min(earliest, list?.at ?? Number.NEGATIVE_INFINITY);
    times[place] = earliest;
  }
  return times;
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
  const { context: trainedModel } = trained.pipeline;
  const itemEdits = editsOf(log.inherited, "item");
  // The sources' scores are inputs to the features. They come from a model that has been given the same events.
  let model = new LiveModel(trainedModel, { edits: itemEdits });
  const masks = new UserMasks(served, log.inherited);

  function add(
    group: Group,
    { list, position }: LoggedRequest,
    isIn: Seen,
    deliver: Group["deliveries"][number],
  ): void {
    const { pipeline, clock } = group;
    const { user, session, history, attributes, items, at } = list as Required<LoggedRequest>["list"];
    const asker = askerOf(served, masks, { user, session }, log.identitiesAt(position));
    const edits = ownersOf(served, { user, session })
      .flatMap((id) => (masks.hidden.has(id) ? [] : (userEdits.get(id) ?? [])))
      .filter((edit) => edit.position <= position);
    const date = at ?? Number.NaN;
    const live = {
      user: asker.user,
      joined: asker.joined,
      events: model.historyOf(
        events.filter((event) => asker.has(event.entry, event.isNew) && isIn(event)),
        clock,
      ),
      attributes: attributesOf(pipeline, edits),
      latest: arrivals[0]?.position <= position ? date - 1 : undefined,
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

  async function sweep(group: Group): Promise<void> {
    const { pipeline, requests, deliveries, clock, seen, settled } = group;
    if (requests.length === 0) return;
    const { dataset, context } = pipeline;
    const counted = Number.isNaN(dataset.now())
      ? []
      : arrivals.filter((event) => seen(event) && event.isCounted && dataset.itemIndex.has(event.item ?? ""));
    const rowsUntil = (until: number) =>
      counted
        .filter(({ time }) => time >= group.swept.until && time < until)
        .flatMap<Row>(
          (event) =>
            eventInputs(dataset, {
              ...event,
              user: ownerOf(event.entry) ?? null,
              item: `${event.item}`,
              time: clock.read(event.time),
            }) ?? [],
        );
    const kept = rowsUntil(settled);
    if (kept.length >= LEAST_KEPT) {
      const { state } = group.swept;
      group.swept = {
        state: await sweepEvents(engine, state, storedHistories(treesOf(state)), kept, run),
        until: settled,
      };
    }
    const found = await sweepRequests(engine, group.swept.state, rowsUntil(Number.POSITIVE_INFINITY), requests, run);
    const labels = Object.entries(rankerPlanOf(context).labels);
    for (const [place, columns] of found.entries())
      deliveries[place](Object.fromEntries(labels.map(([id, label]) => [label, columns[id]])));
  }

  const clock = clockOf(trainedModel);
  const lastClock = clockOf(trainedModel);
  for (const { time } of arrivals) lastClock.hear(time);
  const settled = settledTimes(samples, arrivals);
  const groupOf = (pipeline: Pipeline, own: Clock, first: number, before?: Group): Group => ({
    pipeline,
    requests: [],
    deliveries: [],
    clock: own,
    seen: () => true,
    latest: Number.NEGATIVE_INFINITY,
    swept:
      before?.pipeline === pipeline
        ? before.swept
        : { state: currentPlan(pipeline.context), until: Number.NEGATIVE_INFINITY },
    settled: settled[first],
  });
  let offline = groupOf(model.pipeline, clock, 0);
  let complete = groupOf(offline.pipeline, lastClock, 0);
  const results = samples.map((): { offline?: LoggedFeatures; complete?: LoggedFeatures } => ({}));
  let arrived = 0;
  let changed = 0;
  for (const [done, sample] of samples.entries()) {
    await checkpoint(run, { stage: "Recomputing the ranker's features", done, total: samples.length });
    let isEdited = false;
    for (; log.changes[changed]?.position <= sample.position; changed++) {
      const change = log.changes[changed];
      if (change.type === "item") itemEdits.push(change);
      else masks.apply(change);
      isEdited ||= change.type === "item";
    }
    let isLate = false;
    let hasMoved = false;
    const first = arrived;
    for (; arrivals[arrived]?.position <= sample.position; arrived++) {
      hasMoved = clock.hear(arrivals[arrived].time) || hasMoved;
      isLate ||= clock.read(arrivals[arrived].time) < offline.latest;
    }
    const isAfresh = isEdited || hasMoved;
    if (isAfresh) model = new LiveModel(trainedModel, { edits: itemEdits, clock: clock.copy() });
    for (const event of arrivals.slice(isAfresh ? 0 : first, arrived))
      model.observe({
        ...placed(served, event.entry, masks.alias),
        eventWeight: event.eventWeight,
        quantity: event.quantity,
      });
    const { pipeline } = model;
    if (isLate || pipeline !== offline.pipeline) {
      await sweep(offline);
      offline = groupOf(pipeline, clock, done, offline);
    }
    if (pipeline !== complete.pipeline) {
      await sweep(complete);
      complete = groupOf(pipeline, lastClock, done);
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
