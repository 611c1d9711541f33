// Scores that come straight from a retriever: for a user, and for the items that are similar to some others.

import { RecsmithError } from "../../base/errors.ts";
import { lazy } from "../../base/lazy.ts";
import { columnOption } from "../../base/option-names.ts";
import { isBlank } from "../../embed/content-features.ts";
import type { CatalogueScorer, DotProducts } from "../../models/model.ts";
import type { Accumulator } from "../../models/retrieval/scores/accumulator.ts";
import type { RetrieverScores, Scores } from "../../models/retrieval/scores/scores.ts";
import { type ModelContext, scorerOf } from "../context.ts";
import type { UserContext } from "../user.ts";
import { LEAD, sourceAt, TOGETHER } from "./fitted.ts";

/** The model cannot say what is like an item, or goes with it. */
export class NoNeighbours extends RecsmithError {}

export class FirstStage {
  readonly #model: ModelContext;
  readonly #lead: CatalogueScorer;
  readonly #together = lazy(() => scorerOf(this.#model, TOGETHER));
  /** They know of every item that has had an event, where the lead may model only the commonest. */
  readonly #neighbours = lazy(() => {
    const place =
      this.#model.dataset.contents.settings.ranking?.others.findIndex(({ model }) => model === "transitions") ?? -1;
    return place < 0 ? undefined : scorerOf(this.#model, sourceAt(place));
  });
  readonly #readsUsers: boolean;
  readonly #scoresNewItems: boolean;
  /** There if everyone gets the same scores. */
  readonly impersonal: CatalogueScorer | undefined;

  constructor(model: ModelContext) {
    const { reads, impersonal } = model.registry.retrievers[model.dataset.contents.settings.model];
    this.#model = model;
    this.#lead = scorerOf(model, LEAD);
    this.#readsUsers = reads?.includes("users") ?? false;
    this.#scoresNewItems = reads !== undefined || model.live.get(LEAD) !== undefined;
    this.impersonal = impersonal ? this.#lead : undefined;
  }

  get products(): DotProducts | undefined {
    return this.#lead.products;
  }

  /** For a user with positives. */
  score({ history, features }: UserContext, into: Accumulator): Scores {
    return this.#lead.score(history, into, features);
  }

  /** For a cold start: by the user's attributes, or undefined if they have none. */
  scoreByAttributes({ history, features }: UserContext, into: Accumulator): Scores | undefined {
    if (!features || isBlank(features, 0)) return undefined;
    return (this.#readsUsers ? this.#lead : this.#model.loader.peers())?.score(history, into, features);
  }

  /** By the events where they say anything, and otherwise by the catalogue, or by what comes before and after. */
  similarTo(items: readonly number[]): Scores | undefined {
    const { dataset } = this.#model;
    const isUnknown = items.some((item) => item >= dataset.logged) && !this.#scoresNewItems;
    const own = isUnknown ? undefined : this.#lead.similarTo?.(items);
    return own && scoresOthers(own, items)
      ? own
      : (dataset.similarity()?.similarTo(items) ?? this.#neighbours()?.similarTo?.(items) ?? own);
  }

  /** For diversity, which goes by the catalogue if there is one. */
  readonly resemblance = (item: number): Scores | undefined =>
    this.#model.dataset.similarity()?.similarTo([item]) ?? this.#lead.similarTo?.([item]);

  /** What shares a session or an order with the items. */
  together(items: readonly number[]): Scores | undefined {
    if (!this.#model.dataset.contents.together)
      throw new NoNeighbours(
        `The model's log had no sessions or orders, so nothing is known to go together. Train with ${columnOption("session")}.`,
      );
    return this.#together().similarTo?.(items);
  }
}

/** Whether any item but these has a score. */
function scoresOthers(scores: RetrieverScores, items: readonly number[]): boolean {
  const { squares } = scores.moments();
  return squares > (1 + 1e-9) * [...new Set(items)].reduce((sum, item) => sum + scores.of(item) ** 2, 0);
}
