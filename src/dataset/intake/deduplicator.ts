// Which of a store's events a model has already. An event gives way only to the export's own copy of it: the row with its
// id, or else a row of its user, item and type at about its time, which no other event has claimed. Serving, training
// and the parity check all ask here, in the order of the log, so no event is lost or counted twice between them.

import { DAY, MINUTE } from "../../base/durations.ts";
import { Flags } from "../../base/flags.ts";
import { lazy } from "../../base/lazy.ts";
import type { SavedBy } from "../../base/restorable.ts";
import { countAtMost } from "../../base/sorted.ts";
import type { EventEntry, Logged, Watermark } from "../../store/entries.ts";
import { sentIdOf } from "../../store/entries.ts";
import type { ExportedRows, PossibleCopies } from "./rows.ts";

/** A shop may write its own row so long after it sent the event, or so long before. */
const LATER = 2 * MINUTE;
const EARLIER = 5000;
/** After a search of so many rows, the next of its kind starts where it ended. */
const LONG_SEARCH = 32;
/** How many earlier matches may be moved to make room for one. */
const MOST_MOVES = 100;

/** The store that a training read, and how far. */
export interface StoreRead {
  readonly id: string;
  readonly position: number;
}

export class Deduplicator {
  readonly mark: Watermark;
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
  /** For each row that was matched by its time, that of the event. */
  readonly #matchedAt = lazy(() => new Float64Array(this.#rows.times.length).fill(Number.NaN));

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

  /** How many rows are like the event, and near enough in time to be taken for it. */
  twinsOf(event: EventEntry): number {
    if (this.#isPastEnd(event)) return 0;
    const candidates = this.#rows.candidatesFor(event);
    return this.#near(candidates, event.time).filter(candidates.isAlike).length;
  }

  save() {
    const { claimed, matched, unchecked, sharesIds } = this;
    const matchedAt = matched > 0 ? Float64Array.from(claimed, (place) => this.#matchedAt()[place]) : undefined;
    return { claimed, matchedAt, copies: this.#copies.places(), matched, unchecked, sharesIds };
  }

  restore({ claimed, matchedAt, copies, matched, unchecked, sharesIds }: SavedBy<Deduplicator>): void {
    for (const place of claimed) this.#claimed.add(place);
    for (const [at, time] of matchedAt?.entries() ?? []) this.#matchedAt()[claimed[at]] = time;
    for (const place of copies) this.#copies.add(place);
    this.matched = matched;
    this.unchecked = unchecked;
    this.sharesIds = sharesIds;
  }

  #isPastEnd({ time }: EventEntry): boolean {
    return time >= this.#rows.until + DAY + EARLIER;
  }

  #isCopy(event: EventEntry): boolean {
    const rows = this.#rows;
    const { time, stamped, mark, twins } = event;
    const cameAfter = mark[0] === this.mark[0] && mark[1] === this.mark[1];
    // What happened while these very files were in service cannot be in them. Without times, nothing says that it is older.
    const isNewer =
      (cameAfter && (stamped || twins !== undefined || Number.isNaN(rows.until))) || this.#isPastEnd(event);
    if (isNewer && (sentIdOf(event) === undefined || !rows.hasIds)) return false;
    const candidates = rows.candidatesFor(event);
    this.sharesIds ||= candidates.named.length > 0;
    const named = candidates.named.find((place) => !this.#claimed.has(place));
    if (named !== undefined) this.#claimed.add(named);
    if (named !== undefined || (!isNewer && this.#claimNearby(event, candidates, cameAfter ? 0 : EARLIER))) {
      this.matched++;
      return true;
    }
    const isUnknown = time < rows.from && !cameAfter;
    if (isUnknown) this.unchecked++;
    return isUnknown;
  }

  /** The places of the rows that may be from this time, give or take, from `low` up to `high`. */
  #spanAt(
    { from, to }: PossibleCopies,
    time: number,
    earlier: number,
  ): { low: number; high: number; fits(place: number): boolean } {
    const rows = this.#rows;
    if (Number.isNaN(rows.until)) return { low: from, high: to, fits: () => true };
    return {
      low: countAtMost(rows.times, time - earlier - rows.coarsest(), from, to),
      high: countAtMost(rows.times, time + LATER, from, to),
      fits: (place) => rows.times[place] + rows.grainAt(place) > time - earlier,
    };
  }

  #near(candidates: PossibleCopies, time: number, earlier = EARLIER): number[] {
    const { low, high, fits } = this.#spanAt(candidates, time, earlier);
    return Array.from({ length: high - low }, (_, step) => low + step).filter(fits);
  }

  #claimNearby(event: EventEntry, all: PossibleCopies, earlier: number): boolean {
    const { time, twins = 0 } = event;
    const rows = this.#rows;
    // Where ids are shared, a row with another id is another event. If its own row was taken, that was by its twin.
    const isOther = this.sharesIds && sentIdOf(event) !== undefined && all.named.length === 0;
    const isAlike = (place: number) => all.isAlike(place) && !(isOther && rows.hasId(place));
    const from = twins > 0 ? (this.#near(all, time).filter(all.isAlike)[twins] ?? all.to) : all.from;
    const candidates = { ...all, from, isAlike, signature: `${isOther} ${all.signature}` };
    const place =
      this.#firstFree(candidates, time, 0) ??
      this.#firstFree(candidates, time, earlier) ??
      this.#vacated(candidates, time, earlier, new Set());
    if (place !== undefined) this.#claim(place, time);
    return place !== undefined;
  }

  #claim(place: number, time: number): void {
    this.#claimed.add(place);
    this.#matchedAt()[place] = time;
  }

  #firstFree(candidates: PossibleCopies, time: number, earlier: number): number | undefined {
    const { low, high, fits } = this.#spanAt(candidates, time, earlier);
    const isFree = (place: number) => !this.#claimed.has(place) && candidates.isAlike(place);
    const key = high - low > LONG_SEARCH ? `${low} ${candidates.signature}` : "";
    let place = this.#searched.get(key) ?? low;
    while (place < high && !isFree(place)) place++;
    if (key) this.#searched.set(key, place);
    while (place < high && !(isFree(place) && fits(place))) place++;
    return place < high ? place : undefined;
  }

  /**
   * A row whose event can move to another, perhaps by moving that one's in turn: an augmenting path, as in Kuhn's
   * matching. So how many events match does not depend on their order.
   */
  #vacated(candidates: PossibleCopies, time: number, earlier: number, tried: Set<number>): number | undefined {
    const { low, high, fits } = this.#spanAt(candidates, time, earlier);
    for (let place = low; place < Math.min(high, low + MOST_MOVES) && tried.size < MOST_MOVES; place++) {
      if (tried.has(place) || !fits(place) || !candidates.isAlike(place)) continue;
      tried.add(place);
      const theirs = this.#matchedAt()[place];
      if (Number.isNaN(theirs ?? Number.NaN)) continue;
      const other = this.#firstFree(candidates, theirs, EARLIER) ?? this.#vacated(candidates, theirs, EARLIER, tried);
      if (other === undefined) continue;
      this.#claim(other, theirs);
      return place;
    }
    return undefined;
  }
}
