import type { Aggregate } from "./aggregate.ts";

/** The last k values, oldest first. It reads them newest first. */
export function recent(k: number): Aggregate<number[]> {
  const add = (values: number[], _time: number, value: number): void => {
    if (values.push(value) > k) values.shift();
  };
  return {
    width: k,
    empty: () => [],
    clear(values) {
      values.length = 0;
    },
    add,
    merge(values, later) {
      for (const value of later) add(values, 0, value);
    },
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
