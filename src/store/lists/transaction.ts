// One step of work on a store's lists. Any process may take a step, and of two that start from the same progress only the first
// to finish is stored. So each list and each event is counted once, whatever is retried or restarted.

import type { KeyRange, KeyValues } from "../key-values.ts";
import { keys } from "./list.ts";

export interface Progress {
  /** Changes with every step. */
  turn: number;
  /** The log has been gone through up to here. */
  position: number;
  /** The positions of earlier events whose lists were not there yet, and whether any list has come since they were tried. */
  waiting: number[];
  isRetryDue: boolean;
  /** The longest attribution window so far, and the time when the last one ends. */
  window: number;
  until: number;
  /** For each experiment that still has participants, when its last window ends. */
  experiments: Record<string, number>;
}

export class Transaction {
  readonly progress: Progress;
  /** Whether it removes a deleted user's data. */
  erases = false;
  readonly #table: KeyValues;
  readonly #started: string;
  readonly #rows = new Map<string, unknown>();
  readonly #changed = new Set<string>();

  private constructor(table: KeyValues, started: string) {
    this.#table = table;
    this.#started = started;
    this.progress = JSON.parse(started);
  }

  /** Undefined if no server has logged lists in this store. */
  static async begin(table: KeyValues): Promise<Transaction | undefined> {
    const [progress] = await table.get([keys.progress]);
    return progress === null ? undefined : new Transaction(table, progress);
  }

  /** No list can have earned an event up to this position. It does nothing if the store has lists already. */
  static async initialize(table: KeyValues, position: number): Promise<void> {
    const progress: Progress = {
      turn: 0,
      position,
      waiting: [],
      isRetryDue: false,
      window: 0,
      until: 0,
      experiments: {},
    };
    await table.write({ changes: [[keys.progress, JSON.stringify(progress)]], expected: [keys.progress, null] });
  }

  /** Fetches the rows that `get` will be asked for, all at once. */
  async load(wanted: Iterable<string>): Promise<void> {
    const missing = [...new Set(wanted)].filter((key) => !this.#rows.has(key));
    const texts = missing.length > 0 ? await this.#table.get(missing) : [];
    for (const [place, key] of missing.entries()) this.#take(key, texts[place]);
  }

  /** A key always gives the same object, so one that is changed in place needs only to be `set` once. */
  get<Row>(key: string): Row | undefined {
    return this.#rows.get(key) as Row | undefined;
  }

  /** Of the keys that were there when it began. */
  async range<Row>(range: KeyRange): Promise<[key: string, row: Row][]> {
    return (await this.#table.range(range)).map(([key, text]) => [key, this.#take(key, text) as Row]);
  }

  /** Undefined removes the key. */
  set<Row>(key: string, row: Row): Row {
    this.#rows.set(key, row);
    this.#changed.add(key);
    return row;
  }

  commit(): Promise<boolean> {
    this.progress.turn++;
    this.set(keys.progress, this.progress);
    const changes = [...this.#changed].map((key) => [key, JSON.stringify(this.#rows.get(key)) ?? null] as const);
    return this.#table.write({ changes, expected: [keys.progress, this.#started], erases: this.erases });
  }

  #take(key: string, text: string | null): unknown {
    if (!this.#rows.has(key)) this.#rows.set(key, text === null ? undefined : JSON.parse(text));
    return this.#rows.get(key);
  }
}
