import { Dictionary } from "../base/dictionary.ts";
import { finishLedger, type LedgerSpec, ledgerWriter, type Snapshot } from "./ledger.ts";
import { Timeline } from "./timeline.ts";

/** A key with fewer events is folded afresh for each read, so that reading does not fill memory with timelines. */
const BUSY_EVENTS = 32;

/** A snapshot that answers single reads and takes single events, in any order, from its horizon on. */
export class LiveLedger {
  readonly #spec: LedgerSpec;
  readonly #base: Snapshot;
  readonly #keys: Dictionary;
  readonly #texts: readonly Dictionary[];
  /** The keys that have new events, or many. */
  readonly #kept = new Map<number, Timeline>();
  #spare: Timeline;
  #spareKey = -1;
  #changed = false;

  constructor(spec: LedgerSpec, snapshot: Snapshot) {
    this.#spec = spec;
    this.#base = snapshot;
    this.#keys = new Dictionary(snapshot.keys);
    this.#texts = snapshot.texts.map((texts) => new Dictionary(texts));
    this.#spare = new Timeline(spec).load(snapshot.ledger, -1);
  }

  get horizon(): number {
    return this.#base.ledger.horizon;
  }

  /** The fold's results, valid until the next read. */
  read(key: string, at: number, fold: number): Float64Array {
    const slider = this.#timeline(this.#keys.find(key) ?? -1, false).sliders[fold];
    slider.read(at);
    return slider.results;
  }

  textOf(column: number, code: number): string {
    return this.#texts[column].texts[code];
  }

  add(key: string, time: number, values: readonly (string | number | null)[]): void {
    const numbers = values.map((value, column) =>
      typeof value === "string" ? this.#texts[column].add(value) : (value ?? Number.NaN),
    );
    this.#timeline(this.#keys.add(key), true).add(time, numbers, 0);
    this.#changed = true;
  }

  /** With the new events, and the same horizon. */
  snapshot(): Snapshot {
    if (!this.#changed) return this.#base;
    const writer = ledgerWriter(this.#spec);
    const other = new Timeline(this.#spec);
    for (let key = 0; key < this.#keys.texts.length; key++)
      (this.#kept.get(key) ?? other.load(this.#base.ledger, key)).store(writer, this.horizon);
    return {
      ledger: finishLedger(writer, this.horizon),
      keys: [...this.#keys.texts],
      texts: this.#texts.map(({ texts }) => [...texts]),
    };
  }

  #timeline(key: number, keep: boolean): Timeline {
    const kept = this.#kept.get(key);
    if (kept) return kept;
    const timeline = key === this.#spareKey ? this.#spare : this.#spare.load(this.#base.ledger, key);
    this.#spareKey = key;
    if (keep || timeline.length >= BUSY_EVENTS) {
      this.#kept.set(key, timeline);
      this.#spare = new Timeline(this.#spec).load(this.#base.ledger, -1);
      this.#spareKey = -1;
    }
    return timeline;
  }
}
