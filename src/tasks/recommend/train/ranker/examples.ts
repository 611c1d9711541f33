// The ranker's examples. Each is a request to a model that was fitted before a cut-off, and its candidates are labelled
// by the user's later positives.

import { madeOnce } from "../../../../base/lazy.ts";
import { seededRandom, shuffle } from "../../../../base/random.ts";
import { checkpoint, type Run } from "../../../../base/run.ts";
import type { Histories } from "../../../../dataset/histories.ts";
import { positivesOf } from "../../../../dataset/interactions.ts";
import type { ParsedSplit } from "../../../../dataset/splits.ts";
import type { ModelContext } from "../../../../pipeline/context.ts";
import { inputsOf } from "../../../../pipeline/rank/features.ts";
import type { Reranker } from "../../../../pipeline/rank/reranker.ts";
import type { ListRequest } from "../../../../pipeline/request.ts";
import { type ConfigRows, Replay } from "../../replay.ts";
import type { SourceRecall } from "../../report.ts";
import type { RequestExamples } from "./example-list.ts";
import { ExampleList } from "./example-list.ts";
import { drawRequests, type RequestCounts } from "./requests.ts";
import type { Choices } from "./shown.ts";
import { shownRequests } from "./shown.ts";

export interface RankingExamples {
  /** Of the features. */
  readonly ids: readonly string[];
  readonly examples: RequestExamples;
  /** The item of each of those. */
  readonly items: readonly string[];
  /** From the lists that a server logged. */
  readonly shown: RequestExamples;
  /** Of the batch's requests, or else of the live ones: each source's share of the wanted items, and then all the candidates'. */
  readonly recalls: readonly SourceRecall[];
}

/** What came after the cut-off. */
interface LaterEvents {
  readonly later: Histories;
  readonly split: ParsedSplit;
  readonly rows?: ConfigRows;
  readonly choices?: Choices;
}

export interface ExampleSizes extends RequestCounts {
  /** Of a request's candidates that the user did not like, so many are kept. */
  readonly negatives: number;
}

export async function makeExamples(
  model: ModelContext,
  { later, split, rows, choices }: LaterEvents,
  sizes: ExampleSizes,
  run: Run,
): Promise<RankingExamples> {
  const random = seededRandom(run.seed);
  const replay = new Replay(model, later, rows);
  const reranker = () => replay.model.pipeline.reranker as Reranker;
  const requests = drawRequests(replay, split, sizes, random);
  const logged = choices && split.by === "time" ? shownRequests(replay, choices, sizes.batch + sizes.live) : [];
  const usual = new ExampleList();
  const usualItems: string[] = [];
  const shown = new ExampleList();
  const recalls = { batch: new RecallCounter(), live: new RecallCounter() };

  function add(
    list: ExampleList,
    event: number,
    request: ListRequest,
    items: number[],
    labels: number[],
    weight?: number,
  ): void {
    const { candidates, rankerFeatures } = reranker();
    const columns = rankerFeatures.of(request, candidates.gather(request).retrieved, items);
    list.add(later.users[replay.userOf(event)], inputsOf(columns, items.length), labels, weight);
  }
  let nextLogged = 0;
  async function addLoggedBefore(end: number): Promise<void> {
    for (; logged[nextLogged]?.date < end; nextLogged++) {
      if (nextLogged % 25 === 0) await checkpoint(run, { stage: "making examples" });
      const { event, date, taken, ignored, weight } = logged[nextLogged];
      replay.advanceTo(date);
      const { dataset } = replay.model.pipeline;
      const items = dataset.indicesOf([taken, ...ignored]);
      if (!dataset.itemIndex.has(taken) || items.length < 2) continue;
      const request = { ...replay.requestBefore(event, date), isLive: true };
      add(
        shown,
        event,
        request,
        items,
        items.map((_, place) => Number(place === 0)),
        weight,
      );
    }
  }

  for (const [done, { event, date, isLive = false, gains: gainsOf }] of requests.entries()) {
    if (done % 25 === 0) await checkpoint(run, { stage: "making examples", done, total: requests.length });
    if (date !== undefined) {
      await addLoggedBefore(date);
      replay.advanceTo(date);
    }

    const request = { ...replay.requestBefore(event, date), ...(!isLive && { context: undefined }), isLive };
    if (!request.isLive && positivesOf(request.userContext.history).items.length === 0) continue;
    const gains = new Map([...gainsOf()].map(([item, gain]) => [replay.numberOf(item), gain]));
    for (const item of gains.keys()) if (item < 0 || request.blocked.has(item)) gains.delete(item);
    if (gains.size === 0) continue;
    const { items, retrieved } = reranker().candidates.gather(request);
    recalls[isLive ? "live" : "batch"].add([...retrieved, { name: "all together", offered: items }], gains);
    const positiveItems = items.filter((item) => gains.has(item));
    if (positiveItems.length === 0) continue;
    const others = shuffle(new Int32Array(items.filter((item) => !gains.has(item))), random);
    const kept = [...positiveItems, ...others.subarray(0, sizes.negatives)];
    for (const item of kept) usualItems.push(replay.model.pipeline.dataset.named(item).item);
    add(
      usual,
      event,
      request,
      kept,
      kept.map((item) => gains.get(item) ?? 0),
    );
  }
  await addLoggedBefore(Number.POSITIVE_INFINITY);
  return {
    ids: reranker().rankerFeatures.ids,
    examples: usual.examples,
    items: usualItems,
    shown: shown.examples,
    recalls: (recalls.batch.requests >= recalls.live.requests / 10 ? recalls.batch : recalls.live).shares,
  };
}

class RecallCounter {
  requests = 0;
  #wanted = 0;
  readonly #found = new Map<string, { hits: number; offered: number }>();

  add(sources: readonly { name: string; offered: readonly number[] }[], gains: ReadonlyMap<number, number>): void {
    const wanted = [...gains.keys()].filter((item) => gains.get(item) === 1);
    this.requests++;
    this.#wanted += wanted.length;
    for (const { name, offered } of sources) {
      const sofar = madeOnce(this.#found, name, () => ({ hits: 0, offered: 0 }));
      for (const item of wanted) sofar.hits += Number(offered.includes(item));
      sofar.offered += offered.length;
    }
  }

  get shares(): SourceRecall[] {
    return [...this.#found].map(([source, { hits, offered }]) => ({
      source,
      recall: hits / this.#wanted || 0,
      candidates: offered / this.requests,
    }));
  }
}
