// A list model, with the histories and the catalogue that follow the log.

import type { History } from "../dataset/histories.ts";
import { nodesOf } from "../expr/rewrite.ts";
import type { LivePlan } from "../features/execute/live.ts";
import { isHistory } from "../features/nodes.ts";
import { EditedCatalogue } from "../pipeline/catalogue.ts";
import { Pipeline } from "../pipeline/pipeline.ts";
import { type LiveAggregates, startAggregates } from "../pipeline/rank/aggregates.ts";
import { rankerPlanOf } from "../pipeline/rank/plan.ts";
import type { Edit, EventEntry } from "../store/entries.ts";
import { Clock } from "./clock.ts";
import type { Served } from "./served.ts";

type Trained = Required<Served>["ranking"];

export const clockOf = ({ pipeline, period }: Trained): Clock => new Clock(pipeline.dataset.now(), period);

export class LiveRanking {
  readonly clock: Clock;
  readonly catalogue: EditedCatalogue;
  readonly #trained: Trained;
  #aggregates: Partial<LiveAggregates>;
  readonly #countsGuests: boolean;
  /** Whether what an event adds to the histories depends on the catalogue. */
  readonly #countsByAttributes: boolean;
  #pipeline: Pipeline | undefined;
  /** The items that events have named and the model lacks. */
  readonly #unknownItems = new Set<string>();

  constructor(
    trained: Trained,
    plan: LivePlan | undefined,
    edits: readonly Edit[],
    countsGuests: boolean,
    clock = clockOf(trained),
  ) {
    this.#countsGuests = countsGuests;
    const { context, reranker } = trained.pipeline;
    const plans = reranker ? [rankerPlanOf(context).state, ...(plan ? [plan.state] : [])] : [];
    const histories = plans.flatMap(({ exprs }) => nodesOf(exprs).filter(isHistory));
    this.#countsByAttributes = nodesOf(histories).some(({ op }) => op === "attribute");
    this.clock = clock;
    this.catalogue = new EditedCatalogue(trained.pipeline.context, edits);
    this.#trained = trained;
    this.#aggregates = { plan };
  }

  /** A config's plan, with the items as they are now. */
  get plan(): LivePlan | undefined {
    return this.pipeline.reranker && this.#aggregates.plan;
  }

  get pipeline(): Pipeline {
    if (this.#pipeline) return this.#pipeline;
    const context = this.catalogue.context();
    const aggregates = startAggregates(context, this.#aggregates);
    this.#aggregates = aggregates;
    this.#pipeline = new Pipeline(context, aggregates);
    return this.#pipeline;
  }

  /** True if the histories are now wrong, and the log must be gone through again. So for `count`. */
  edit(edit: Edit): boolean {
    this.catalogue.apply(edit);
    this.#pipeline = undefined;
    return this.catalogue.edited.has(edit.id) && (this.#unknownItems.has(edit.id) || this.#countsByAttributes);
  }

  /** As in training, a guest's event counts for no item unless guests are users. */
  count({ row, time }: EventEntry, owner: string | null): boolean {
    const hasMoved = this.clock.hear(time);
    const { dataset, reranker } = this.pipeline;
    if (!reranker || Number.isNaN(dataset.now())) return false;
    if ((row.user === undefined && !this.#countsGuests) || row.item === undefined) return hasMoved;
    if (!dataset.itemIndex.has(row.item)) this.#unknownItems.add(row.item);
    else reranker.rankerFeatures.observe(owner, row.item, this.clock.read(time), this.#trained.labelOf(row));
    return hasMoved;
  }

  /** Of the events on items that the model knows, in the order in which they were stored. */
  historyOf(events: readonly EventEntry[]): History {
    const { itemIndex } = this.pipeline.dataset;
    const known = events.filter(({ row }) => itemIndex.has(row.item ?? ""));
    const labels = known.map(({ row }) => this.#trained.labelOf(row));
    return {
      item: new Int32Array(known.map(({ row }) => itemIndex.get(row.item ?? "") as number)),
      time: new Float64Array(known.map(({ time }) => this.clock.read(time))),
      eventWeight: new Float32Array(labels.map(({ eventWeight }) => eventWeight)),
      quantity: new Float32Array(labels.map(({ quantity }) => quantity)),
    };
  }
}
