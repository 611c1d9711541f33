import type { Primitive } from "./primitive.ts";

type Vector = readonly (number | null)[];

/** Each position's mean over the vectors, for as many positions as the first has. Null if all are null or empty. */
export function meanVector(given: readonly (Vector | null)[]): Vector | null {
  const present = given.filter((vector): vector is Vector => Boolean(vector?.length));
  const meanAt = (_: unknown, place: number) => {
    let sum = 0;
    let count = 0;
    for (const vector of present) {
      sum += vector[place] ?? 0;
      count += Number(typeof vector[place] === "number");
    }
    return Number.isFinite(sum / count) ? sum / count : null;
  };
  return present[0]?.map(meanAt) ?? null;
}

export const vectors: Record<string, Primitive> = {
  /** Null unless they are equally long, and not empty. A null element counts as 0. */
  dot: {
    sql: ([a, b], _, dialect) => `CASE WHEN ${dialect.length(a)} = ${dialect.length(b)} THEN ${dialect.dot(a, b)} END`,
    js: () => (a: Vector, b: Vector) =>
      a.length === b.length && a.length > 0
        ? a.reduce<number>((sum, value, place) => sum + (value ?? 0) * (b[place] ?? 0), 0)
        : null,
  },
  scale: {
    sql: ([vector, factor], _, dialect) => dialect.scale(vector, factor),
    js: () => (vector: Vector, factor: number) => vector.map((value) => value && value * factor),
  },
  meanVector: {
    sql: (args, _, dialect) => dialect.meanVector(dialect.list(args)),
    js:
      () =>
      (...given: (Vector | null)[]) =>
        meanVector(given),
    takesNull: true,
  },
  /** `size` zeros, but for each place that occurs n times, its weight × n / (base + slope × n). */
  tally: {
    sql: ([places, weights, size, base, slope], _, dialect) =>
      dialect.tally(places, weights, size, (n) => `${n} / (${base} + ${slope} * ${n})`),
    js: () => (places: Vector, weights: Vector, size: number, base: number, slope: number) => {
      const counts = new Array<number>(size).fill(0);
      const vector = counts.slice();
      for (const [at, place] of places.entries()) {
        if (place === null) continue;
        const n = ++counts[place];
        vector[place] = (weights[at] as number) * (n / (base + slope * n));
      }
      return vector;
    },
  },
};
