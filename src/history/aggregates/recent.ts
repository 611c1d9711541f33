import type { Aggregate } from "./aggregate.ts";

/** The last k values, oldest first. It reads them newest first. */
export function recent(k: number): Aggregate<number[]> {
  const add = (last: number[], values: ArrayLike<number>, from: number, to: number): void => {
    for (let event = from; event < to; event++)
      if (!Number.isNaN(values[event]) && last.push(values[event]) > k) last.shift();
  };
  return {
    width: k,
    empty: () => [],
    clear(values) {
      values.length = 0;
    },
    add,
    merge: (values, later) => add(values, later, 0, later.length),
    read(values, _at, out) {
      for (let back = 0; back < k; back++)
        out[back] = back < values.length ? values[values.length - 1 - back] : Number.NaN;
    },
    pack: (values) => values,
    unpack(numbers, from, to) {
      const values: number[] = [];
      for (let at = from; at < to; at++) values.push(numbers[at]);
      return values;
    },
  };
}
