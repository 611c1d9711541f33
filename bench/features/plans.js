import * as r from "../../dist/index.js";
import { fullSchema, schema } from "./log.js";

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

/** Each is timed alone, and all together are the pipeline. `label` is the column that targets are of. */
const FAMILIES = {
  impute: (c) => ({ filled: r.fillMean(c.listed, { by: c.category }) }),
  categorify: (c) => ({ user_index: r.categorify(c.user), item_index: r.categorify(c.item) }),
  crosses: (c) => ({
    line_index: r.categorify(r.cross(c.brand, c.category)),
    taste_count: r.countEncode([c.user, c.category]),
  }),
  counts: (c) => ({ user_count: r.countEncode(c.user), item_count: r.countEncode(c.item) }),
  targets: (c, label) => ({
    user_target: r.targetEncode(c.user, c[label]),
    item_target: r.targetEncode(c.item, c[label]),
  }),
  bins: (c) => ({ price_bin: r.quantileBins(c.price, 10, { by: c.category }) }),
  gaussRank: (c) => ({ price_rank: r.gaussRank(c.price) }),
  days: (c) => {
    const twoDays = { by: c.item, at: r.startOfDay(c.time), last: "2d" };
    return { item_days: r.count(twoDays), item_days_price: r.mean(c.price, twoDays) };
  },
  differences: (c) => ({ price_step: r.difference(c.price, { by: c.user, at: c.time }) }),
};

export const families = Object.keys(FAMILIES);
const alone = (family) => r.features(fullSchema).derive((c) => FAMILIES[family](c, "bought"));

export const plans = {
  ...Object.fromEntries(families.map((family) => [family, alone(family)])),
  pipeline: r
    .features({ ...fullSchema, label: "integer" })
    .derive((c) => Object.assign({ label: c.label }, ...Object.values(FAMILIES).map((derive) => derive(c, "label")))),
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
