// What a top-N model knows: its users and their events, its items, and what is said of either.

import type { Arrays } from "../../base/arrays.ts";
import { RecsmithError } from "../../base/errors.ts";
import { indexIds } from "../../base/ids.ts";
import { lazy } from "../../base/lazy.ts";
import { type History, historyOf } from "../../data/histories.ts";
import { topWorth } from "../../data/labels.ts";
import { likeMatrix } from "../../data/likes.ts";
import type { Traits } from "../../embed/traits.ts";
import type { CatalogueScorer } from "../../models/model.ts";
import { peerScorer } from "../../models/retrieval/content/peers.ts";
import { type RetrieverName, retrievers } from "../../models/retrievers.ts";
import type { ListContents } from "./contents.ts";
import { likenessOf, type NewItems, withNewItems } from "./new-items.ts";
import { Side } from "./side.ts";

/** Whom a list is for. */
export interface Person {
  readonly user?: string;
  readonly history: History;
  readonly traits?: Traits;
}

export class World {
  readonly contents: ListContents;
  readonly userIndex: ReadonlyMap<string, number>;
  readonly itemIndex: ReadonlyMap<string, number>;
  readonly catalogue: Side | undefined;
  readonly people: Side | undefined;
  /** The items from here on have no events. */
  readonly logged: number;
  /** How many users like each item. */
  readonly popularity: Float32Array;
  readonly topWorth: number;

  /** Just after the last event. NaN if the log has no times. */
  readonly now = lazy(() => {
    const { time } = this.contents.histories;
    return time.reduce((last, one) => Math.max(last, one), time[0]) + 1;
  });
  /** Each item's row in the catalogue, or -1. */
  readonly rows = lazy(() => this.contents.histories.items.map((id) => this.catalogue?.rowOf(id) ?? -1));
  readonly likeness = lazy(() => {
    const traits = this.#itemTraits();
    return traits && likenessOf(traits, (this.contents.newItems as NewItems).shares);
  });
  readonly peers = lazy(() => {
    const { histories } = this.contents;
    return this.people && peerScorer(likeMatrix(histories), this.people.traitsOf(histories.users));
  });
  readonly #itemTraits = lazy(() => this.catalogue?.traitsOf(this.contents.histories.items));

  constructor(contents: ListContents) {
    const { settings, histories, items, users, newItems } = contents;
    this.contents = contents;
    this.userIndex = indexIds(histories.users);
    this.itemIndex = indexIds(histories.items);
    [this.catalogue, this.people] = [items, users].map((side) => side && new Side(side));
    this.logged = histories.items.length - (newItems ? newItems.offsets.length - 1 : 0);
    this.topWorth = Math.fround(topWorth(settings.rules));
    this.popularity = new Float32Array(histories.items.length);
    this.popularity.set(retrievers.popular.load(contents.fallback, {}).score(this.person(undefined).history));
  }

  /** A retriever that scores every item, the new ones too. */
  load(model: RetrieverName, arrays: Arrays, options: object): CatalogueScorer {
    const [retriever, { newItems }] = [retrievers[model], this.contents];
    if (retriever.reads) return retriever.load(arrays, options, this.#itemTraits());
    const scorer = retriever.load(arrays, options);
    return newItems ? withNewItems(scorer, this.logged, newItems) : scorer;
  }

  /** What the model holds of the user, then each known one of `items` as an event of the most valuable type. */
  person(user: string | undefined, items: readonly string[] = [], attributes: Record<string, unknown> = {}): Person {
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
    const history = place === undefined ? added : continued(historyOf(this.contents.histories, place), added);
    return { user, history, traits: this.people?.describe(user, attributes) };
  }

  /** Of the items that it knows. */
  indicesOf(ids: readonly string[]): number[] {
    return ids.flatMap((id) => this.itemIndex.get(id) ?? []);
  }

  /** The items with the most valuable event, whether or not it was a like. People buy what they have just viewed. */
  seen({ item, worth }: History): Set<number> {
    return new Set(item.filter((_, event) => worth[event] === this.topWorth));
  }

  /** The item's id, and its title if the catalogue has one. */
  named(item: number): { item: string; title?: string } {
    const title = this.catalogue?.titles()?.[this.rows()[item]];
    return { item: this.contents.histories.items[item], ...(typeof title === "string" && { title }) };
  }
}

export function continued(past: History, later: History): History {
  if (later.item.length === 0) return past;
  return {
    item: Int32Array.from([...past.item, ...later.item]),
    time: Float64Array.from([...past.time, ...later.time]),
    worth: Float32Array.from([...past.worth, ...later.worth]),
    amount: Float32Array.from([...past.amount, ...later.amount]),
  };
}
