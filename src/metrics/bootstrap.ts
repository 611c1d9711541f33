import { seededRandom } from "../base/random.ts";

/** The middle 95%. */
export type Interval = readonly [low: number, high: number];

/** With many rows, fewer resamples are drawn, down to the least that still places the ends. */
const LEAST_RESAMPLES = 200;
const MOST_RESAMPLES = 1000;
const DRAWS = 2e6;

/** The percentile bootstrap of each column's mean. All columns share their resamples of the rows. */
export function bootstrapMeans(columns: readonly Float64Array[], seed: number): Interval[] {
  const rows = columns[0].length;
  const resamples = Math.round(Math.max(LEAST_RESAMPLES, Math.min(MOST_RESAMPLES, DRAWS / rows)));
  const random = seededRandom(seed);
  const counts = new Int32Array(rows);
  const means = columns.map(() => new Float64Array(resamples));
  for (let resample = 0; resample < resamples; resample++) {
    counts.fill(0);
    for (let draw = 0; draw < rows; draw++) counts[Math.floor(random() * rows)]++;
    for (const [place, column] of columns.entries()) {
      let sum = 0;
      for (let row = 0; row < rows; row++) sum += counts[row] * column[row];
      means[place][resample] = sum / rows;
    }
  }
  const tail = Math.round(0.025 * (resamples - 1));
  return means.map((own) => [own.sort()[tail], own[resamples - 1 - tail]]);
}
