import { MINUTE } from "../base/durations.ts";

/** Entries of the log, by default. */
export const SNAPSHOT_EVERY = 50_000;

export const LIMITS = {
  bodyBytes: 1 << 20,
  depth: 16,
  /** Events, edits or rows in one request, and ids in any of its lists. */
  batch: 1000,
  n: 1000,
  shelves: 20,
  /** Conditions and boosts in one request. */
  rules: 50,
  idLength: 256,
  /** Of one event or edit, as JSON. */
  entryLength: 32_768,

  future: 5 * MINUTE,
};
