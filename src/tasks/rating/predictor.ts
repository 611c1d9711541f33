// From ids to a rating: id mapping and the scale, once for every rater.

import { mapValues } from "../../base/grouping.ts";
import { indexIds, indexNamed } from "../../base/ids.ts";
import { type Histories, historyOf, NO_EVENTS } from "../../dataset/histories.ts";
import { rowReader } from "../../io/row.ts";
import { bootstrapMeans } from "../../metrics/bootstrap.ts";
import { calibrationBins } from "../../metrics/classification.ts";
import { type RatingMetrics, scoreErrors } from "../../metrics/ratings.ts";
import type { RatingScorer } from "../../models/model.ts";
import type { Registry } from "../../models/registry.ts";
import type { Predictor } from "../predictor.ts";
import type { RatingContents, RatingEvaluation } from "./contents.ts";

export const PAIR = { user: "id", item: "id" } as const;

export class RatingPredictor implements Predictor {
  readonly contents: RatingContents;
  readonly userIndex: ReadonlyMap<string | null, number>;
  readonly itemIndex: ReadonlyMap<string | null, number>;
  readonly #score: RatingScorer;
  readonly #metrics: Registry["ratingMetrics"];
  #read: ReturnType<typeof rowReader> | undefined;

  constructor(contents: RatingContents, { raters, ratingMetrics }: Registry) {
    this.#metrics = ratingMetrics;
    const { settings, histories } = contents;
    this.contents = contents;
    this.userIndex = indexNamed(histories.users);
    this.itemIndex = indexIds(histories.items);
    this.#score = raters[settings.model].load(contents.rater, settings.options);
  }

  estimate(user: string | null, item: string | null): number {
    const { low, high, mean, deviation } = this.contents.settings.scale;
    return Math.max(
      low,
      Math.min(high, mean + deviation * this.#score(this.userIndex.get(user) ?? -1, this.itemIndex.get(item) ?? -1)),
    );
  }

  /** The row names its user and item so, or by the columns of training. Either may be null, but not left out. */
  predict(row: object, alias: (user: string) => string = String): number {
    this.#read ??= rowReader(PAIR, {
      columns: this.contents.settings.roles,
      columnFormats: this.contents.settings.intake?.columnFormats ?? {},
      required: Object.keys(PAIR),
    });
    const { user, item } = this.#read(row);
    return this.estimate(user === null ? null : alias(user as string), item as string | null);
  }

  eventsOf(user: string) {
    const { histories } = this.contents;
    const place = this.userIndex.get(user);
    const { item, time, eventWeight } = place === undefined ? NO_EVENTS : historyOf(histories, place);
    return Array.from(item, (own, event) => ({
      item: histories.items[own],
      time: time[event],
      rating: eventWeight[event],
    }));
  }

  /** Prediction less rating, for the ratings that are not marked by a quantity of 0. */
  errors(later: Histories): { errors: Float64Array; ratings: Float64Array; cold: number } {
    const errors: number[] = [];
    const ratings: number[] = [];
    let cold = 0;
    for (let place = 0; place < later.users.length; place++) {
      for (let event = later.offsets[place]; event < later.offsets[place + 1]; event++) {
        if (later.quantity[event] === 0) continue;
        const user = later.users[place];
        const item = later.items[later.item[event]];
        errors.push(this.estimate(user, item) - later.eventWeight[event]);
        ratings.push(later.eventWeight[event]);
        if (!this.userIndex.has(user) || !this.itemIndex.has(item)) cold++;
      }
    }
    return { errors: Float64Array.from(errors), ratings: Float64Array.from(ratings), cold };
  }

  evaluate(later: Histories, seed: number): RatingEvaluation {
    const { errors, ratings, cold } = this.errors(later);
    const counts = { task: "rating", ratings: errors.length, coldRatings: cold } as const;
    if (errors.length === 0) return { ...counts, metrics: null, intervals: null, baseline: null };
    const means = bootstrapMeans(
      Object.values(this.#metrics).map(({ ofError }) => errors.map(ofError)),
      seed,
    );
    const scored = (own: Float64Array) =>
      mapValues(this.#metrics, (metric) => scoreErrors(metric, own)) as RatingMetrics;
    const intervals = Object.entries(this.#metrics).map(([name, { ofMean }], place) => [
      name,
      means[place].map(ofMean),
    ]);
    return {
      ...counts,
      metrics: scored(errors),
      intervals: Object.fromEntries(intervals),
      baseline: scored(ratings.map((rating) => this.contents.settings.scale.mean - rating)),
      errors: histogramOf(errors),
      calibration: calibrationBins(
        errors.map((error, row) => error + ratings[row]),
        ratings,
      ),
    };
  }
}

const ERROR_BINS = 21;

/** In equal ranges, with 0 in the middle of one. */
function histogramOf(errors: Float64Array): RatingEvaluation["errors"] {
  const reach = errors.reduce((most, error) => Math.max(most, Math.abs(error)), 0) || 1;
  const width = (2 * reach) / ERROR_BINS;
  const counts = new Array<number>(ERROR_BINS).fill(0);
  for (const error of errors) counts[Math.min(Math.floor((error + reach) / width), ERROR_BINS - 1)]++;
  return counts.map((count, bin) => ({
    from: bin * width - reach,
    to: (bin + 1) * width - reach,
    share: count / errors.length,
  }));
}
