// The features of a request's candidates: the ranker's plan, and then those of a config's own.

import { Floats } from "../../base/floats.ts";
import { mapValues } from "../../base/grouping.ts";
import { lazy } from "../../base/lazy.ts";
import type { Label } from "../../dataset/labels.ts";
import { numbersOf } from "../../expr/columns/chunk.ts";
import { LiveHistories } from "../../features/execute/live-histories.ts";
import { RequestPlan } from "../../features/execute/request/plan.ts";
import { ITEMS, isSharedInput } from "../../features/ranking.ts";
import type { PlanState } from "../../features/state.ts";
import type { Inputs } from "../../models/ranking/examples.ts";
import { toFloat32 } from "../../models/ranking/examples.ts";
import { configOf } from "../config.ts";
import type { ModelContext } from "../context.ts";
import type { Dataset } from "../dataset.ts";
import type { ListRequest } from "../request.ts";
import type { Retrieved } from "../retrieve/generator.ts";
import type { LiveAggregates } from "./aggregates.ts";
import { ConfigFeatures } from "./config-features.ts";
import { eventInputs, RequestTables } from "./inputs.ts";
import { currentPlan, rankerPlanOf, treesOf } from "./plan.ts";

/** A feature's values for some items, with NaN for null. */
export type FeatureColumns = readonly Float64Array[];

export class RankerFeatures {
  /** The plan's outputs come first. */
  readonly ids: readonly string[];
  readonly labels: readonly string[];
  readonly config: ConfigFeatures | undefined;
  readonly state: PlanState;
  readonly tables: RequestTables;
  readonly #dataset: Dataset;
  readonly #histories: LiveHistories;
  readonly #plan: () => RequestPlan;
  readonly #room: readonly Floats[];

  constructor(model: ModelContext, { states, plan }: LiveAggregates) {
    const { labels } = rankerPlanOf(model);
    const config = configOf(model);
    const state = currentPlan(model);
    const { inputs, stateSpecs } = state.settings;
    const all = treesOf(state);
    const trees = mapValues(labels, (_, id) => all[id]);
    this.state = state;
    this.config = config && plan && new ConfigFeatures(model, config, plan);
    this.ids = [...Object.keys(labels), ...(this.config?.labels ?? [])];
    this.labels = [...Object.values(labels), ...(this.config?.labels ?? [])];
    this.tables = new RequestTables(model.dataset, inputs);
    this.#dataset = model.dataset;
    this.#histories = new LiveHistories(trees, stateSpecs, states);
    this.#room = Object.keys(labels).map(() => new Floats());
    const shared = Object.keys(inputs).filter(isSharedInput);
    this.#plan = lazy(
      () => new RequestPlan(trees, this.#histories, { shared, user: "user", item: "item", table: state.tables[ITEMS] }),
    );
  }

  /** Whether all the candidates of a request get the same value. */
  isShared(feature: number): boolean {
    return this.#plan().isShared[this.ids[feature]] ?? false;
  }

  /** Valid until the next call. */
  of(request: ListRequest, retrieved: readonly Retrieved[], items: readonly number[]): FeatureColumns {
    const columns = this.#plan().run(this.tables.of(request, retrieved, items));
    const own = columns.map((column, place) => numbersOf(column, this.#room[place]));
    return this.config ? [...own, ...this.config.of(request, items)] : own;
  }

  /** Adds an event to the histories that are not by user. Events may come in any order. */
  observe(user: string | null, item: string, time: number, { eventWeight, quantity }: Label): void {
    const row = eventInputs(this.#dataset, { eventWeight, quantity, user, item, time });
    if (row) this.#histories.add(row);
  }

  compact(time: number): number {
    return this.#histories.compact("time", time);
  }
}

/** As rankers take them. They go in `room` if they fit. */
export function inputsOf(features: FeatureColumns, length: number, room?: Float32Array): Inputs {
  const all = room && room.length >= features.length * length ? room : new Float32Array(features.length * length);
  const columns = features.map((feature, place) => {
    const values = all.subarray(place * length, (place + 1) * length);
    for (let row = 0; row < length; row++) values[row] = toFloat32(feature[row]);
    return { values };
  });
  return { length, columns };
}
