// A request's candidates and their features. Training makes its examples with this very class.

import { type Arrays, unnest } from "../../../base/arrays.ts";
import { rememberingLast } from "../../../base/lazy.ts";
import { type Inputs, toFloat32 } from "../../../models/examples.ts";
import type { CatalogueScorer } from "../../../models/model.ts";
import { ranked } from "../../../models/scores/scores.ts";
import type { Ranking } from "../contents.ts";
import type { World } from "../world.ts";
import { Counters } from "./counters.ts";
import type { Facts } from "./facts.ts";
import { consultant, type Opinion, type Question } from "./opinions.ts";
import { Planned } from "./planned.ts";
import { automaticSignals, type Signals } from "./signals.ts";
import { loadSources, type Source } from "./sources.ts";
import { touchesOf } from "./touches.ts";

export interface Asked extends Question {
  /** NaN if the log has no times. */
  readonly at: number;
  /** The same moment on the calendar, which a server's model may lag behind. */
  readonly date: number;
  /** Values for the other inputs of a config's plan. */
  readonly context?: object;
  readonly boosts?: Float32Array;
}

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
  readonly #world: World;
  readonly #ranking: Ranking;
  readonly #facts: Facts;
  readonly #sources: readonly Source[];
  readonly #consultants: readonly ReturnType<typeof consultant>[];

  constructor(world: World, ranking: Ranking, lead: CatalogueScorer) {
    const { histories, ranker } = world.contents;
    const arrays = ranker as Arrays;
    this.#world = world;
    this.#ranking = ranking;
    this.#facts = unnest(arrays, "facts");
    this.#sources = loadSources(world, ranking, lead);
    this.#consultants = this.#sources.map((source) => consultant(source, ranking.depth, world.popular));
    this.counters = new Counters(
      histories.items.length,
      ranking.halfLives,
      world.topWorth,
      arrays.counters as Float64Array,
    );
    this.planned = "config.described" in arrays ? new Planned(world, unnest(arrays, "config")) : undefined;
  }

  get impersonal(): CatalogueScorer | undefined {
    return this.#sources.find(({ impersonal }) => impersonal)?.impersonal;
  }

  /** A list, its reasons and its logged features all come from one gathering. */
  readonly gather = rememberingLast((asked: Asked) => this.#gather(asked));

  #gather(asked: Asked): Gathered {
    const touches = touchesOf(asked.person.history, asked.at, this.#ranking.halfLives);
    const opinions = this.#consultants.map((consult) => consult(asked, touches));
    const { blocked, boosts } = asked;
    const unboosted = { has: (item: number) => !boosts || boosts[item] <= 1 || blocked.has(item) };
    const boosted = boosts ? ranked(opinions[0].scores, this.#ranking.depth, unboosted, this.#world.popular) : [];
    const scene = {
      world: this.#world,
      facts: this.#facts,
      counters: this.counters,
      touches,
      at: asked.at,
      date: asked.date,
    };
    const signals: Signals = Object.assign(automaticSignals(scene), ...opinions.map((opinion) => opinion.signals));
    const personal = opinions.filter((_, place) => !this.#sources[place].impersonal);
    signals["agreement of the sources"] = (item) =>
      personal.reduce((sum, { scores, standardize }) => sum + standardize(scores.of(item)), 0);
    return {
      items: asked.among ?? [...new Set(([] as number[]).concat(...opinions.map(({ offered }) => offered), boosted))],
      opinions,
      signalsFor: (items) => (this.planned ? { ...signals, ...this.planned.signals(asked, items) } : signals),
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
    const [signal, values] = [signals[name], all.subarray(place * items.length, (place + 1) * items.length)];
    if (typeof signal === "number") values.fill(toFloat32(signal));
    else for (let row = 0; row < items.length; row++) values[row] = toFloat32(signal(items[row]));
    return { values };
  });
  return { length: items.length, columns };
}
