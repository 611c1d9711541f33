// Beside its log, a store has one table of text in the order of its keys. Logged lists and their counts are kept in it, by code
// that is the same for every store.

/** The keys from `from` up to `to`. A key is printable ASCII below "~". */
export interface KeyRange {
  readonly from: string;
  readonly to: string;
  readonly most: number;
  /** The last come first. */
  readonly isReversed?: boolean;
}

export interface KeyValueWrite {
  /** Null removes a key. */
  readonly changes: readonly (readonly [key: string, value: string | null])[];
  /** Nothing is written unless this key still has this value. */
  readonly expected?: readonly [key: string, value: string | null];
  /** Whether it removes a deleted user's data, whose bytes the next scrub must then take out. */
  readonly erases?: boolean;
}

export interface KeyValues {
  get(keys: readonly string[]): Promise<(string | null)[]>;
  range(range: KeyRange): Promise<[key: string, value: string][]>;
  /** All or nothing. False if the expected value was not there. */
  write(write: KeyValueWrite): Promise<boolean>;
}

export const under = (prefix: string, most: number): KeyRange => ({ from: prefix, to: `${prefix}~`, most });
