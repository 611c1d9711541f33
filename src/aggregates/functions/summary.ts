import type { Aggregate } from "./aggregate.ts";

export const SUMMARY_FIELDS = ["count", "sum", "mean", "min", "max", "variance"] as const;

/** `squares` is Σ (x − mean)², kept by Welford's update and Chan's merge, which do not cancel as Σ x² would. */
interface Moments {
  n: number;
  sum: number;
  mean: number;
  squares: number;
  min: number;
  max: number;
}

function refill(state: Moments, numbers: Float64Array, at: number): Moments {
  state.n = numbers[at];
  state.sum = numbers[at + 1];
  state.mean = numbers[at + 2];
  state.squares = numbers[at + 3];
  state.min = numbers[at + 4];
  state.max = numbers[at + 5];
  return state;
}

export const summary: Aggregate<Moments> = {
  width: SUMMARY_FIELDS.length,
  empty: () => ({ n: 0, sum: 0, mean: 0, squares: 0, min: Number.POSITIVE_INFINITY, max: Number.NEGATIVE_INFINITY }),
  clear(state) {
    state.n = state.sum = state.mean = state.squares = 0;
    state.min = Number.POSITIVE_INFINITY;
    state.max = Number.NEGATIVE_INFINITY;
  },
  add(state, values, from, to) {
    let { n, sum, mean, squares, min, max } = state;
    for (let event = from; event < to; event++) {
      const value = values[event];
      if (Number.isNaN(value)) continue;
      const gap = value - mean;
      const share = 1 / (n + 1);
      squares += gap * n++ * gap * share;
      mean += gap * share;
      sum += value;
      if (value < min) min = value;
      if (value > max) max = value;
    }
    state.n = n;
    state.sum = sum;
    state.mean = mean;
    state.squares = squares;
    state.min = min;
    state.max = max;
  },
  merge(state, { n, sum, mean, squares, min, max }) {
    if (n === 0) return;
    const gap = mean - state.mean;
    // Half of all merges are into an empty state, and need no division.
    const share = state.n === 0 ? 1 : n / (state.n + n);
    state.squares += squares + gap * state.n * gap * share;
    state.mean += gap * share;
    state.n += n;
    state.sum += sum;
    if (min < state.min) state.min = min;
    if (max > state.max) state.max = max;
  },
  read({ n, sum, mean, squares, min, max }, _at, out) {
    out[0] = n;
    out[1] = sum;
    out[2] = n > 0 ? mean : Number.NaN;
    out[3] = n > 0 ? min : Number.NaN;
    out[4] = n > 0 ? max : Number.NaN;
    out[5] = n > 1 ? squares / (n - 1) : Number.NaN;
  },
  pack: ({ n, sum, mean, squares, min, max }) => [n, sum, mean, squares, min, max],
  unpack: (numbers, at) => refill(summary.empty(), numbers, at),
  refill,
};
