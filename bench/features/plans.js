import * as r from "../../dist/index.js";
import { schema } from "./log.js";

const log = r.features(schema);
const forEach = (keys, derive) => (c) =>
  Object.fromEntries(
    keys.flatMap((key) => Object.entries(derive(c, c[key])).map(([name, expr]) => [`${key}_${name}`, expr])),
  );

const encodings = forEach(["user", "item", "brand", "category"], (c, key) => ({
  index: r.categorify(key),
  count: r.countEncode(key),
  target: r.targetEncode(key, c.bought),
}));

const windows = forEach(["user", "item"], (c, by) => {
  const [day, week, month] = ["1d", "7d", "30d"].map((last) => ({ by, at: c.time, last }));
  return {
    count1d: r.count(day),
    count7d: r.count(week),
    sum7d: r.sum(c.price, week),
    max7d: r.max(c.price, week),
    mean30d: r.mean(c.price, month),
    deviation30d: r.deviation(c.price, month),
  };
});

const label = (c) => ({ bought: c.bought });

export const plans = {
  encode: log.derive(encodings),
  windows: log.derive(label).derive(windows),
  both: log.derive(encodings).derive(windows),
  row: log
    .derive(encodings)
    .derive(windows)
    .derive((c) => ({
      rank: r.gaussRank(c.price),
      scaled: r.standardize(r.log1p(c.price), { by: c.category }),
      hour: r.hour(c.time, { zone: "Europe/London" }),
      weekdayRate: r.targetEncode([r.weekday(c.time), c.brand], c.bought, { at: c.time }),
      trend: r.decayedCount({ by: c.item, at: c.time, halfLife: "3d" }),
      lastItem: r.lag(c.item, { by: c.user, at: c.time }),
    })),
};
