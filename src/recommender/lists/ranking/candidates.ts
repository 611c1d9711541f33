// A request's candidates and their features. Training makes its examples with this very class.

import { type Arrays, unnest } from "../../../base/arrays.ts";
import { type Inputs, toFloat32 } from "../../../models/examples.ts";
import type { CatalogueScorer } from "../../../models/model.ts";
import type { Ranking } from "../contents.ts";
import { type Blocked, topN } from "../top.ts";
import type { Person, World } from "../world.ts";
import { Counters } from "./counters.ts";
import type { Facts } from "./facts.ts";
import { Planned } from "./planned.ts";
import { automaticSignals, type Signals } from "./signals.ts";
import { loadSources, type Source } from "./sources.ts";
import { type Touches, touchesOf } from "./touches.ts";

export interface Asked {
  readonly person: Person;
  /** NaN if the log has no times. */
  readonly at: number;
  /** Values for the other inputs of a config's plan. */
  readonly context?: object;
  /** What the model's own rules block. Ranks are counted among the rest, so that a request's rules change no feature. */
  readonly usual: Blocked;
  readonly blocked: Blocked;
  readonly boosts?: Float32Array;
}

/** What one source made of a request. */
export interface Opinion {
  readonly name: string;
  readonly scores: Float32Array;
  /** Its candidates, best first. */
  readonly offered: readonly number[];
  readonly signals: Signals;
  /** In deviations from its mean over the catalogue. */
  standardized(item: number): number;
}

export interface Gathered {
  readonly items: readonly number[];
  readonly opinions: readonly Opinion[];
  /** For any of the items, or others. */
  signalsFor(items: readonly number[]): Signals;
}

/** Ranks are told apart down to so many times the number of candidates. */
const RANKED = 3;

export class Candidates {
  readonly counters: Counters;
  readonly planned: Planned | undefined;
  readonly #world: World;
  readonly #ranking: Ranking;
  readonly #facts: Facts;
  readonly #sources: readonly Source[];

  constructor(world: World, ranking: Ranking, lead: CatalogueScorer) {
    const { histories, ranker } = world.contents;
    const arrays = ranker as Arrays;
    this.#world = world;
    this.#ranking = ranking;
    this.#facts = unnest(arrays, "facts");
    this.#sources = loadSources(world, ranking, lead);
    this.counters = new Counters(
      histories.items.length,
      ranking.halfLives,
      world.topWorth,
      arrays.counters as Float64Array,
    );
    this.planned = "config.described" in arrays ? new Planned(unnest(arrays, "config"), histories.items) : undefined;
  }

  get impersonal(): CatalogueScorer | undefined {
    return this.#sources.find(({ impersonal }) => impersonal)?.impersonal;
  }

  gather(asked: Asked): Gathered {
    const touches = touchesOf(asked.person.history, asked.at, this.#ranking.halfLives);
    const opinions = this.#sources.map((source) => this.#consult(source, asked, touches));
    const { blocked, boosts } = asked;
    const unboosted = { has: (item: number) => !boosts || boosts[item] <= 1 || blocked.has(item) };
    const boosted = boosts ? topN(opinions[0].scores, this.#ranking.depth, unboosted) : [];
    const scene = { world: this.#world, facts: this.#facts, counters: this.counters, touches, at: asked.at };
    const signals: Signals = Object.assign(automaticSignals(scene), ...opinions.map((opinion) => opinion.signals));
    const personal = opinions.filter((_, place) => !this.#sources[place].impersonal);
    signals["agreement of the sources"] = (item) =>
      personal.reduce((sum, { standardized }) => sum + standardized(item), 0);
    return {
      items: [...new Set([...opinions.flatMap(({ offered }) => offered), ...boosted])],
      opinions,
      signalsFor: (items) => ({ ...signals, ...this.planned?.signals(asked, items) }),
    };
  }

  /** A refit changes a retriever's scale, but hardly its ranks, or its scores against their own spread and their best. */
  #consult({ name, score }: Source, { person, usual, blocked }: Asked, touches: Touches): Opinion {
    const [{ depth }, { popularity }] = [this.#ranking, this.#world];
    const scores = score(person, touches).slice();
    const best = (count: number, closed: Blocked) =>
      topN(scores, count, closed, popularity).filter((item) => scores[item] !== 0);
    const ranked = best(RANKED * depth, usual);
    const ranks = new Map<number, number>();
    for (let place = 0; place < ranked.length; place++) ranks.set(ranked[place], place + 1);
    const { mean, deviation } = spreadOf(scores);
    const standardized = (item: number) => (scores[item] - mean) / deviation;
    const top = Math.max(standardized(ranked[0]) || 0, 1e-3);
    return {
      name,
      scores,
      offered: blocked === usual ? ranked.slice(0, depth) : best(depth, blocked),
      standardized,
      signals: {
        [`rank by ${name}`]: (item) => ranks.get(item) ?? RANKED * depth + 1,
        [`score by ${name}`]: standardized,
        [`score by ${name}, against its best`]: (item) => standardized(item) / top,
      },
    };
  }
}

function spreadOf(scores: Float32Array): { mean: number; deviation: number } {
  let sum = 0;
  let squares = 0;
  for (let item = 0; item < scores.length; item++) {
    sum += scores[item];
    squares += scores[item] * scores[item];
  }
  const mean = sum / scores.length;
  return { mean, deviation: Math.sqrt(squares / scores.length - mean * mean) || 1 };
}

/** A row for each item, with a column for each of the names. */
export function inputsOf(signals: Signals, names: readonly string[], items: readonly number[]): Inputs {
  const columns = names.map((name) => {
    const [signal, values] = [signals[name], new Float32Array(items.length)];
    if (typeof signal === "number") values.fill(toFloat32(signal));
    else for (let row = 0; row < items.length; row++) values[row] = toFloat32(signal(items[row]));
    return { values };
  });
  return { length: items.length, columns };
}
