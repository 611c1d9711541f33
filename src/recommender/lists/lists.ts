// From a history to a list: id mapping, the seen filter, the fallback and top-N, once for every model.

import { RecsmithError } from "../../base/errors.ts";
import { indexIds } from "../../base/ids.ts";
import { lazy } from "../../base/lazy.ts";
import { type History, historyOf } from "../../data/histories.ts";
import { topWorth } from "../../data/labels.ts";
import { likeMatrix, likesOf } from "../../data/likes.ts";
import { isBlank, type Traits } from "../../embed/traits.ts";
import type { CatalogueScorer } from "../../models/model.ts";
import { peerScorer } from "../../models/retrieval/content/peers.ts";
import { retrievers } from "../../models/retrievers.ts";
import type { ListContents } from "./contents.ts";
import { likenessOf, type NewItems, withNewItems } from "./new-items.ts";
import { personalize, Search } from "./search.ts";
import { Side } from "./side.ts";
import { type Blocked, topN } from "./top.ts";

export interface Recommendation {
  readonly user?: string;
  readonly item: string;
  /** From 1. */
  readonly rank: number;
  readonly score: number;
  /** True if the model had nothing to go on, and the item is here for its popularity. */
  readonly fallback: boolean;
}

/** Whom a list is for. */
export interface Person {
  readonly history: History;
  readonly traits?: Traits;
}

export class Lists {
  readonly userIndex: ReadonlyMap<string, number>;
  readonly itemIndex: ReadonlyMap<string, number>;
  readonly contents: ListContents;
  readonly #catalogue: Side | undefined;
  readonly #people: Side | undefined;
  /** The items from here on have no events. */
  readonly #logged: number;
  readonly #scorer: CatalogueScorer;
  readonly #popularity: Float32Array;
  readonly #fallback: Float32Array;
  readonly #topWorth: number;

  readonly #itemTraits = lazy(() => this.#catalogue?.traitsOf(this.contents.histories.items));
  readonly #likeness = lazy(() =>
    likenessOf(this.#itemTraits() as Traits, (this.contents.newItems as NewItems).shares),
  );
  readonly #peers = lazy(() => {
    const { histories } = this.contents;
    return peerScorer(likeMatrix(histories), (this.#people as Side).traitsOf(histories.users));
  });
  readonly #search = lazy(() => this.#catalogue && new Search(this.#catalogue, this.contents.histories.items));
  readonly #together = lazy(() => {
    const { together } = this.contents;
    return together && this.#extended(retrievers.together.load(together, retrievers.together.options.parse({})));
  });

  constructor(contents: ListContents) {
    const { settings, histories, items, users, newItems } = contents;
    const retriever = retrievers[settings.model];
    this.contents = contents;
    this.userIndex = indexIds(histories.users);
    this.itemIndex = indexIds(histories.items);
    [this.#catalogue, this.#people] = [items, users].map((side) => side && new Side(side));
    this.#logged = histories.items.length - (newItems ? newItems.offsets.length - 1 : 0);
    this.#topWorth = Math.fround(topWorth(settings.rules));
    this.#scorer = retriever.reads
      ? retriever.load(contents.retriever, settings.options, this.#itemTraits())
      : this.#extended(retriever.load(contents.retriever, settings.options));
    const { history: none } = this.person(undefined);
    this.#popularity = new Float32Array(histories.items.length);
    this.#popularity.set(retrievers.popular.load(contents.fallback, {}).score(none));
    this.#fallback = retriever.impersonal ? this.#scorer.score(none).slice() : this.#popularity;
  }

  /** What the model holds of the user, then each known one of `items` as an event of the most valuable type. */
  person(user: string | undefined, items: readonly string[] = [], attributes: Record<string, unknown> = {}): Person {
    const { histories } = this.contents;
    if (!this.#people && Object.keys(attributes).length > 0)
      throw new RecsmithError("The model knows no attributes of users. Train it with --users FILE.");
    const traits = this.#people?.describe(user, attributes);
    const place = user === undefined ? undefined : this.userIndex.get(user);
    const past = place === undefined ? undefined : historyOf(histories, place);
    const added = items.flatMap((item) => this.itemIndex.get(item) ?? []);
    if (past && added.length === 0) return { history: past, traits };
    const history = {
      item: Int32Array.from([...(past?.item ?? []), ...added]),
      time: Float64Array.from([...(past?.time ?? []), ...added.map(() => Number.NaN)]),
      worth: Float32Array.from([...(past?.worth ?? []), ...added.map(() => this.#topWorth)]),
      amount: Float32Array.from([...(past?.amount ?? []), ...added.map(() => 1)]),
    };
    return { history, traits };
  }

  /** Items with the most valuable event, whether or not it was a like, and any that are not `allowed`. People buy what they have just viewed. */
  blocked({ item, worth }: History, allowed?: ReadonlySet<number>): Blocked {
    const seen = new Set(
      this.contents.settings.repeats ? [] : item.filter((_, event) => worth[event] === this.#topWorth),
    );
    return allowed ? { has: (one) => !allowed.has(one) || seen.has(one) } : seen;
  }

  personal(person: Person, n: number, blocked: Blocked): Recommendation[] {
    return this.#list(this.#scores(person), n, blocked);
  }

  /** The items that match a query, in an order that suits the person. */
  async found(query: string, person: Person, n: number, blocked: Blocked): Promise<Recommendation[]> {
    const search = this.#search();
    if (!search) throw new RecsmithError("A query is matched against a catalogue. Train with --items FILE.");
    const matches = await search.find(query);
    const scores = personalize(matches, this.#scores(person) ?? this.#fallback, this.#popularity);
    return this.#top(scores, n, { has: (item) => scores[item] === 0 || blocked.has(item) });
  }

  /** The baseline that every model is measured against. */
  popular(n: number, blocked: Blocked): Recommendation[] {
    return this.#top(this.#popularity, n, blocked);
  }

  alike(items: readonly number[], n: number): Recommendation[] {
    const isNew = items.some((item) => item >= this.#logged);
    const own = isNew && !retrievers[this.contents.settings.model].reads ? undefined : this.#scorer.alike?.(items);
    const hasEvidence = own?.some((score, item) => score !== 0 && !items.includes(item));
    return this.#list(hasEvidence || !this.#catalogue ? own : this.#likeness().alike(items), n, new Set(items));
  }

  /** Undefined if the log had no sessions. */
  together(items: readonly number[], n: number): Recommendation[] | undefined {
    const scorer = this.#together();
    return scorer && this.#list(scorer.alike?.(items), n, new Set(items));
  }

  #extended(scorer: CatalogueScorer): CatalogueScorer {
    const { newItems } = this.contents;
    return newItems ? withNewItems(scorer, this.#logged, newItems) : scorer;
  }

  /** Undefined with nothing to go on. */
  #scores({ history, traits }: Person): Float32Array | undefined {
    if (likesOf(history).items.length > 0) return this.#scorer.score(history, traits);
    if (!traits || isBlank(traits, 0)) return undefined;
    const readsUsers = retrievers[this.contents.settings.model].reads?.includes("users");
    return readsUsers ? this.#scorer.score(history, traits) : this.#peers()(traits);
  }

  #list(own: Float32Array | undefined, n: number, blocked: Blocked): Recommendation[] {
    const list = own ? this.#top(own, n, blocked) : [];
    if (list.some(({ fallback }) => !fallback)) return list;
    return this.#top(this.#fallback, n, blocked).map((entry) => ({ ...entry, fallback: true }));
  }

  /** A score of exactly 0 is no evidence at all: such an item only fills the list, by its popularity. */
  #top(scores: Float32Array, n: number, blocked: Blocked): Recommendation[] {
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
