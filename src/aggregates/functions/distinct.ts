import type { Aggregate } from "./aggregate.ts";

/** How often each value occurs. */
type ValueCounts = Map<number, number>;

function change(tally: ValueCounts, value: number, by: number): void {
  const times = (tally.get(value) ?? 0) + by;
  if (times > 0) tally.set(value, times);
  else tally.delete(value);
}

/** Exact, so its state grows with the number of distinct values. */
export const distinct: Aggregate<ValueCounts> = {
  width: 1,
  empty: () => new Map(),
  clear: (tally) => tally.clear(),
  add(tally, values, from, to) {
    for (let event = from; event < to; event++) if (!Number.isNaN(values[event])) change(tally, values[event], 1);
  },
  merge(tally, later) {
    for (const [value, times] of later) change(tally, value, times);
  },
  unmerge(tally, earlier) {
    for (const [value, times] of earlier) change(tally, value, -times);
  },
  read(tally, _at, out) {
    out[0] = tally.size;
  },
  pack: (tally) => [...tally].flat(),
  unpack(numbers, from, to) {
    const tally: ValueCounts = new Map();
    for (let at = from; at < to; at += 2) tally.set(numbers[at], numbers[at + 1]);
    return tally;
  },
};
