// From a history to a list: id mapping, the seen filter, the fallback and top-N, once for every model.

import { indexIds } from "../../base/ids.ts";
import { type History, historyOf } from "../../data/histories.ts";
import { topWorth } from "../../data/labels.ts";
import { likesOf } from "../../data/likes.ts";
import type { CatalogueScorer } from "../../models/model.ts";
import { retrievers } from "../../models/retrievers.ts";
import type { ListContents } from "./contents.ts";
import { topN } from "./top.ts";

export interface Recommendation {
  readonly user?: string;
  readonly item: string;
  /** From 1. */
  readonly rank: number;
  readonly score: number;
  /** True if the model had nothing to go on, and the item is here for its popularity. */
  readonly fallback: boolean;
}

export class Lists {
  readonly userIndex: ReadonlyMap<string, number>;
  readonly itemIndex: ReadonlyMap<string, number>;
  readonly contents: ListContents;
  readonly #scorer: CatalogueScorer;
  readonly #popularity: Float32Array;
  readonly #fallback: Float32Array;
  readonly #topWorth: number;
  #together: CatalogueScorer | undefined;

  constructor(contents: ListContents) {
    const { settings, histories } = contents;
    this.contents = contents;
    this.userIndex = indexIds(histories.users);
    this.itemIndex = indexIds(histories.items);
    this.#topWorth = Math.fround(topWorth(settings.rules));
    this.#scorer = retrievers[settings.model].load(contents.retriever, settings.options);
    this.#popularity = retrievers.popular.load(contents.fallback, {}).score(this.history(undefined));
    this.#fallback = retrievers[settings.model].impersonal
      ? this.#scorer.score(this.history(undefined))
      : this.#popularity;
  }

  /** What the model holds of the user, then each known one of `items` as an event of the most valuable type. */
  history(user: string | undefined, items: readonly string[] = []): History {
    const { histories } = this.contents;
    const place = user === undefined ? undefined : this.userIndex.get(user);
    const past = place === undefined ? undefined : historyOf(histories, place);
    const added = items.flatMap((item) => this.itemIndex.get(item) ?? []);
    if (past && added.length === 0) return past;
    return {
      item: Int32Array.from([...(past?.item ?? []), ...added]),
      time: Float64Array.from([...(past?.time ?? []), ...added.map(() => Number.NaN)]),
      worth: Float32Array.from([...(past?.worth ?? []), ...added.map(() => this.#topWorth)]),
      amount: Float32Array.from([...(past?.amount ?? []), ...added.map(() => 1)]),
    };
  }

  /** Items with the most valuable event, whether or not it was a like. People buy what they have just viewed. */
  blocked({ item, worth }: History): Set<number> {
    return new Set(this.contents.settings.repeats ? [] : item.filter((_, event) => worth[event] === this.#topWorth));
  }

  personal(history: History, n: number): Recommendation[] {
    return this.#list(
      likesOf(history).items.length > 0 ? this.#scorer.score(history) : undefined,
      n,
      this.blocked(history),
    );
  }

  /** The baseline that every model is measured against. */
  popular(history: History, n: number): Recommendation[] {
    return this.#top(this.#popularity, n, this.blocked(history));
  }

  alike(items: readonly number[], n: number): Recommendation[] {
    return this.#list(this.#scorer.alike?.(items), n, new Set(items));
  }

  /** Undefined if the log had no sessions. */
  together(items: readonly number[], n: number): Recommendation[] | undefined {
    const { together } = this.contents;
    if (!together) return undefined;
    this.#together ??= retrievers.together.load(together, retrievers.together.options.parse({}));
    return this.#list(this.#together.alike?.(items), n, new Set(items));
  }

  #list(own: Float32Array | undefined, n: number, blocked: ReadonlySet<number>): Recommendation[] {
    const list = own ? this.#top(own, n, blocked) : [];
    if (list.some(({ fallback }) => !fallback)) return list;
    return this.#top(this.#fallback, n, blocked).map((entry) => ({ ...entry, fallback: true }));
  }

  /** A score of exactly 0 is no evidence at all: such an item only fills the list, by its popularity. */
  #top(scores: Float32Array, n: number, blocked: ReadonlySet<number>): Recommendation[] {
    const { items } = this.contents.histories;
    // Seven digits are all that a 32-bit score has.
    return topN(scores, n, blocked, this.#popularity).map((item, place) => ({
      item: items[item],
      rank: place + 1,
      score: Number(scores[item].toPrecision(7)),
      fallback: scores[item] === 0,
    }));
  }
}
