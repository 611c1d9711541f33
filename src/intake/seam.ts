// Which of a store's events a model has already. An event gives way only to the export's own copy of it: the row with its
// id, or else a row of its user, item and type at about its time, which no other event has claimed. Serving, training
// and the parity check all ask here, in the order of the log, so no event is lost or counted twice between them.

import { DAY, MINUTE } from "../base/durations.ts";
import { Flags } from "../base/flags.ts";
import { countAtMost } from "../base/sorted.ts";
import type { EventEntry, Logged, Mark } from "../store/entries.ts";
import type { Candidates, ExportedRows } from "./rows.ts";

/** A shop may write its own row so long after it sent the event, or so long before. */
const [LATER, EARLIER] = [2 * MINUTE, 5000];
/** After a search of so many rows, the next of its kind starts where it ended. */
const LONG_SEARCH = 32;

/** The store that a training read, and how far. */
export interface StoreRead {
  readonly id: string;
  readonly position: number;
}

export class Seam {
  readonly mark: Mark;
  /** The model has every event up to this position. */
  readonly start: number;
  /** How many events were copies, and how many were taken to be, as they are from before the rows that are known. */
  matched = 0;
  unchecked = 0;
  sharesIds: boolean;
  readonly #rows: ExportedRows;
  readonly #claimed = new Flags();
  /** By their positions after the start. */
  readonly #copies = new Flags();
  readonly #searched = new Map<string, number>();

  /** To any other store than the one that it was trained with, all that a model has is files. */
  constructor(rows: ExportedRows, read: StoreRead | undefined, store: string) {
    this.#rows = rows;
    this.mark = rows.mark;
    this.sharesIds = rows.sharesIds;
    this.start = read?.id === store ? read.position : 0;
    if (read?.id === store) for (const place of rows.claimed) this.#claimed.add(place);
  }

  get claimed(): Int32Array {
    return this.#claimed.places();
  }

  /** Whether the event adds to what the model has. It is asked once for each, in the order of the log. */
  admit(event: Logged<EventEntry>): boolean {
    if (event.position > this.start && this.#isCopy(event)) this.#copies.add(event.position - this.start);
    return this.admitted(event);
  }

  /** What `admit` said. */
  admitted({ position }: Logged<EventEntry>): boolean {
    return position > this.start && !this.#copies.has(position - this.start);
  }

  #isCopy(event: EventEntry): boolean {
    const [rows, { time, stamped, mark }] = [this.#rows, event];
    const cameAfter = mark[0] === this.mark[0] && mark[1] === this.mark[1];
    // What happened while these very files were in service cannot be in them. Without times, nothing says that it is older.
    const isNewer = (cameAfter && (stamped || Number.isNaN(rows.until))) || time >= rows.until + DAY + EARLIER;
    if (isNewer && (event.id === undefined || !rows.hasIds)) return false;
    const candidates = rows.candidatesFor(event);
    this.sharesIds ||= candidates.named.length > 0;
    const copy =
      candidates.named.find((place) => !this.#claimed.has(place)) ??
      (isNewer ? undefined : this.#nearby(event, candidates, cameAfter ? 0 : EARLIER));
    if (copy !== undefined) {
      this.#claimed.add(copy);
      this.matched++;
      return true;
    }
    const isUnknown = time < rows.from && !cameAfter;
    if (isUnknown) this.unchecked++;
    return isUnknown;
  }

  /** The earliest free row from the event's time on, or else one from just before it. */
  #nearby(
    { time, id }: EventEntry,
    { from, to, isAlike, named, signature }: Candidates,
    earlier: number,
  ): number | undefined {
    const rows = this.#rows;
    const { times } = rows;
    // Where ids are shared, a row with another id is another event. If its own row was taken, that was by its twin.
    const isOther = this.sharesIds && id !== undefined && named.length === 0;
    const isFree = (place: number) => !this.#claimed.has(place) && isAlike(place) && !(isOther && rows.hasId(place));
    const search = (low: number, high: number, fits: (place: number) => boolean): number | undefined => {
      const key = high - low > LONG_SEARCH ? `${low} ${isOther} ${signature}` : "";
      let place = this.#searched.get(key) ?? low;
      while (place < high && !isFree(place)) place++;
      if (key) this.#searched.set(key, place);
      while (place < high && !(isFree(place) && fits(place))) place++;
      return place < high ? place : undefined;
    };
    if (Number.isNaN(rows.until)) return search(from, to, () => true);
    const reaching = (moment: number) =>
      search(
        countAtMost(times, moment - rows.coarsest(), from, to),
        countAtMost(times, time + LATER, from, to),
        (place) => times[place] + rows.grainAt(place) > moment,
      );
    return reaching(time) ?? (earlier > 0 ? reaching(time - earlier) : undefined);
  }
}
