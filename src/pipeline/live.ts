// A list model that follows the log: its clock, its items, its live retrievers and its ranker's histories. A server has one,
// and so has every replay: for the ranker's examples, for `evaluate`, and for parity.

import type { SavedBy } from "../base/restorable.ts";
import type { History } from "../dataset/histories.ts";
import type { Label } from "../dataset/labels.ts";
import { nodesOf } from "../expr/rewrite.ts";
import type { LivePlan } from "../features/execute/live.ts";
import { isHistory } from "../features/nodes.ts";
import type { Edit } from "../store/entries.ts";
import { EditedCatalogue } from "./catalogue.ts";
import { type Clock, clockOf } from "./clock.ts";
import type { ModelContext } from "./context.ts";
import { Pipeline } from "./pipeline.ts";
import { type LiveAggregates, openHistories, startAggregates } from "./rank/aggregates.ts";
import { rankerPlanOf } from "./rank/plan.ts";
import { LiveRetrievers } from "./retrieve/live.ts";

export interface LabelledEvent extends Label {
  /** The user or the guest, by the id that the model knows them by. */
  readonly owner: string | null;
  /** Whether it is a guest's, in a model that does not take guests for users. The ranker's histories leave those out. */
  readonly isGuests?: boolean;
  readonly item?: string;
  readonly session?: string;
  readonly time: number;
}

interface Start {
  /** A config's. Default: as training left it. */
  readonly plan?: LivePlan;
  readonly edits?: readonly Edit[];
  /** It may have heard the events to come. */
  readonly clock?: Clock;
}

/** Events add no more items than this. The rest wait for the next training. */
const MOST_ADDED = 100_000;
const LEAST_SPARE = 256;

export class LiveModel {
  clock: Clock;
  readonly catalogue: EditedCatalogue;
  readonly retrievers: LiveRetrievers;
  readonly #trained: ModelContext;
  #aggregates: Partial<LiveAggregates>;
  /** Whether what an event adds to the histories depends on the catalogue. */
  readonly #countsByAttributes: boolean;
  #pipeline: Pipeline | undefined;
  /** The items that events have named and the model lacks. */
  #unknownItems = new Set<string>();
  #hasAdmitted = false;

  constructor(trained: ModelContext, { plan, edits, clock = clockOf(trained) }: Start = {}) {
    const plans = trained.dataset.contents.ranker ? [rankerPlanOf(trained).state, ...(plan ? [plan.state] : [])] : [];
    const histories = plans.flatMap(({ exprs }) => nodesOf(exprs).filter(isHistory));
    this.#countsByAttributes = nodesOf(histories).some(({ op }) => op === "attribute");
    this.#trained = trained;
    this.clock = clock;
    this.retrievers = new LiveRetrievers(trained.dataset, trained.registry);
    this.catalogue = new EditedCatalogue({ ...trained, live: this.retrievers }, edits);
    this.#aggregates = { plan };
  }

  /** A config's plan, with the items as they are now. */
  get plan(): LivePlan | undefined {
    return this.pipeline.reranker && this.#aggregates.plan;
  }

  /** Whether an event may add an item. Where there is a catalogue, it alone says which items there are. */
  get admitsItems(): boolean {
    return !this.retrievers.isEmpty && !this.pipeline.dataset.catalogue && this.catalogue.added.size < MOST_ADDED;
  }

  get pipeline(): Pipeline {
    if (this.#pipeline) return this.#pipeline;
    const context = this.catalogue.context(this.#hasAdmitted ? LEAST_SPARE + this.catalogue.added.size : 0);
    const aggregates = startAggregates(context, this.#aggregates);
    this.#aggregates = aggregates;
    this.#pipeline = new Pipeline(context, aggregates);
    return this.#pipeline;
  }

  /** True if what was counted is now wrong, and the log must be gone through again. So for `observe`. */
  edit(edit: Edit): boolean {
    const { added, edited } = this.catalogue;
    const wasEdited = edited.has(edit.id);
    this.catalogue.apply(edit);
    this.#pipeline = undefined;
    if (!edited.has(edit.id)) return false;
    // A replay takes edits before events, and would number the items otherwise.
    const isOutOfTurn = this.#hasAdmitted && !wasEdited && added.has(edit.id);
    return isOutOfTurn || this.#unknownItems.has(edit.id) || this.#countsByAttributes;
  }

  observe(event: LabelledEvent): boolean {
    const { owner, item: id, session, quantity } = event;
    const hasMoved = this.clock.hear(event.time);
    const time = this.clock.read(event.time);
    if (Number.isNaN(time) || (this.retrievers.isEmpty && !this.pipeline.reranker)) return false;
    if (id === undefined || (event.isGuests && this.retrievers.isEmpty)) return hasMoved;
    const item = this.pipeline.dataset.itemIndex.get(id) ?? (quantity > 0 ? this.#admit(id) : undefined);
    if (item === undefined) {
      if (this.#unknownItems.size < MOST_ADDED) this.#unknownItems.add(id);
      return hasMoved;
    }
    if (quantity > 0) this.retrievers.observe(owner, { item, time, session });
    if (!event.isGuests) this.pipeline.reranker?.rankerFeatures.observe(owner, id, time, event);
    return hasMoved;
  }

  /** Of the events on items that the model knows, in the order given. */
  historyOf(events: readonly Pick<LabelledEvent, "item" | "time" | keyof Label>[], clock = this.clock): History {
    const { itemIndex } = this.pipeline.dataset;
    const known = events.filter(({ item }) => itemIndex.has(item ?? ""));
    return {
      item: new Int32Array(known.map(({ item }) => itemIndex.get(item ?? "") as number)),
      time: new Float64Array(known.map(({ time }) => clock.read(time))),
      eventWeight: new Float32Array(known.map(({ eventWeight }) => eventWeight)),
      quantity: new Float32Array(known.map(({ quantity }) => quantity)),
    };
  }

  /** Gives how large the ranker's histories then are. */
  compact(latest: number): number {
    return this.pipeline.reranker?.rankerFeatures.compact(this.clock.read(latest)) ?? 0;
  }

  /** All but a config's plan, which is its giver's to save. */
  save() {
    return {
      busy: this.clock.busy,
      catalogue: this.catalogue.save(),
      retrievers: this.retrievers.save(),
      histories: this.#aggregates.states?.map((state) => state.save()),
      unknownItems: this.#unknownItems,
      hasAdmitted: this.#hasAdmitted,
    };
  }

  restore(saved: SavedBy<LiveModel>): void {
    this.clock = this.clock.with(saved.busy);
    this.catalogue.restore(saved.catalogue);
    this.retrievers.restore(saved.retrievers);
    this.#unknownItems = saved.unknownItems;
    this.#hasAdmitted = saved.hasAdmitted;
    const states = openHistories(this.#trained);
    states.forEach((state, slot) => {
      if (saved.histories) state.restore(saved.histories[slot]);
    });
    this.#aggregates = { ...this.#aggregates, states };
  }

  #admit(id: string): number | undefined {
    const { dataset } = this.pipeline;
    const { added } = this.catalogue;
    if (!this.admitsItems) return undefined;
    added.add(id);
    this.#hasAdmitted = true;
    if (!dataset.admit(id)) this.#pipeline = undefined;
    return this.pipeline.dataset.itemIndex.get(id);
  }
}
