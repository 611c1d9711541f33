// Which of a store's events a model has already. Files own time up to their last event, and the store supplies what
// follows. Serving, training and the parity check all ask here, so no event is lost or counted twice between them.

import { indexIds } from "../base/ids.ts";
import { lazy } from "../base/lazy.ts";
import { grainOf, SKEW, type Tail, twinFinder } from "../data/edge.ts";
import type { Histories } from "../data/histories.ts";
import type { Label } from "../data/labels.ts";
import type { Row } from "../expr/tree.ts";
import type { Intake } from "../recommender/deleted.ts";
import type { EventEntry, Logged, Mark } from "../store/entries.ts";
import type { Store } from "../store/store.ts";

/** What is known of the training files' rows. */
export interface Files {
  /** Their last time, or NaN if they have no times. */
  readonly until: number;
  readonly mark: Mark;
  /** Whether `twinsOf` knows every row, and not only the last few. */
  readonly isWhole: boolean;
  /** The length that every time is a whole number of. */
  grain(until: number): number;
  /** The rows that look like an event but for the time, as places in `times`. */
  twinsOf(row: EventEntry["row"]): readonly number[];
  readonly times: Float64Array;
}

export const ratingLabel = ({ rating }: EventEntry["row"]): Label => ({ worth: Number(rating), amount: 1 });

export function filesOfHistories(
  histories: Histories,
  labelOf: (row: EventEntry["row"]) => Label,
  userIndex: ReadonlyMap<string, number> = indexIds(histories.users),
): Files {
  const { items, offsets, item, time, worth, amount } = histories;
  let until = time[0];
  for (let event = 1; event < time.length; event++) until = Math.max(until, time[event]);
  function twinsOf(row: EventEntry["row"]): number[] {
    const [user, label, twins] = [userIndex.get(row.user ?? "") ?? -1, labelOf(row), [] as number[]];
    for (let event = offsets[user]; event < offsets[user + 1]; event++)
      if (
        items[item[event]] === row.item &&
        worth[event] === Math.fround(label.worth) &&
        Math.sign(amount[event]) === Math.sign(label.amount)
      )
        twins.push(event);
    return twins;
  }
  const mark = [until || 0, item.length] as const;
  return { until, mark, isWhole: true, grain: (end) => grainOf(time, end), twinsOf, times: time };
}

/** A folder with no tail gives only the time at which its histories end, if it has any. */
export function filesOfTail(
  tail: Tail | undefined,
  horizon: number,
  read: (row: EventEntry["row"]) => Row | undefined,
): Files {
  const [[until, grain], find] = [tail?.end ?? [horizon, 1], tail && twinFinder(tail)];
  return {
    until,
    mark: [Number.isFinite(until) ? until : 0, tail?.times.length ?? 0],
    isWhole: false,
    grain: () => grain,
    twinsOf: (row) => find?.(read(row) ?? {}) ?? [],
    times: tail?.times ?? new Float64Array(),
  };
}

export class Seam {
  readonly until: number;
  readonly mark: Mark;
  readonly #files: Files;
  /** The model's training read the store up to here. */
  readonly #read: number;
  readonly #grain = lazy(() => this.#files.grain(this.until));
  /** The positions of the events that turned out to be rows of the files, and the places of those rows. */
  readonly #repeats = new Set<number>();
  readonly #taken = new Set<number>();

  /** To any other store than the one that it was trained with, all that a model has is files. */
  constructor(files: Files, intake: Intake | undefined, store: string) {
    const own = !intake?.store || intake.store.id === store ? intake : undefined;
    this.#files = files;
    this.#read = own?.store?.position ?? 0;
    this.until = own?.files ? (own.files.until ?? Number.NaN) : files.until;
    this.mark = own?.files?.mark ?? files.mark;
  }

  /** A position up to which the model has every event. */
  async start(store: Store): Promise<number> {
    return Math.max(this.#read, Number.isFinite(this.until) ? await store.before(this.until - SKEW) : 0);
  }

  /** Whether the event adds to what the model has. It is asked once for each, in the order of the log. */
  admit(event: Logged<EventEntry>): boolean {
    if (event.position > this.#read && this.#isRepeat(event)) this.#repeats.add(event.position);
    return this.admitted(event);
  }

  /** What `admit` said. An event that came too late to be in the files counts even so, if they can be searched for it. */
  admitted({ position, time, mark }: Logged<EventEntry>): boolean {
    if (position <= this.#read || this.#repeats.has(position)) return false;
    return !(time < this.until) || (this.#isOwn(mark) && this.#files.isWhole);
  }

  #isOwn([until, events]: Mark): boolean {
    return until === this.mark[0] && events === this.mark[1];
  }

  #isRepeat({ time, stamped, mark, row }: EventEntry): boolean {
    const [{ until }, { times }] = [this, this.#files];
    const isNewer = this.#isOwn(mark);
    // Without times, the files own the pairs that they have.
    if (Number.isNaN(until)) return !isNewer && this.#files.twinsOf(row).length > 0;
    if (isNewer ? stamped : time < until - SKEW) return false;
    const reach = isNewer ? 1 : this.#grain() + (stamped ? SKEW : 0);
    if (time >= until + reach) return false;
    const twin = this.#files
      .twinsOf(row)
      .find((place) => times[place] <= Math.min(time, until) && time < times[place] + reach && !this.#taken.has(place));
    if (twin !== undefined) this.#taken.add(twin);
    return twin !== undefined;
  }
}
