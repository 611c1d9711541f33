// What anyone could do in an afternoon. A model is worth its keep only if it beats the best of these.

import { quiet, type Run } from "../../../base/run.ts";
import { inMemory } from "../../../dataset/held-histories.ts";
import { NO_EVENTS } from "../../../dataset/histories.ts";
import { interactionMatrix, spanOf } from "../../../dataset/interactions.ts";
import type { LiveRetriever } from "../../../models/model.ts";
import { Accumulator } from "../../../models/retrieval/scores/accumulator.ts";
import { shareOfSpan } from "../../../models/retrieval/weighting.ts";
import type { ModelContext } from "../../../pipeline/context.ts";
import type { Pipeline, Recommendation } from "../../../pipeline/pipeline.ts";
import type { ListRequest } from "../../../pipeline/request.ts";
import { mayRecur, scoreOwnItems } from "../../../pipeline/retrieve/sources.ts";

export const MOST_POPULAR = "the most popular items";
export const OWN_ITEMS = "the user's own items";

/** Half-lives, as shares of the log's span. */
const TRENDING = { name: "what is trending", halfLife: 1 / 60 };
const TRENDING_NOW = { name: "what is trending just now", halfLife: 1 / 800 };
const FOLLOWS = { name: "what follows the user's last items", halfLife: 1 / 3 };
const OWN_HALF_LIFE = 1 / 6;

export class SimpleRules {
  readonly #span: number;
  /** Those that follow the log, if they are given its events. */
  readonly #fitted: ReadonlyMap<string, () => LiveRetriever>;

  private constructor(span: number, fitted: ReadonlyMap<string, () => LiveRetriever>) {
    this.#span = span;
    this.#fitted = fitted;
  }

  /** On the events that the model was trained on. */
  static async fit({ dataset, registry: { retrievers } }: ModelContext, run: Run): Promise<SimpleRules> {
    const data = interactionMatrix(inMemory(dataset.contents.histories));
    const span = spanOf(data);
    const all = [
      { ...TRENDING, retriever: retrievers.trending },
      { ...TRENDING_NOW, retriever: retrievers.trending },
      { ...FOLLOWS, retriever: retrievers.transitions },
    ];
    const fitted = new Map<string, () => LiveRetriever>();
    for (const { name, halfLife, retriever } of Number.isNaN(span) ? [] : all) {
      const options = retriever.options.parse({ halfLife: shareOfSpan(span, halfLife) });
      const arrays = await retriever.fit(data, options, quiet(run));
      fitted.set(name, () => retriever.follow?.(arrays, options) as LiveRetriever);
    }
    return new SimpleRules(span, fitted);
  }

  /** Gives the function from a request to each rule's list. `follow` is handed each rule that can take later events. */
  start(
    follow?: (name: string, retriever: LiveRetriever) => void,
  ): (pipeline: Pipeline, request: ListRequest) => Map<string, Recommendation[]> {
    const live = new Map([...this.#fitted].map(([name, open]) => [name, open()]));
    for (const [name, retriever] of live) follow?.(name, retriever);
    const room = new Accumulator();
    return (pipeline, request) => {
      const { itemCount, contents } = pipeline.dataset;
      const lists = new Map([[MOST_POPULAR, pipeline.popular(request)]]);
      // As anyone would, a rule with nothing to say of a user shows what is trending.
      const filling =
        live
          .get((request.isLive ? TRENDING_NOW : TRENDING).name)
          ?.scorer(itemCount)
          .score(NO_EVENTS, room) ?? pipeline.dataset.popular;
      for (const [name, retriever] of live)
        lists.set(
          name,
          pipeline.list(retriever.scorer(itemCount).score(request.userContext.history, room), request, filling),
        );
      if (mayRecur(contents.settings)) lists.set(OWN_ITEMS, this.ownItems(pipeline, request, room));
      return lists;
    };
  }

  ownItems(pipeline: Pipeline, request: ListRequest, room: Accumulator): Recommendation[] {
    const halfLife = this.#span > 0 ? OWN_HALF_LIFE * this.#span : undefined;
    return pipeline.list(scoreOwnItems(request, halfLife, room.clear(pipeline.dataset.itemCount)), request);
  }
}
