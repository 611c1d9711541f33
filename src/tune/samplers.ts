// Ways to pick the next point of the unit cube.

import { normal, type Random } from "../base/random.ts";
import { type Dimension, placeOf } from "../base/space.ts";

export type Point = readonly number[];

/** Gives candidates, the most promising first, from the points tried so far, which come best first. None means that it is done. */
export type Sampler = (ranked: readonly Point[]) => Point[];

export const SEARCHES = ["tpe", "random", "grid"] as const;
export type SearchName = (typeof SEARCHES)[number];

const CANDIDATES = 32;
const draws = <Drawn>(draw: () => Drawn): Drawn[] => Array.from({ length: CANDIDATES }, draw);

const atRandom =
  (dimensions: readonly Dimension[], random: Random): Sampler =>
  () =>
    draws(() => dimensions.map(random));

/** The finest grid that has no more points than there are trials, with levels added to each option in turn. */
function onGrid(dimensions: readonly Dimension[], _: Random, trials: number): Sampler {
  const most = dimensions.map((one) =>
    "choices" in one ? one.choices.length : one.integer ? one.high - one.low + 1 : trials,
  );
  const levels = dimensions.map(() => 1);
  for (let size = 1, grown = true; grown; ) {
    grown = false;
    for (const [axis, count] of levels.entries()) {
      if (count >= most[axis] || (size / count) * (count + 1) > trials) continue;
      size = (size / count) * ++levels[axis];
      grown = true;
    }
  }
  const placeOfLevel = (axis: number, level: number, count: number) => {
    const one = dimensions[axis];
    return "low" in one && one.integer && count === most[axis] ? placeOf(one, one.low + level) : (level + 0.5) / count;
  };
  const points = levels.reduce<Point[]>(
    (shorter, count, axis) =>
      shorter.flatMap((point) =>
        Array.from({ length: count }, (_, level) => [...point, placeOfLevel(axis, level, count)]),
      ),
    [[]],
  );
  return () => points;
}

/** The share of the trials that count as good. */
const GOOD_SHARE = 0.15;

/**
 * The tree-structured Parzen estimator (Bergstra and others, 2011): candidates are drawn near the good points, and ordered
 * by how much denser the good points are there than the others. Each density is a mixture, over whole points, with a
 * uniform part. It starts from a Latin hypercube, which leaves no option's range unvisited.
 */
function byParzen(dimensions: readonly Dimension[], random: Random): Sampler {
  const opening = Math.min(dimensions.length + 3, 10);
  const strata = dimensions.map(() =>
    Array.from({ length: opening }, (_, level) => ({ level, luck: random() })).sort((a, b) => a.luck - b.luck),
  );
  const slotOf = (dimension: Dimension, place: number) =>
    "choices" in dimension ? Math.floor(place * dimension.choices.length) : Number.NaN;

  return (ranked) => {
    if (ranked.length < opening)
      return [
        strata.map((levels) => (levels[ranked.length].level + random()) / opening),
        ...atRandom(dimensions, random)([]),
      ];
    const width = 0.5 / ranked.length ** 0.5;
    // A choice has no neighbours: it is kept, or else drawn afresh.
    const change = Math.min(1, 3 * width);
    const good = ranked.slice(0, Math.ceil(GOOD_SHARE * ranked.length));
    const nearness = (point: Point, centre: Point) =>
      dimensions.reduce((product, dimension, axis) => {
        if ("choices" in dimension) {
          const isSame = slotOf(dimension, point[axis]) === slotOf(dimension, centre[axis]);
          return product * (change + (isSame ? (1 - change) * dimension.choices.length : 0));
        }
        return (
          (product * Math.exp(-(((point[axis] - centre[axis]) / width) ** 2) / 2)) / (width * Math.sqrt(2 * Math.PI))
        );
      }, 1);
    const density = (point: Point, centres: readonly Point[]) =>
      centres.reduce((sum, centre) => sum + nearness(point, centre), 1) / (centres.length + 1);
    const near = (centre: Point) =>
      dimensions.map((dimension, axis) => {
        if ("choices" in dimension) return random() < change ? random() : centre[axis];
        return Math.max(0, Math.min(1 - 1e-9, centre[axis] + width * normal(random)));
      });

    // The square leans towards the best of the good.
    const candidates = draws(() => near(good[Math.floor(random() ** 2 * good.length)]));
    const promise = new Map(
      candidates.map((point) => [point, density(point, good) / density(point, ranked.slice(good.length))]),
    );
    return [
      ...candidates.sort((a, b) => (promise.get(b) ?? 0) - (promise.get(a) ?? 0)),
      ...atRandom(dimensions, random)([]),
    ];
  };
}

export const samplers: Readonly<
  Record<SearchName, (dimensions: readonly Dimension[], random: Random, trials: number) => Sampler>
> = {
  tpe: byParzen,
  random: atRandom,
  grid: onGrid,
};
