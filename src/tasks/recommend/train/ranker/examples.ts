// The ranker's examples. Each is a request to a model that was fitted before a cut-off, and its candidates are labelled
// by the user's later positives. Some are made at the cut-off, as a nightly batch would be, and some just after
// one of the user's later events, when the histories have moved on and the retrievers have not.

import { range } from "../../../../base/grouping.ts";
import { type Random, seededRandom, shuffle } from "../../../../base/random.ts";
import { checkpoint, type Run } from "../../../../base/run.ts";
import { countAtMost } from "../../../../base/sorted.ts";
import { continued, type Histories, type History, historyOf, sliceOf } from "../../../../dataset/histories.ts";
import { positivesOf } from "../../../../dataset/interactions.ts";
import { type Examples, type Inputs, joinInputs } from "../../../../models/ranking/examples.ts";
import { configOf, type PlanRoles } from "../../../../pipeline/config.ts";
import type { ModelContext } from "../../../../pipeline/context.ts";
import type { Dataset } from "../../../../pipeline/dataset.ts";
import type { Ranking } from "../../../../pipeline/model.ts";
import { type LiveAggregates, startAggregates } from "../../../../pipeline/rank/aggregates.ts";
import { inputsOf, RankerFeatures } from "../../../../pipeline/rank/features.ts";
import { requestBuilder } from "../../../../pipeline/request.ts";
import { Candidates } from "../../../../pipeline/retrieve/candidates.ts";
import { type UserContext, userContextOf } from "../../../../pipeline/user.ts";
import { targetItems } from "../../evaluator.ts";
import type { SourceRecall } from "../../report.ts";

export interface RankingExamples {
  /** Of the features. */
  readonly ids: readonly string[];
  readonly examples: Required<Omit<Examples, "starts">>;
  /** Of the requests at the cut-off: each source's share of the wanted items, and then all the candidates'. */
  readonly recalls: readonly SourceRecall[];
}

/** What came after the cut-off. With `rows`, which a config's plan observes, requests are made after events too. */
interface LaterEvents {
  readonly later: Histories;
  readonly rows?: readonly Record<string, unknown>[];
}

interface PastRequest {
  readonly userContext: UserContext;
  /** Absent at the cut-off. */
  readonly at?: number;
  readonly future: History;
}

const MOST_AT_CUT_OFF = 6000;
const MOST_LIVE = 1000;
/** Of a request's candidates that the user did not like, so many are kept. */
const NEGATIVES = 50;
/** What a positive of less than the target's weight counts for, at most. */
const LESSER_POSITIVE = 0.3;

export async function makeExamples(
  model: ModelContext,
  { later: own, rows }: LaterEvents,
  run: Run,
): Promise<RankingExamples> {
  const { dataset } = model;
  const aggregates = startAggregates(model);
  const candidates = new Candidates(model, dataset.contents.settings.ranking as Ranking);
  const features = new RankerFeatures(model, aggregates);
  const random = seededRandom(run.seed);
  const later = renumbered(own, dataset);
  const requests = drawRequests(dataset, later, rows !== undefined, random);
  const advanceTo = replayer(features, aggregates, configOf(model)?.roles ?? {}, later, rows ?? []);
  const parts: Inputs[] = [];
  const labels: number[] = [];
  const weights: number[] = [];
  const groups: number[] = [];
  const found = new Map<string, { hits: number; offered: number }>();
  let wantedInAll = 0;
  let counted = 0;

  for (const [done, { userContext, at, future }] of requests.entries()) {
    if (done % 25 === 0) await checkpoint(run, { stage: "making examples", done, total: requests.length });
    const context = at === undefined ? undefined : advanceTo(at, userContext.user);
    const request = requestBuilder(model, { at, context })(userContext);
    const gains = gainsOf(future, dataset.contents.settings.targetWeight);
    const wanted = [...gains].filter(([item, gain]) => gain === 1 && !request.blocked.has(item)).length;
    if ([...gains.keys()].every((item) => request.blocked.has(item))) continue;
    const { items, retrieved } = candidates.gather(request);
    if (at === undefined) {
      for (const { name, offered } of [...retrieved, { name: "all together", offered: items }]) {
        const { hits = 0, offered: before = 0 } = found.get(name) ?? {};
        found.set(name, {
          hits: hits + offered.filter((item) => gains.get(item) === 1).length,
          offered: before + offered.length,
        });
      }
      wantedInAll += wanted;
      counted++;
    }
    const positiveItems = items.filter((item) => gains.has(item));
    if (positiveItems.length === 0) continue;
    const others = shuffle(Int32Array.from(items.filter((item) => !gains.has(item))), random);
    const kept = [...positiveItems, ...others.subarray(0, NEGATIVES)];
    for (const item of kept) {
      labels.push(gains.get(item) ?? 0);
      // A metric counts each user once, however much they buy.
      weights.push(positiveItems.length ** -0.5);
      groups.push(parts.length);
    }
    parts.push(inputsOf(features.of(request, retrieved, kept), kept.length));
  }
  const inputs = parts.length > 0 ? joinInputs(parts) : { length: 0, columns: [] };
  return {
    ids: features.ids,
    examples: {
      ...inputs,
      labels: Float32Array.from(labels),
      weights: Float32Array.from(weights),
      groups: Int32Array.from(groups),
    },
    recalls: [...found].map(([source, { hits, offered }]) => ({
      source,
      recall: hits / wantedInAll || 0,
      candidates: offered / counted,
    })),
  };
}

/** The events with the dataset's numbers for their items. As in a request, those on items that it lacks are ignored. */
function renumbered(
  { users, items, offsets, item, time, eventWeight, quantity }: Histories,
  dataset: Dataset,
): Histories {
  const numbers = items.map((id) => dataset.itemIndex.get(id) ?? -1);
  const kept = range(item.length).filter((event) => numbers[item[event]] >= 0);
  return {
    users,
    items: dataset.contents.histories.items,
    offsets: offsets.map((offset) => countAtMost(kept, offset - 1)),
    item: kept.map((event) => numbers[item[event]]),
    time: Float64Array.from(kept, (event) => time[event]),
    eventWeight: Float32Array.from(kept, (event) => eventWeight[event]),
    quantity: Float32Array.from(kept, (event) => quantity[event]),
  };
}

/** 1 for each item with an event of the target's weight, and less for any other positive. */
function gainsOf(future: History, targetWeight = 0): Map<number, number> {
  const gains = new Map<number, number>();
  const { items, latest } = positivesOf(future);
  for (const [entry, item] of items.entries())
    gains.set(item, LESSER_POSITIVE * Math.min(1, future.eventWeight[latest[entry]] / targetWeight));
  for (const item of targetItems(future, targetWeight)) gains.set(item, 1);
  return gains;
}

/** Those at the cut-off, and then the live ones in order of time. Only someone with a positive reaches the ranker. */
function drawRequests(dataset: Dataset, later: Histories, withLive: boolean, random: Random): PastRequest[] {
  const atCutOff: PastRequest[] = [];
  const live: PastRequest[] = [];
  const hasPositives = ({ history }: UserContext) => positivesOf(history).items.length > 0;
  for (const place of shuffle(range(later.users.length), random)) {
    if (atCutOff.length === MOST_AT_CUT_OFF && (!withLive || live.length === MOST_LIVE)) break;
    const userContext = userContextOf(dataset, { user: later.users[place] });
    const future = historyOf(later, place);
    if (atCutOff.length < MOST_AT_CUT_OFF && hasPositives(userContext)) atCutOff.push({ userContext, future });
    const breaks = range(future.item.length).filter((event) => future.time[event] > future.time[event - 1]);
    if (!withLive || live.length === MOST_LIVE || breaks.length === 0) continue;
    const next = breaks[Math.floor(random() * breaks.length)];
    const sofar = { ...userContext, history: continued(userContext.history, sliceOf(future, 0, next)) };
    if (hasPositives(sofar))
      live.push({ userContext: sofar, at: future.time[next - 1] + 1, future: sliceOf(future, next) });
  }
  return [...atCutOff, ...live.sort((a, b) => (a.at as number) - (b.at as number))];
}

/** Gives the function that takes in every event before a time. It gives the user's last row, which is their request's context. */
function replayer(
  features: RankerFeatures,
  { plan }: LiveAggregates,
  { user = "", time = "" }: PlanRoles,
  later: Histories,
  rows: readonly Record<string, unknown>[],
) {
  const events = range(later.item.length).sort((a, b) => later.time[a] - later.time[b]);
  const timed = rows.filter((row) => row[time]).sort((a, b) => Number(a[time]) - Number(b[time]));
  const lastRows = new Map<unknown, Record<string, unknown>>();
  let counted = 0;
  let observed = 0;
  return (at: number, who: string | undefined) => {
    for (; later.time[events[counted]] < at; counted++) {
      const event = events[counted];
      const label = { eventWeight: later.eventWeight[event], quantity: later.quantity[event] };
      features.observe(
        later.users[countAtMost(later.offsets, event) - 1],
        later.items[later.item[event]],
        later.time[event],
        label,
      );
    }
    for (; Number(timed[observed]?.[time]) < at; observed++) {
      plan?.observe(timed[observed]);
      lastRows.set(timed[observed][user], timed[observed]);
    }
    return lastRows.get(who);
  };
}
