// Every operator in use, and random tables to run them on.

import fc from "fast-check";
import { expect } from "vitest";
import * as operators from "../../src/features/operators/index.ts";
import { features } from "../../src/index.ts";

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;
/** Two days before Europe's clocks go forward. */
export const START = Date.UTC(2024, 2, 29);

export const unusedOperators = new Set(Object.keys(operators));
const op = new Proxy(operators, {
  get(_, name) {
    unusedOperators.delete(name);
    return Reflect.get(operators, name);
  },
});

export const inputs = {
  user: "id",
  item: "id",
  path: "text",
  tags: "id[]",
  size: "integer",
  price: "number",
  sale: "boolean",
  time: "time",
  label: "number",
  settled: "time",
};

const tabular = (c) => ({
  passed: c.label,
  passedTime: c.time,
  passedList: c.tags,
  arithmetic: op.divide(op.subtract(op.multiply(c.price, 2), op.abs(c.size)), op.add(c.size, op.floor(c.price))),
  overflow: op.multiply(op.exp(c.price), 1e300),
  pastOverflow: op.clip(op.subtract(op.multiply(c.price, 1e308), op.multiply(c.price, 1e308)), { min: 0 }),
  wholePrice: op.categorify(op.asInteger(c.price)),
  curves: op.add(op.log(c.price), op.sqrt(op.modulo(c.price, 7))),
  logic: op.or(op.and(op.less(c.price, 5), op.not(c.sale)), op.isNull(c.item), op.equal(c.user, "u1")),
  choice: op.when(
    op.atLeast(c.price, c.size),
    c.size,
    op.when(op.atMost(c.size, 1), 0.5, op.asNumber(op.greater(c.price, 0))),
  ),
  among: op.isIn(c.item, ["a", "b|c"]),
  mapped: op.mapping(c.item, { a: "first", "": "empty", "x'\"": "quotes" }, "other"),
  level: op.pathPart(c.path, 2),
  leaf: op.pathPart(c.path, -1),
  words: op.tokenize(c.item),
  parts: op.split(c.path, "."),
  filled: op.fillMissing(c.path, "UNKNOWN"),
  meanFilled: op.fillMean(c.price, { by: c.item }),
  medianFilled: op.fillMedian(c.size, { by: [c.user, c.sale] }),
  modelFilled: op.fillByModel(c.price, [c.item, c.size, c.sale]),
  otherCount: op.countEncode(c.item, { others: true }),
  missing: op.wasMissing(c.price),
  index: op.categorify(c.item, { minCount: 2, maxSize: 3 }),
  sizeIndex: op.categorify(c.size),
  tagIndices: op.categorify(c.tags),
  partIndices: op.sharedVocabulary([c.item, c.tags, c.size])(op.split(c.path, ".")),
  crossed: op.cross(c.user, c.item, c.size, c.sale),
  hashedTags: op.hashed(c.tags, 7),
  ...op.fieldwise({
    fieldUser: op.categorify(c.user),
    fieldTags: op.categorify(c.tags),
    fieldItem: op.hashed(c.item, 1000),
  }),
  hot: op.oneHot(c.sale),
  hotTags: op.multiHot(c.tags, { maxSize: 2 }),
  pairCount: op.countEncode([c.user, c.item]),
  binned: op.bins(c.price, [0, 2.5, 10]),
  quartile: op.quantileBins(c.price, 4),
  userTercile: op.quantileBins(c.price, 3, { by: c.user }),
  ...Object.fromEntries(
    ["standardize", "minMax", "gaussRank", "winsorize", "cutOff"].flatMap((name) => [
      [name, op[name](c.price)],
      [`${name}ByItem`, op[name](c.price, { by: c.item })],
    ]),
  ),
  logged: op.standardize(op.log1p(c.price)),
  clipped: op.clip(c.price, { min: 0, max: c.size }),
  share: op.divide(c.price, op.stats.sum(c.price, { by: c.size })),
  ...Object.fromEntries(
    ["minute", "hour", "weekday", "day", "month", "year", "startOfDay"].flatMap((name) => [
      [name, op[name](c.time)],
      [`${name}InParis`, op[name](c.time, { zone: "Europe/Paris" })],
    ]),
  ),
  hourSin: op.cycleSin(op.hour(c.time, { zone: "Asia/Kolkata" }), 24),
  hourCos: op.cycleCos(op.hour(c.time), 24),
});

export const encodings = (c) => ({
  target: op.targetEncode(c.item, c.label),
  targetByGroup: op.targetEncode([c.item, op.quantileBins(c.price, 2)], c.label, {
    folds: 3,
    smoothing: 0,
    group: c.user,
  }),
  targetByTime: op.targetEncode(c.item, c.label, { at: c.time, smoothing: 2 }),
  targetWhenKnown: op.targetEncode(op.cross(op.weekday(c.time), c.item), c.label, {
    at: c.time,
    knownAt: c.settled,
    last: "3d",
  }),
});

export function histories(c) {
  const spans = {
    ever: {},
    day: { last: "1d" },
    before: { last: "1d", offset: "12h" },
    stepped: { last: "30h", step: "6h" },
    earlier: { offset: "1d" },
  };
  const forSpan = ([span, window]) => {
    const past = { by: c.user, at: c.time, ...window };
    const all = {
      count: op.count(past),
      ...Object.fromEntries(
        ["sum", "mean", "min", "max", "deviation", "difference", "percentChange"].map((name) => [
          name,
          op[name](c.price, past),
        ]),
      ),
      distinct: op.distinctCount(c.item, past),
      lastItem: op.lag(c.item, past),
      lastSizes: op.lastValues(c.size, 3, past),
      rate: op.rate(c.sale, past),
      sinceFirst: op.timeSinceFirst(past),
      sinceLast: op.timeSinceLast({ ...past, unit: "1h" }),
    };
    return Object.entries(all).map(([name, expr]) => [`${name}_${span}`, expr]);
  };
  const at = c.time;
  return {
    ...Object.fromEntries(Object.entries(spans).flatMap(forSpan)),
    pairSales: op.count({ by: [c.user, c.item], at, where: c.sale }),
    lastItems: op.lastValues(c.item, 2, { by: c.size, at }),
    secondLast: op.lag(c.time, { at, steps: 2 }),
    decayed: op.decayedCount({ by: c.item, at, halfLife: "10h", weight: c.size }),
    paused: op.decayedCount({ by: c.item, at, halfLife: "10h", untilLastEvent: true }),
    ofTags: op.mean(c.price, { by: [c.user, c.tags], at, last: "2d" }),
    capped: op.decayedCount({ by: c.item, at, halfLife: "2d", dailyCap: 2, offset: "1h" }),
  };
}

function vectors(c) {
  const corpus = [c.item, c.path];
  const [ofUser, ofItem] = op.idEmbeddings(c.user, c.item, { size: 2 });
  const walked = op.item2vec(c.item, { by: c.user, at: c.time, size: 3, iterations: 2 });
  return {
    frequencies: op.termFrequency(c.path, { maxSize: 2 }),
    rarities: op.idf(c.path, { minCount: 2 }),
    weights: op.tfIdf(c.item, { corpus }),
    match: op.dot(op.bm25(c.item, { corpus }), op.bagOfWords(c.path, { corpus })),
    meaning: op.word2vec(c.path, { size: 3, iterations: 2 }),
    affinity: op.cosine(ofUser, ofItem),
    taste: op.cosine(walked, op.pooled(walked, c.item, 2, { by: c.user, at: c.time })),
    centrality: op.pageRank(c.item, { by: c.user }),
  };
}

/** Histories, statistics and folds built on one another. */
const stacked = (c) => ({
  meanGap: op.mean(c.sinceLast_ever, { by: c.item, at: c.time, last: "2d" }),
  scaledCount: op.standardize(c.count_day),
  scaledTarget: op.standardize(c.target),
  sumOfScaled: op.sum(c.gaussRank, { by: c.index, at: c.time }),
  recentIndices: op.sharedVocabulary([c.item])(c.lastItems),
  session: op.sessionNumber({ by: c.user, at: c.time, gap: "4h" }),
  firstPrices: op.sum(c.price, { by: c.size, at: c.time, once: [c.user, c.item] }),
  crowd: op.stats.mean(op.count({ by: c.path, at: c.time })),
});

/** All that can be fitted on a cluster. */
export const inSql = features(inputs).derive(tabular).derive(encodings).derive(histories).derive(stacked);
export const everything = inSql.derive(vectors);

const word = fc.constantFrom("a", "b", "b|c", "", "x'\"", "\\N", "é😀", "a text longer than twelve bytes");
const sometimes = (values) => fc.option(values, { freq: 8 });

/** Rows in no order, within five days from `from`, with many tied times. */
export function tables(from, minLength = 30) {
  const time = fc.nat(40).map((step) => from + step * 3 * HOUR);
  const row = fc.record({
    user: sometimes(fc.constantFrom("u1", "u2", "u3")),
    item: sometimes(word),
    path: sometimes(fc.constantFrom("a", "a.b", "a.b.c", "c..2", "")),
    tags: sometimes(fc.array(sometimes(word), { maxLength: 3 })),
    size: sometimes(fc.integer({ min: -1, max: 3 })),
    price: sometimes(
      fc.oneof(
        fc.constantFrom(0, 0.1, 2.5, -1),
        fc.integer({ min: -500, max: 99_999 }).map((cents) => cents / 100),
      ),
    ),
    sale: sometimes(fc.boolean()),
    time: fc.option(time, { freq: 30 }),
    label: sometimes(fc.constantFrom(0, 1, 0.3)),
    settled: sometimes(time.map((early) => early + DAY)),
  });
  return fc.array(row, { minLength, maxLength: 2 * minLength });
}

/** Integers and text must be equal, and other numbers within 1e-9 × max(1, |x|). */
export function expectClose(actual, expected) {
  const snap = (value, wanted) => {
    if (typeof value === "number" && typeof wanted === "number")
      return Math.abs(value - wanted) <= 1e-9 * Math.max(1, Math.abs(wanted)) &&
        (value === wanted || !Number.isSafeInteger(value) || !Number.isSafeInteger(wanted))
        ? wanted
        : value;
    if (Array.isArray(value)) return value.map((part, place) => snap(part, wanted?.[place]));
    return value && typeof value === "object"
      ? Object.fromEntries(Object.entries(value).map(([name, part]) => [name, snap(part, wanted?.[name])]))
      : value;
  };
  expect(snap(actual, expected)).toEqual(expected);
}
