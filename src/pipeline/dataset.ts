// What a top-N model knows: its users and their events, its items, and the attributes of both.

import { indexNamed } from "../base/ids.ts";
import { lazy } from "../base/lazy.ts";
import { timeSpanOf } from "../dataset/held-histories.ts";
import { topWeight } from "../dataset/labels.ts";
import type { Value } from "../expr/tree.ts";
import { knownId } from "../io/value.ts";
import { fixedScores, type Scores } from "../models/retrieval/scores/scores.ts";
import { AttributeTable } from "./attribute-table.ts";
import type { ListContents } from "./model.ts";
import { contentSimilarity, type NewItems } from "./retrieve/new-items.ts";

export class Dataset {
  readonly contents: ListContents;
  readonly userIndex: ReadonlyMap<string, number>;
  readonly itemIndex: ReadonlyMap<string, number>;
  readonly #itemIndex: Map<string, number>;
  /** The length of an array by item. The numbers from `itemIndex.size` on are spare. */
  readonly itemCount: number;
  readonly catalogue: AttributeTable | undefined;
  readonly userTable: AttributeTable | undefined;
  /** The items from here on have no events. */
  readonly logged: number;
  /** For each item, how many users have a positive interaction with it. */
  readonly popularity: Float32Array;
  readonly popular: Scores;
  readonly topWeight: number;
  /** Just after the last event. NaN if the log has no times. */
  readonly now: () => number;

  /** Each item's row in the catalogue, or -1. */
  readonly rows = lazy(() => this.contents.histories.items.map((id) => this.catalogue?.rowOf(id) ?? -1));
  readonly itemFeatures = lazy(() => this.catalogue?.featuresOf(this.contents.histories.items));
  readonly similarity = lazy(() => {
    const features = this.itemFeatures();
    return features && contentSimilarity(features, (this.contents.newItems as NewItems).shares);
  });

  /** With edited items, it takes the `catalogue` as that is now, and shares the rest with the `trained` one. */
  constructor(contents: ListContents, trained?: Dataset, catalogue?: AttributeTable) {
    const { settings, histories, items, users, newItems } = contents;
    this.contents = contents;
    this.userIndex = trained?.userIndex ?? indexNamed(histories.users);
    this.#itemIndex = indexNamed(histories.items);
    this.itemIndex = this.#itemIndex;
    this.itemCount = histories.items.length;
    this.catalogue = catalogue ?? (items && new AttributeTable(items));
    this.userTable = trained?.userTable ?? (users && new AttributeTable(users));
    this.logged = trained?.logged ?? histories.items.length - (newItems ? newItems.offsets.length - 1 : 0);
    this.topWeight = Math.fround(topWeight(settings.rules));
    this.popularity = new Float32Array(histories.items.length);
    this.popularity.set(contents.fallback.userCounts as Float32Array);
    this.popular = fixedScores(this.popularity);
    this.now = trained?.now ?? lazy(() => timeSpanOf(histories)[1] + 1);
  }

  /** Gives a new item the next spare number, which spares all that is built on this from being built again. False if none is left. */
  admit(id: string): boolean {
    const { size } = this.itemIndex;
    if (size === this.itemCount) return false;
    // Only a live model has spare numbers, and that list of items is its own.
    (this.contents.histories.items as string[])[size] = id;
    this.#itemIndex.set(id, size);
    return true;
  }

  /** Of the items that it knows. */
  indicesOf(ids: readonly string[]): number[] {
    return ids.flatMap((id) => this.itemIndex.get(knownId(id, this.itemIndex)) ?? []);
  }

  /** Those that it does not know. */
  unknownAmong(ids: readonly string[]): string[] {
    return ids.filter((id) => !this.itemIndex.has(knownId(id, this.itemIndex)));
  }

  /** Its cells in these columns of the catalogue, under the names as they were given. */
  fieldsOf(item: number, names: readonly string[]): Record<string, Value> {
    return Object.fromEntries(
      names.map((name) => [name, this.catalogue?.column(name).cells[this.rows()[item]] ?? null]),
    );
  }

  /** The item's id, and its title if the catalogue has one. */
  named(item: number): { item: string; title?: string } {
    const id = this.contents.histories.items[item];
    const title = this.catalogue?.titleOf(this.rows()[item]);
    return title ? { item: id, title } : { item: id };
  }
}
