// What a model is asked besides a batch of lists: live lists, similar items, and what completes a cart.

import { range, someOf } from "../../../base/grouping.ts";
import { checkpoint, type Run } from "../../../base/run.ts";
import { type Histories, historyOf, NO_EVENTS } from "../../../dataset/histories.ts";
import { positivesOf } from "../../../dataset/interactions.ts";
import { Accumulator } from "../../../models/retrieval/scores/accumulator.ts";
import type { Pipeline } from "../../../pipeline/pipeline.ts";
import { requestBuilder } from "../../../pipeline/request.ts";
import { withoutItems } from "../../../pipeline/rules/resolve.ts";
import { unwantedItems } from "../../../pipeline/user.ts";
import type { Replay } from "../replay.ts";
import type { Comparison } from "../report.ts";
import { type Case, casesOf } from "./cases.ts";
import { Comparer } from "./comparison.ts";
import { MOST_POPULAR, OWN_ITEMS, type SimpleRules } from "./simple-rules.ts";

export interface Measuring {
  readonly k: number;
  /** The most requests. They are spread evenly. */
  readonly most: number;
}

async function* inTurn<Request>(requests: readonly Request[], run: Run): AsyncGenerator<Request> {
  for (const [done, request] of requests.entries()) {
    if (done % 25 === 0) await checkpoint(run, { stage: "measuring", done, total: requests.length });
    yield request;
  }
}

/** Before some of the later events, a list for that user, which should have that event's item. Events on a seen item are not asked about. */
export async function measureReplay(
  replay: Replay,
  rules: SimpleRules,
  { k, most }: Measuring,
  run: Run,
): Promise<Comparison | undefined> {
  const { later, model } = replay;
  const { targetWeight = 0 } = model.pipeline.contents.settings;
  const rulesFor = rules.start((name, retriever) => model.retrievers.add(name, retriever));
  const wanted = [...replay.order].filter(
    (event) => later.quantity[event] > 0 && later.eventWeight[event] >= Math.fround(targetWeight),
  );
  const comparer = new Comparer(k);
  for await (const event of inTurn(someOf(wanted, most), run)) {
    replay.advanceTo(later.time[event]);
    const request = replay.requestBefore(event, later.time[event], { n: k });
    const item = replay.numberOf(later.item[event]);
    if (
      item >= 0 &&
      unwantedItems(model.pipeline.dataset, request.userContext.history, model.pipeline.contents.settings.repeats).has(
        item,
      )
    )
      continue;
    comparer.add(
      new Map([[later.items[later.item[event]], 1]]),
      model.pipeline.recommend(request),
      rulesFor(model.pipeline, request),
    );
  }
  return comparer.result(run.seed);
}

/** An item's list, and the others that it should have. */
type ItemCase = { readonly item: string; readonly gains: Case["gains"] };

async function measureItemLists(
  pipeline: Pipeline,
  kind: "alike" | "together",
  cases: readonly ItemCase[],
  { k, most }: Measuring,
  run: Run,
): Promise<Comparison | undefined> {
  const requestFor = requestBuilder(pipeline.context, { n: k });
  const comparer = new Comparer(k);
  for await (const { item, gains } of inTurn(someOf(cases, most), run)) {
    const request = requestFor({ history: NO_EVENTS }, pipeline.dataset.indicesOf([item]));
    comparer.add(gains, pipeline.similar(kind, [item], request), [[MOST_POPULAR, pipeline.popular(request)]]);
  }
  return comparer.result(run.seed);
}

/** The items that are similar to a user's last one should have their later positives. */
export function measureSimilar(
  pipeline: Pipeline,
  cases: readonly Case[],
  measuring: Measuring,
  run: Run,
): Promise<Comparison | undefined> {
  const ofItems = cases.flatMap(({ userContext: { history }, gains }): ItemCase[] => {
    const last = history.quantity.findLastIndex((quantity) => quantity > 0);
    const item = pipeline.contents.histories.items[history.item[last]];
    const others = new Map([...gains].filter(([other]) => other !== item));
    return last >= 0 && others.size > 0 ? [{ item, gains: others }] : [];
  });
  return measureItemLists(pipeline, "alike", ofItems, measuring, run);
}

/** What goes with a later basket's first item should have the rest. */
export function measureTogether(
  pipeline: Pipeline,
  baskets: Omit<Histories, "users">,
  measuring: Measuring,
  run: Run,
): Promise<Comparison | undefined> {
  const ofItems = [...range(baskets.offsets.length - 1)].flatMap((basket): ItemCase[] => {
    const { items, latest } = positivesOf(historyOf(baskets, basket));
    const [item, ...rest] = [...items.keys()]
      .sort((a, b) => latest[a] - latest[b])
      .map((entry) => baskets.items[items[entry]]);
    return rest.length > 0 && pipeline.dataset.itemIndex.has(item)
      ? [{ item, gains: new Map(rest.map((other) => [other, 1])) }]
      : [];
  });
  return measureItemLists(pipeline, "together", ofItems, measuring, run);
}

/** With fewer repeats among the later positives, as a share, lists of them are not worth a look. */
const FEW_REPEATS = 0.05;

/** For a model that leaves seen items out: its lists beside the user's own items, when a repeat is a hit too. */
export async function measureRepeats(
  pipeline: Pipeline,
  later: Histories,
  cases: readonly Case[],
  rules: SimpleRules,
  { k, most }: Measuring,
  run: Run,
): Promise<Comparison | undefined> {
  const withRepeats = casesOf(pipeline.dataset, later, { repeats: true }).cases;
  const positivesIn = (some: readonly Case[]) => some.reduce((sum, { gains }) => sum + gains.size, 0);
  if (positivesIn(cases) >= (1 - FEW_REPEATS) * positivesIn(withRepeats)) return undefined;
  const requestFor = requestBuilder(pipeline.context, { n: k });
  const comparer = new Comparer(k);
  const room = new Accumulator();
  for await (const { userContext, gains } of inTurn(someOf(withRepeats, most), run)) {
    const request = requestFor(userContext);
    const open = {
      ...request,
      blocked: withoutItems(request.rules, unwantedItems(pipeline.dataset, userContext.history, true)),
    };
    comparer.add(gains, pipeline.recommend(request), [[OWN_ITEMS, rules.ownItems(pipeline, open, room)]]);
  }
  return comparer.result(run.seed);
}
