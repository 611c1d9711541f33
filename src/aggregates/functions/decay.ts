import { DAY } from "../../base/durations.ts";
import type { Aggregate } from "./aggregate.ts";

/** `current` is the total of the period numbered `period`, and `past` what all earlier ones are worth in it. */
interface Decayed {
  period: number;
  past: number;
  current: number;
}

/** `exp` takes a third of the time of `**`, but is not exact for whole half-lives. */
const powerOfTwo = (exponent: number): number =>
  Number.isInteger(exponent) ? 2 ** exponent : Math.exp(exponent * Math.LN2);

function refill(state: Decayed, numbers: Float64Array, at: number): Decayed {
  state.period = numbers[at];
  state.past = numbers[at + 1];
  state.current = numbers[at + 2];
  return state;
}

/**
 * today = yesterday × 2^(−day / halfLife) + min(today's total, cap), over UTC days. Without a cap there is no reason
 * to count in days, so a period is a millisecond and the decay is smooth.
 */
export function decay(halfLife: number, dailyCap?: number): Aggregate<Decayed> {
  const length = dailyCap === undefined ? 1 : DAY;
  const cap = dailyCap ?? Number.POSITIVE_INFINITY;
  const weightIn = (state: Decayed, period: number): number =>
    (state.past + Math.min(state.current, cap)) * powerOfTwo(((state.period - period) * length) / halfLife);
  const empty = (): Decayed => ({ period: Number.NEGATIVE_INFINITY, past: 0, current: 0 });
  return {
    width: 1,
    empty,
    clear(state) {
      state.period = Number.NEGATIVE_INFINITY;
      state.past = state.current = 0;
    },
    add(state, weights, from, to, times) {
      for (let event = from; event < to; event++) {
        if (Number.isNaN(weights[event])) continue;
        const period = Math.floor(times[event] / length);
        if (period > state.period) {
          state.past = weightIn(state, period);
          state.current = 0;
          state.period = period;
        }
        if (period === state.period) state.current += weights[event];
        else state.past += Math.min(weights[event], cap) * powerOfTwo(((period - state.period) * length) / halfLife);
      }
    },
    read(state, at, out) {
      out[0] = weightIn(state, Math.floor(at / length));
    },
    pack: ({ period, past, current }) => [period, past, current],
    unpack: (numbers, at) => refill(empty(), numbers, at),
    refill,
  };
}
