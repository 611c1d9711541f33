// What a top-N model knows: its users and their events, its items, and what is said of either.

import type { Arrays } from "../../base/arrays.ts";
import { RecsmithError } from "../../base/errors.ts";
import { indexIds, indexUsers } from "../../base/ids.ts";
import { lazy } from "../../base/lazy.ts";
import type { Sparse } from "../../compute/sparse.ts";
import { continued, type History, historyOf, inTimeOrder, NO_EVENTS } from "../../data/histories.ts";
import { topWorth } from "../../data/labels.ts";
import { likeMatrix } from "../../data/likes.ts";
import { knownId } from "../../data/read/value.ts";
import type { Traits } from "../../embed/traits.ts";
import type { LivePlan } from "../../features/live.ts";
import type { CatalogueScorer } from "../../models/model.ts";
import { peerScorer } from "../../models/retrieval/content/peers.ts";
import { type RetrieverName, retrievers } from "../../models/retrievers.ts";
import { fixedScores, type Scores } from "../../models/scores/scores.ts";
import type { ListContents } from "./contents.ts";
import { likenessOf, type NewItems, withNewItems } from "./new-items.ts";
import { Side } from "./side.ts";

/** Whom a list is for. */
export interface Person {
  readonly user?: string;
  readonly history: History;
  readonly traits?: Traits;
}

/** How a model's items have changed since its training. The contents that go with it have the added ones last. */
export interface Revision {
  readonly trained: World;
  readonly catalogue?: Side;
  /** A row for each added item. */
  readonly lookalikes: Sparse;
  readonly hidden: readonly string[];
  /** The config's plan, with the events since. */
  readonly plan?: LivePlan;
}

export class World {
  readonly contents: ListContents;
  readonly revision: Revision | undefined;
  readonly userIndex: ReadonlyMap<string, number>;
  readonly itemIndex: ReadonlyMap<string, number>;
  readonly catalogue: Side | undefined;
  readonly people: Side | undefined;
  /** The items from here on have no events. */
  readonly logged: number;
  /** How many users like each item. */
  readonly popularity: Float32Array;
  readonly popular: Scores;
  readonly topWorth: number;

  /** Just after the last event. NaN if the log has no times. */
  readonly now = (): number =>
    this.once("now", () => {
      // Each user's events are in order of time.
      const { time, offsets } = this.contents.histories;
      return offsets.reduce((last, end) => (end > 0 ? Math.max(last, time[end - 1]) : last), time[0]) + 1;
    });
  /** Each item's row in the catalogue, or -1. */
  readonly rows = lazy(() => this.contents.histories.items.map((id) => this.catalogue?.rowOf(id) ?? -1));
  readonly itemTraits = lazy(() => this.catalogue?.traitsOf(this.contents.histories.items));
  readonly likeness = lazy(() => {
    const traits = this.itemTraits();
    return traits && likenessOf(traits, (this.contents.newItems as NewItems).shares);
  });
  readonly peers: () => CatalogueScorer | undefined = lazy(() => {
    const [{ histories }, trained] = [this.contents, this.revision?.trained.peers()];
    if (!trained) return this.people && peerScorer(likeMatrix(histories), this.people.traitsOf(histories.users));
    return this.#revised(trained);
  });
  readonly #made = new Map<string, unknown>();

  constructor(contents: ListContents, revision?: Revision) {
    const [{ settings, histories, items, users, newItems }, trained] = [contents, revision?.trained];
    this.contents = contents;
    this.revision = revision;
    this.userIndex = trained?.userIndex ?? indexUsers(histories.users);
    this.itemIndex = indexIds(histories.items);
    this.catalogue = revision?.catalogue ?? (items && new Side(items));
    this.people = trained?.people ?? (users && new Side(users));
    this.logged = trained?.logged ?? histories.items.length - (newItems ? newItems.offsets.length - 1 : 0);
    this.topWorth = Math.fround(topWorth(settings.rules));
    this.popularity = new Float32Array(histories.items.length);
    this.popularity.set(contents.fallback.likers as Float32Array);
    this.popular = fixedScores(this.popularity);
  }

  /** Makes what no revision changes, once for the trained model and all its revisions. */
  once<Made>(name: string, make: () => Made): Made {
    if (this.revision) return this.revision.trained.once(name, make);
    if (!this.#made.has(name)) this.#made.set(name, make());
    return this.#made.get(name) as Made;
  }

  /** A retriever that scores every item, the new ones too. */
  load(name: string, model: RetrieverName, arrays: Arrays, options: object): CatalogueScorer {
    if (this.revision) return this.#revised(this.revision.trained.load(name, model, arrays, options));
    const [retriever, { newItems }] = [retrievers[model], this.contents];
    return this.once(name, () => {
      if (retriever.reads) return retriever.load(arrays, options, this.itemTraits());
      const scorer = retriever.load(arrays, options);
      return newItems ? withNewItems(scorer, this.logged, newItems) : scorer;
    });
  }

  #revised(scorer: CatalogueScorer): CatalogueScorer {
    const { trained, lookalikes } = this.revision as Revision;
    return withNewItems(scorer, trained.itemIndex.size, lookalikes);
  }

  /**
   * What the model holds of the user, with their `later` events, which may be in any order. Then each known one of
   * `items` in turn, as an event of the most valuable type.
   */
  person(
    user: string | undefined,
    items: readonly string[] = [],
    attributes: Record<string, unknown> = {},
    later = NO_EVENTS,
  ): Person {
    if (!this.people && Object.keys(attributes).length > 0)
      throw new RecsmithError("The model knows no attributes of users. Train it with --users FILE.");
    const place = user === undefined ? undefined : this.userIndex.get(user);
    const item = Int32Array.from(this.indicesOf(items));
    const added = {
      item,
      time: new Float64Array(item.length).fill(Number.NaN),
      worth: new Float32Array(item.length).fill(this.topWorth),
      amount: new Float32Array(item.length).fill(1),
    };
    const past = place === undefined ? NO_EVENTS : historyOf(this.contents.histories, place);
    const [history, { recency }] = [continued(inTimeOrder(continued(past, later)), added), this.contents.settings];
    return {
      user,
      history: recency && item.length > 1 ? { ...history, given: { count: item.length, recency } } : history,
      traits: this.people?.describe(user, attributes),
    };
  }

  /** Of the items that it knows. */
  indicesOf(ids: readonly string[]): number[] {
    return ids.flatMap((id) => this.itemIndex.get(knownId(id, this.itemIndex)) ?? []);
  }

  /** Those that it does not know. */
  unknownAmong(ids: readonly string[]): string[] {
    return ids.filter((id) => !this.itemIndex.has(knownId(id, this.itemIndex)));
  }

  /**
   * The items that a person is not offered: those that they rejected and have not had since and, unless `repeats`, those
   * with the most valuable event, whether or not it was a like. People buy what they have just viewed.
   */
  unwanted({ item, worth, amount }: History, repeats: boolean): Set<number> {
    const unwanted = new Set<number>();
    for (let event = 0; event < item.length; event++) {
      const isTop = worth[event] === this.topWorth;
      if (isTop ? !repeats : worth[event] === 0 && amount[event] < 0) unwanted.add(item[event]);
      else if (isTop && amount[event] > 0) unwanted.delete(item[event]);
    }
    return unwanted;
  }

  /** The item's id, and its title if the catalogue has one. */
  named(item: number): { item: string; title?: string } {
    const [id, title] = [this.contents.histories.items[item], this.catalogue?.titleOf(this.rows()[item])];
    return title ? { item: id, title } : { item: id };
  }
}
