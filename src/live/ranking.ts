// A list model, with the counters and the catalogue that follow the log.

import type { History } from "../data/histories.ts";
import type { LivePlan } from "../features/live.ts";
import { Catalogue } from "../recommender/lists/catalogue.ts";
import type { Lists } from "../recommender/lists/lists.ts";
import type { Edit, EventEntry } from "../store/entries.ts";
import { Clock } from "./clock.ts";
import type { Served } from "./served.ts";

type Trained = Required<Served>["ranking"];

export const clockOf = ({ lists, period }: Trained): Clock => new Clock(lists.world.now(), period);

export class LiveRanking {
  readonly clock: Clock;
  readonly catalogue: Catalogue;
  readonly #trained: Trained;
  readonly #plan: LivePlan | undefined;
  readonly #countsGuests: boolean;
  #lists: Lists | undefined;
  #isEdited = true;
  /** The items that events have named and the model lacks. */
  readonly #strays = new Set<string>();

  constructor(
    trained: Trained,
    plan: LivePlan | undefined,
    edits: readonly Edit[],
    countsGuests: boolean,
    clock = clockOf(trained),
  ) {
    this.#countsGuests = countsGuests;
    this.clock = clock;
    this.catalogue = new Catalogue(trained.lists.world, edits);
    this.#trained = trained;
    this.#plan = plan;
  }

  get lists(): Lists {
    if (this.#isEdited) this.#lists = this.catalogue.lists(this.#lists?.reranker?.candidates.counters, this.#plan);
    this.#isEdited = false;
    return this.#lists as Lists;
  }

  /** True if the counters are now wrong, and the log must be gone through again. So for `count`. */
  edit(edit: Edit): boolean {
    this.catalogue.apply(edit);
    this.#isEdited = true;
    return this.#strays.has(edit.id) && this.catalogue.edited.has(edit.id);
  }

  /** As in training, a guest's event counts for no item unless guests are users. */
  count({ row, time }: EventEntry): boolean {
    const hasMoved = this.clock.hear(time);
    const { world, reranker } = this.lists;
    if (!reranker || Number.isNaN(world.now())) return false;
    if ((row.user === undefined && !this.#countsGuests) || row.item === undefined) return hasMoved;
    const item = world.itemIndex.get(row.item);
    if (item === undefined) this.#strays.add(row.item);
    else reranker.candidates.counters.add(item, this.clock.read(time), this.#trained.labelOf(row));
    return hasMoved;
  }

  /** Of the events on items that the model knows, in the order in which they were stored. */
  historyOf(events: readonly EventEntry[]): History {
    const { itemIndex } = this.lists.world;
    const known = events.filter(({ row }) => itemIndex.has(row.item ?? ""));
    const labels = known.map(({ row }) => this.#trained.labelOf(row));
    return {
      item: new Int32Array(known.map(({ row }) => itemIndex.get(row.item ?? "") as number)),
      time: new Float64Array(known.map(({ time }) => this.clock.read(time))),
      worth: new Float32Array(labels.map(({ worth }) => worth)),
      amount: new Float32Array(labels.map(({ amount }) => amount)),
    };
  }
}
