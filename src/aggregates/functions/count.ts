import type { Aggregate } from "./aggregate.ts";

function refill(state: { events: number }, numbers: Float64Array, at: number): { events: number } {
  state.events = numbers[at];
  return state;
}

export const count: Aggregate<{ events: number }> = {
  width: 1,
  empty: () => ({ events: 0 }),
  clear(state) {
    state.events = 0;
  },
  add(state, values, from, to) {
    let { events } = state;
    for (let event = from; event < to; event++) if (!Number.isNaN(values[event])) events++;
    state.events = events;
  },
  merge(state, later) {
    state.events += later.events;
  },
  unmerge(state, earlier) {
    state.events -= earlier.events;
  },
  read(state, _at, out) {
    out[0] = state.events;
  },
  pack: ({ events }) => [events],
  unpack: (numbers, at) => refill(count.empty(), numbers, at),
  refill,
};
