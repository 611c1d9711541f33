import type { Aggregate } from "./aggregate.ts";

/** Oldest first. The times are there to put a late event in its place. */
interface Recent {
  readonly values: number[];
  readonly times: number[];
}

/** The last k values. It reads them newest first. */
export function recent(k: number): Aggregate<Recent> {
  function add(last: Recent, values: ArrayLike<number>, from: number, to: number, times: ArrayLike<number>): void {
    for (let event = from; event < to; event++) {
      if (Number.isNaN(values[event])) continue;
      let place = last.times.length;
      for (; place > 0 && last.times[place - 1] > times[event]; place--) {
        last.values[place] = last.values[place - 1];
        last.times[place] = last.times[place - 1];
      }
      last.values[place] = values[event];
      last.times[place] = times[event];
      if (last.times.length <= k) continue;
      last.values.shift();
      last.times.shift();
    }
  }
  return {
    width: k,
    empty: () => ({ values: [], times: [] }),
    clear({ values, times }) {
      values.length = times.length = 0;
    },
    add,
    merge: (last, { values, times }) => add(last, values, 0, values.length, times),
    read({ values }, _at, out) {
      for (let back = 0; back < k; back++)
        out[back] = back < values.length ? values[values.length - 1 - back] : Number.NaN;
    },
    pack: ({ values, times }) => values.concat(times),
    unpack(numbers, from, to) {
      const last: Recent = { values: [], times: [] };
      const count: number = (to - from) / 2;
      for (let at = from; at < from + count; at++) {
        last.values.push(numbers[at]);
        last.times.push(numbers[at + count]);
      }
      return last;
    },
  };
}
