// A request's candidates and their features. Training makes its examples with this very class.

import { type Arrays, unnest } from "../../base/arrays.ts";
import { rememberingLast } from "../../base/lazy.ts";
import type { CatalogueScorer } from "../../models/model.ts";
import { type Inputs, toFloat32 } from "../../models/ranking/examples.ts";
import { ranked } from "../../models/retrieval/scores/scores.ts";
import { configOf } from "../config.ts";
import type { ModelContext } from "../context.ts";
import type { Dataset } from "../dataset.ts";
import type { Ranking } from "../model.ts";
import type { LiveAggregates } from "../rank/aggregates.ts";
import type { Counters } from "../rank/features/counters.ts";
import type { Facts } from "../rank/features/facts.ts";
import { Planned } from "../rank/features/planned.ts";
import { automaticSignals, type Signals } from "../rank/features/signals.ts";
import { touchesOf } from "../rank/features/touches.ts";
import type { ListRequest } from "../request.ts";
import { consultant, type Opinion } from "./opinions.ts";
import { type CandidateSource, loadSources } from "./sources.ts";

/** Valid until the next gathering. */
interface Gathered {
  readonly items: readonly number[];
  readonly opinions: readonly Opinion[];
  /** For any of the items, or others. */
  signalsFor(items: readonly number[]): Signals;
}

export class Candidates {
  readonly counters: Counters;
  readonly planned: Planned | undefined;
  readonly #dataset: Dataset;
  readonly #ranking: Ranking;
  readonly #facts: Facts;
  readonly #sources: readonly CandidateSource[];
  readonly #consultants: readonly ReturnType<typeof consultant>[];

  constructor(model: ModelContext, ranking: Ranking, { counters, plan }: LiveAggregates) {
    const { dataset } = model;
    const config = configOf(model);
    this.#dataset = dataset;
    this.#ranking = ranking;
    this.#facts = unnest(dataset.contents.ranker as Arrays, "facts");
    this.#sources = loadSources(model, ranking);
    this.#consultants = this.#sources.map((source) => consultant(source, ranking.depth, dataset.popular));
    this.counters = counters;
    this.planned = config && plan && new Planned(dataset, config, plan);
  }

  get impersonal(): CatalogueScorer | undefined {
    return this.#sources.find(({ impersonal }) => impersonal)?.impersonal;
  }

  /** A list, its reasons and its logged features all come from one gathering. */
  readonly gather = rememberingLast((request: ListRequest) => this.#gather(request));

  #gather(request: ListRequest): Gathered {
    const touches = touchesOf(request.userContext.history, request.at, this.#ranking.halfLives);
    const opinions = this.#consultants.map((consult) => consult(request, touches));
    const {
      blocked,
      rules: { boosts },
    } = request;
    const unboosted = { has: (item: number) => !boosts || boosts[item] <= 1 || blocked.has(item) };
    const boosted = boosts ? ranked(opinions[0].scores, this.#ranking.depth, unboosted, this.#dataset.popular) : [];
    const scene = {
      dataset: this.#dataset,
      facts: this.#facts,
      counters: this.counters,
      touches,
      at: request.at,
      date: request.date,
    };
    const signals: Signals = Object.assign(automaticSignals(scene), ...opinions.map((opinion) => opinion.signals));
    const personal = opinions.filter((_, place) => !this.#sources[place].impersonal);
    signals["agreement of the sources"] = (item) =>
      personal.reduce((sum, { scores, standardize }) => sum + standardize(scores.of(item)), 0);
    return {
      items: request.among ?? [...new Set(([] as number[]).concat(...opinions.map(({ offered }) => offered), boosted))],
      opinions,
      signalsFor: (items) => (this.planned ? { ...signals, ...this.planned.signals(request, items) } : signals),
    };
  }
}

/** A row for each item, with a column for each of the names. They go in `room` if they fit. */
export function inputsOf(
  signals: Signals,
  names: readonly string[],
  items: readonly number[],
  room?: Float32Array,
): Inputs {
  const all = room && room.length >= names.length * items.length ? room : new Float32Array(names.length * items.length);
  const columns = names.map((name, place) => {
    const signal = signals[name];
    const values = all.subarray(place * items.length, (place + 1) * items.length);
    if (typeof signal === "number") values.fill(toFloat32(signal));
    else for (let row = 0; row < items.length; row++) values[row] = toFloat32(signal(items[row]));
    return { values };
  });
  return { length: items.length, columns };
}
