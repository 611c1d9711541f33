// A list model's items as they are now. The retrievers stay as they were trained, and an item that came later stands for
// the trained ones that look most like it.

import { NOBODY } from "../base/ids.ts";
import type { SavedBy } from "../base/restorable.ts";
import type { ContentFeatures } from "../embed/content-features.ts";
import type { Cells, Edit } from "../store/entries.ts";
import { type ModelContext, withRules } from "./context.ts";
import { Dataset } from "./dataset.ts";
import { afterEdit, editOf } from "./edits.ts";
import { extendedLoader } from "./retrieve/loader.ts";
import { type Lookalikes, lookalikeFinder, type NewItems, packLookalikes } from "./retrieve/new-items.ts";

export class EditedCatalogue {
  readonly hidden = new Set<string>();
  /** The attributes that stand, for each item that was added or changed. */
  readonly edited = new Map<string, Cells>();
  /** The items that training lacked, in the order in which edits and events brought them. */
  readonly added = new Set<string>();
  readonly #trained: ModelContext;
  readonly #lookalikes = new WeakMap<Cells, Lookalikes>();

  constructor(trained: ModelContext, edits: readonly Edit[] = []) {
    this.#trained = trained;
    for (const edit of edits) this.apply(edit);
  }

  /** To hide or show an item says nothing of whether there is one. */
  apply(edit: Edit): void {
    const { id, hidden, attributes } = edit;
    if (hidden !== undefined) this.hidden[hidden ? "add" : "delete"](id);
    if (hidden !== undefined && Object.keys(attributes).length === 0) return;
    this.edited.set(id, afterEdit(this.#trained.dataset, this.edited.get(id) ?? {}, edit));
    if (!this.#trained.dataset.itemIndex.has(id)) this.added.add(id);
  }

  /** The fewest edits that give these items. `earlier` are those that an earlier edit may have hidden. */
  standing(earlier: readonly string[]): Edit[] {
    const hidings = [...new Set([...this.hidden, ...earlier])].map((id) => ({
      id,
      hidden: this.hidden.has(id),
      attributes: {},
    }));
    const edits = [...this.edited].map(([id, attributes]) => ({ id, attributes }));
    return [...edits, ...hidings].map((edit) => editOf(this.#trained.dataset, { type: "item", ...edit }));
  }

  save() {
    return { hidden: this.hidden, edited: this.edited, added: this.added };
  }

  restore({ hidden, edited, added }: SavedBy<EditedCatalogue>): void {
    for (const id of hidden) this.hidden.add(id);
    for (const [id, attributes] of edited) this.edited.set(id, attributes);
    for (const id of added) this.added.add(id);
  }

  /** The model with these items. Added ones are numbered after the rest, for good, and then come so many `spare` numbers. */
  context(spare = 0): ModelContext {
    const { dataset: trained, loader } = this.#trained;
    const { histories } = trained.contents;
    const added = [...this.added, ...new Array<string>(spare).fill(NOBODY)];
    const items = [...histories.items, ...added];
    const catalogue = trained.catalogue?.edited(this.edited);

    const lookalikes = packLookalikes(added.map((id) => this.#lookalikesOf(id)));
    const dataset = new Dataset({ ...trained.contents, histories: { ...histories, items } }, trained, catalogue);
    return withRules(
      {
        ...this.#trained,
        dataset,
        edited: new Map(this.edited),
        loader: extendedLoader(loader, trained.itemIndex.size, lookalikes),
      },
      this.hidden,
    );
  }

  #lookalikesOf(id: string): Lookalikes {
    const { dataset: trained, once } = this.#trained;
    const attributes = this.edited.get(id);
    if (!trained.catalogue || !attributes) return [];
    const find = once("lookalikes", () =>
      lookalikeFinder(
        trained.itemFeatures() as ContentFeatures,
        trained.contents.newItems as NewItems,
        trained.popularity,
      ),
    );
    const found = this.#lookalikes.get(attributes) ?? find(trained.catalogue.describe(id, attributes));
    this.#lookalikes.set(attributes, found);
    return found;
  }
}
