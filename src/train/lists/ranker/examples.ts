// The ranker's examples. Each is a request to a model that was fitted before a cut-off, and its candidates are labelled
// by what the user liked afterwards. Some are made at the cut-off, as a nightly batch would be, and some just after
// one of the user's later events, when the counters have moved on and the retrievers have not.

import { range } from "../../../base/grouping.ts";
import { type Random, seededRandom, shuffle } from "../../../base/random.ts";
import { checkpoint, type Run } from "../../../base/run.ts";
import { countAtMost } from "../../../base/sorted.ts";
import { continued, type Histories, type History, historyOf, sliceOf } from "../../../data/histories.ts";
import { likesOf } from "../../../data/likes.ts";
import { type Examples, type Inputs, joinInputs } from "../../../models/examples.ts";
import type { SourceRecall } from "../../../recommender/lists/contents.ts";
import type { Lists } from "../../../recommender/lists/lists.ts";
import { aimedAt } from "../../../recommender/lists/measure.ts";
import { type Candidates, inputsOf } from "../../../recommender/lists/ranking/candidates.ts";
import type { Person, World } from "../../../recommender/lists/world.ts";

export interface Lesson {
  readonly names: readonly string[];
  readonly examples: Required<Omit<Examples, "starts">>;
  /** Of the requests at the cut-off: each source's share of the wanted items, and then all the candidates'. */
  readonly recalls: readonly SourceRecall[];
}

/** What came after the cut-off. With `rows`, which a config's plan observes, requests are made after events too. */
interface Aftermath {
  readonly later: Histories;
  readonly rows?: readonly Record<string, unknown>[];
}

interface Request {
  readonly person: Person;
  /** Absent at the cut-off. */
  readonly at?: number;
  readonly future: History;
}

const [MOST_AT_CUT_OFF, MOST_LIVE] = [6000, 1000];
/** Of a request's candidates that the user did not like, so many are kept. */
const NEGATIVES = 50;
/** What a like of less than the aimed worth counts for, at most. */
const LESSER_LIKE = 0.3;

/** The lists' counters and plan are moved on to the end of the later events, and so cannot serve afterwards. */
export async function makeLesson(lists: Lists, { later: own, rows }: Aftermath, run: Run): Promise<Lesson> {
  const { world } = lists;
  const candidates = lists.reranker?.candidates as Candidates;
  const random = seededRandom(run.seed);
  const later = renumbered(own, world);
  const requests = drawRequests(world, later, rows !== undefined, random);
  const advanceTo = replayer(candidates, later, rows ?? []);
  const parts: Inputs[] = [];
  const [labels, weights, groups]: number[][] = [[], [], []];
  const found = new Map<string, { hits: number; offered: number }>();
  let [names, wantedInAll, counted]: [string[], number, number] = [[], 0, 0];

  for (const [done, { person, at, future }] of requests.entries()) {
    if (done % 25 === 0) await checkpoint(run, { stage: "making examples", done, total: requests.length });
    const asked = lists.ask(person, { at, context: at === undefined ? undefined : advanceTo(at, person.user) });
    const gains = gainsOf(future, world.contents.settings.aim);
    const wanted = [...gains].filter(([item, gain]) => gain === 1 && !asked.blocked.has(item)).length;
    if ([...gains.keys()].every((item) => asked.blocked.has(item))) continue;
    const { items, opinions, signalsFor } = candidates.gather(asked);
    if (at === undefined) {
      for (const { name, offered } of [...opinions, { name: "all together", offered: items }]) {
        const { hits = 0, offered: before = 0 } = found.get(name) ?? {};
        found.set(name, {
          hits: hits + offered.filter((item) => gains.get(item) === 1).length,
          offered: before + offered.length,
        });
      }
      wantedInAll += wanted;
      counted++;
    }
    const liked = items.filter((item) => gains.has(item));
    if (liked.length === 0) continue;
    const others = shuffle(Int32Array.from(items.filter((item) => !gains.has(item))), random);
    const kept = [...liked, ...others.subarray(0, NEGATIVES)];
    const signals = signalsFor(kept);
    names = Object.keys(signals);
    for (const item of kept) {
      labels.push(gains.get(item) ?? 0);
      // A metric counts each user once, however much they buy.
      weights.push(liked.length ** -0.5);
      groups.push(parts.length);
    }
    parts.push(inputsOf(signals, names, kept));
  }
  const inputs = parts.length > 0 ? joinInputs(parts) : { length: 0, columns: [] };
  return {
    names,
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

/** The events with the world's numbers for their items. As in a request, those on items that it lacks are ignored. */
function renumbered({ users, items, offsets, item, time, worth, amount }: Histories, world: World): Histories {
  const numbers = items.map((id) => world.itemIndex.get(id) ?? -1);
  const kept = range(item.length).filter((event) => numbers[item[event]] >= 0);
  return {
    users,
    items: world.contents.histories.items,
    offsets: offsets.map((offset) => countAtMost(kept, offset - 1)),
    item: kept.map((event) => numbers[item[event]]),
    time: Float64Array.from(kept, (event) => time[event]),
    worth: Float32Array.from(kept, (event) => worth[event]),
    amount: Float32Array.from(kept, (event) => amount[event]),
  };
}

/** 1 for each item with an event of the aimed worth, and less for any other like. */
function gainsOf(future: History, aim = 0): Map<number, number> {
  const gains = new Map<number, number>();
  const { items, latest } = likesOf(future);
  for (const [like, item] of items.entries())
    gains.set(item, LESSER_LIKE * Math.min(1, future.worth[latest[like]] / aim));
  for (const item of aimedAt(future, aim)) gains.set(item, 1);
  return gains;
}

/** Those at the cut-off, and then the live ones in order of time. Only someone with a like reaches the ranker. */
function drawRequests(world: World, later: Histories, withLive: boolean, random: Random): Request[] {
  const [atCutOff, live]: (Request & { at?: number })[][] = [[], []];
  const hasLikes = ({ history }: Person) => likesOf(history).items.length > 0;
  for (const place of shuffle(range(later.users.length), random)) {
    if (atCutOff.length === MOST_AT_CUT_OFF && (!withLive || live.length === MOST_LIVE)) break;
    const [person, future] = [world.person(later.users[place]), historyOf(later, place)];
    if (atCutOff.length < MOST_AT_CUT_OFF && hasLikes(person)) atCutOff.push({ person, future });
    const breaks = range(future.item.length).filter((event) => future.time[event] > future.time[event - 1]);
    if (!withLive || live.length === MOST_LIVE || breaks.length === 0) continue;
    const next = breaks[Math.floor(random() * breaks.length)];
    const sofar = { ...person, history: continued(person.history, sliceOf(future, 0, next)) };
    if (hasLikes(sofar)) live.push({ person: sofar, at: future.time[next - 1] + 1, future: sliceOf(future, next) });
  }
  return [...atCutOff, ...live.sort((a, b) => (a.at as number) - (b.at as number))];
}

/** Gives the function that takes in every event before a time. It gives the user's last row, which is their request's context. */
function replayer({ counters, planned }: Candidates, later: Histories, rows: readonly Record<string, unknown>[]) {
  const { user = "", time = "" } = planned?.roles ?? {};
  const events = range(later.item.length).sort((a, b) => later.time[a] - later.time[b]);
  const timed = rows.filter((row) => row[time]).sort((a, b) => Number(a[time]) - Number(b[time]));
  const lastRows = new Map<unknown, object>();
  let [counted, observed] = [0, 0];
  return (at: number, who: string | undefined): object | undefined => {
    for (; later.time[events[counted]] < at; counted++) counters.addFrom(later, events[counted]);
    for (; Number(timed[observed]?.[time]) < at; observed++) {
      planned?.plan.observe(timed[observed]);
      lastRows.set(timed[observed][user], timed[observed]);
    }
    return lastRows.get(who);
  };
}
