// The metrics of predicted ratings. Each is `ofMean` of the mean of `ofError`, where an error is prediction less rating.

import { meanOf } from "./classification.ts";

export const ratingMetrics = {
  rmse: { isLoss: true, ofError: (error: number) => error ** 2, ofMean: Math.sqrt },
  mae: { isLoss: true, ofError: Math.abs, ofMean: (mean: number) => mean },
};

export type RatingMetrics = Record<keyof typeof ratingMetrics, number>;

export const scoreErrors = ({ ofError, ofMean }: (typeof ratingMetrics)["rmse"], errors: Float64Array): number =>
  ofMean(meanOf(errors.map(ofError)));
