import { membersByCode } from "../../dist/base/grouping.js";
import { BUILT_IN } from "../../dist/models/registry.js";

const { raters } = BUILT_IN;
/** Fits a rater to [user, item, rating] rows, and gives a function from held-out rows to their RMSE. */
export async function fitRater(model, rows, settings, run) {
  const mean = rows.reduce((sum, row) => sum + row[2], 0) / rows.length;
  const deviation = Math.sqrt(rows.reduce((sum, row) => sum + (row[2] - mean) ** 2, 0) / rows.length);
  const { offsets, members } = membersByCode(Int32Array.from(rows, ([user]) => user));
  const indices = members.map((row) => rows[row][1]);
  const itemCount = indices.reduce((most, item) => Math.max(most, item), 0) + 1;
  const values = Float32Array.from(members, (row) => (rows[row][2] - mean) / deviation);
  const options = raters[model].options.parse(settings);
  const score = raters[model].load(
    await raters[model].fit({ offsets, indices, values, itemCount }, options, run),
    options,
  );
  const error = ([user, item, rating]) =>
    Math.max(
      1,
      Math.min(5, mean + deviation * score(user + 1 < offsets.length ? user : -1, item < itemCount ? item : -1)),
    ) - rating;
  return (held) => Math.sqrt(held.reduce((sum, row) => sum + error(row) ** 2, 0) / held.length);
}
