// A list model's items as they are now. The retrievers stay as they were trained, and an item that came later stands for
// the trained ones that look most like it.

import type { Arrays } from "../../base/arrays.ts";
import { nest, unnest } from "../../base/arrays.ts";
import type { Traits } from "../../embed/traits.ts";
import type { LivePlan } from "../../features/live.ts";
import type { Cells, Edit } from "../../store/entries.ts";
import type { ListContents } from "./contents.ts";
import { afterEdit, editOf } from "./edits.ts";
import { Lists } from "./lists.ts";
import type { Lookalikes, NewItems } from "./new-items.ts";
import { lookalikeFinder, packLookalikes } from "./new-items.ts";
import type { Counters } from "./ranking/counters.ts";
import type { Facts } from "./ranking/facts.ts";
import { revisedFacts } from "./ranking/facts.ts";
import { World } from "./world.ts";

export class Catalogue {
  readonly hidden = new Set<string>();
  /** The attributes that stand, for each item that was added or changed. */
  readonly edited = new Map<string, Cells>();
  readonly #trained: World;
  readonly #lookalikes = new WeakMap<Cells, Lookalikes>();

  constructor(trained: World, edits: readonly Edit[] = []) {
    this.#trained = trained;
    for (const edit of edits) this.apply(edit);
  }

  /** To hide or show an item says nothing of whether there is one. */
  apply(edit: Edit): void {
    const { id, hidden, attributes } = edit;
    if (hidden !== undefined) this.hidden[hidden ? "add" : "delete"](id);
    if (hidden === undefined || Object.keys(attributes).length > 0)
      this.edited.set(id, afterEdit(this.#trained.catalogue, this.edited.get(id) ?? {}, edit));
  }

  /** The fewest edits that give these items. `earlier` are those that an earlier edit may have hidden. */
  standing(earlier: readonly string[]): Edit[] {
    const hidings = [...new Set([...this.hidden, ...earlier])].map((id) => ({
      id,
      hidden: this.hidden.has(id),
      attributes: {},
    }));
    const edits = [...this.edited].map(([id, attributes]) => ({ id, attributes }));
    return [...edits, ...hidings].map((edit) => editOf(this.#trained.catalogue, { type: "item", ...edit }));
  }

  /** Lists of these items, which carry on from a copy of the counters. Added items are numbered after the rest, for good. */
  lists(counters?: Counters, plan?: LivePlan): Lists {
    const trained = this.#trained;
    const { histories, ranker } = trained.contents;
    const added = [...this.edited.keys()].filter((id) => !trained.itemIndex.has(id));
    const items = [...histories.items, ...added];
    const catalogue = trained.catalogue?.edited(this.edited);
    const facts = ranker && unnest<Facts>(ranker, "facts");
    const revised: Arrays | undefined = facts && {
      ...ranker,
      ...nest({
        facts: this.edited.size > 0 ? revisedFacts(facts, items.length, catalogue?.columnsOf(items) ?? []) : facts,
      }),
      ...(counters && { counters: counters.values }),
    };
    const lookalikes = packLookalikes(added.map((id) => this.#lookalikesOf(id)));
    return new Lists(
      { ...trained.contents, histories: { ...histories, items }, ranker: revised },
      { trained, catalogue, lookalikes, hidden: [...this.hidden], plan },
    );
  }

  #lookalikesOf(id: string): Lookalikes {
    const [trained, attributes] = [this.#trained, this.edited.get(id) as Cells];
    if (!trained.catalogue) return [];
    const find = trained.once("lookalikes", () =>
      lookalikeFinder(trained.itemTraits() as Traits, trained.contents.newItems as NewItems, trained.popularity),
    );
    const found = this.#lookalikes.get(attributes) ?? find(trained.catalogue.describe(id, attributes));
    this.#lookalikes.set(attributes, found);
    return found;
  }
}

/** The model's lists, with its items as these edits leave them. */
export function editedLists(contents: ListContents, edits: readonly Edit[]): Lists {
  return edits.length === 0 ? new Lists(contents) : new Catalogue(new World(contents), edits).lists();
}
