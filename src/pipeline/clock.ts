// A list model's clock stands still while the whole log is silent. Otherwise the first event after a year's pause would
// fade every count, and every user's past, to nothing.
//
// Time after the model's last event is cut into periods, and those with no event at all are left out.

import { HOUR } from "../base/durations.ts";
import { countAtMost } from "../base/sorted.ts";
import { timeSpanOf } from "../dataset/held-histories.ts";
import type { ModelContext } from "./context.ts";
import type { Dataset } from "./dataset.ts";

/** As a share of the log's span, which makes it the ranker's shortest half-life. */
const PERIOD = 1 / 400;

function periodOf({ contents, now }: Dataset): number {
  const [first] = timeSpanOf(contents.histories);
  return Math.max(HOUR, Math.round(PERIOD * (now() - first)));
}

export class Clock {
  readonly #origin: number;
  readonly #period: number;
  /** The numbers of the periods that have an event, ascending. */
  readonly #busy: number[];

  constructor(origin: number, period: number, busy: readonly number[] = []) {
    this.#busy = [...busy];
    this.#origin = origin;
    this.#period = period;
  }

  copy(): Clock {
    return new Clock(this.#origin, this.#period, this.#busy);
  }

  /** The periods that it has heard of. */
  get busy(): readonly number[] {
    return this.#busy;
  }

  /** One that has heard of these periods too. */
  with(busy: readonly number[]): Clock {
    const all = [...new Set([...this.#busy, ...busy])].sort((a, b) => a - b);
    return new Clock(this.#origin, this.#period, all);
  }

  /** Takes in an event's time. True if that moves the times of events that came before it in the log. */
  hear(time: number): boolean {
    if (!(time >= this.#origin)) return false;
    const period = Math.floor((time - this.#origin) / this.#period);
    const place = countAtMost(this.#busy, period);
    if (this.#busy[place - 1] === period) return false;
    this.#busy.splice(place, 0, period);
    return place < this.#busy.length - 1;
  }

  /** The model's time for a real one. After the last event, the two run alike. NaN if the model has no times. */
  read(time: number): number {
    if (time < this.#origin) return time;
    const passed = countAtMost(this.#busy, Math.floor((time - this.#origin) / this.#period));
    const skipped = passed === 0 ? 0 : this.#busy[passed - 1] - (passed - 1);
    return Number.isNaN(this.#origin) ? Number.NaN : time - skipped * this.#period;
  }

  /** The time of a request that names none: the present, or just after the last event if all has been silent since. */
  present(now: number, latest: number): number {
    const after = Math.max(this.#origin, latest + 1);
    return now - after > this.#period ? after : Math.max(now, after);
  }
}

/** One that has heard no event. */
export const clockOf = ({ dataset, once }: ModelContext): Clock =>
  new Clock(
    dataset.now(),
    once("period", () => periodOf(dataset)),
  );
