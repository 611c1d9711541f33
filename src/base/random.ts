import { countAtMost } from "./sorted.ts";

/** Uniform numbers in [0, 1). */
export type Random = () => number;

/** A Weyl sequence through MurmurHash3's finalizer. The same seed gives the same stream on every machine. */
export function seededRandom(seed: number): Random {
  let state = avalanche(seed);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    return avalanche(state) / 2 ** 32;
  };
}

function avalanche(bits: number): number {
  const once = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return (twice ^ (twice >>> 16)) >>> 0;
}

/** A standard normal draw, by Box and Muller's transform. */
export function normal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

/** A seed for a kernel's own draws. */
export const nextSeed = (random: Random): number => Math.floor(random() * 2 ** 32);

/** Fisher and Yates's shuffle, in place. */
export function shuffle(values: Int32Array, random: Random): Int32Array {
  for (let last = values.length - 1; last > 0; last--) {
    const other = Math.floor(random() * (last + 1));
    const value = values[other];
    values[other] = values[last];
    values[last] = value;
  }
  return values;
}

/** Draws indices in proportion to their weights. */
export function weightedSampler(weights: ArrayLike<number>, random: Random): () => number {
  let total = 0;
  const cumulative = Float64Array.from(weights, (weight) => {
    total += weight;
    return total;
  });
  return () => Math.min(countAtMost(cumulative, random() * total), cumulative.length - 1);
}
