import type { Kind } from "./tree.ts";

/** The few places where engines spell SQL differently. Everything else that primitives emit is common to all. */
export interface Dialect {
  name(name: string): string;
  text(text: string): string;
  /** A regular expression, as text. */
  pattern(pattern: string): string;
  type(kind: Kind): string;
  isFinite(number: string): string;
  floor(number: string): string;
  /** Whether the pattern is found anywhere in the text. */
  matches(text: string, pattern: string): string;
  /** The pattern and its replacement are plain strings, in which $1 stands for the first group. */
  replaceAll(text: string, pattern: string, replacement: string): string;
  /** In Unicode's normal form C. */
  composed(text: string): string;
  /** Milliseconds since 1970 for `YYYY-MM-DD[ hh:mm[:ss[.f][Z]]]` in UTC, or null if there is no such moment. */
  millis(text: string): string;
  /** The timestamp, without a zone, for milliseconds since 1970. */
  timestamp(millis: string): string;
  /** What clocks in the zone show at that moment, counted in milliseconds as if it were UTC. */
  localMillis(millis: string, zone: string): string;
  fromHex(digits: string): string;
  /** The parts between a separator that is plain text. */
  split(text: string, separator: string): string;
  /** A JSON array's elements as text, or null if it is not one. */
  parseList(text: string): string;
  list(elements: readonly string[]): string;
  length(list: string): string;
  /** As DuckDB writes it, which stored fingerprints depend on. */
  spellList(list: string): string;
  withoutNulls(list: string): string;
  /** From 1, or from -1 at the end. Null past either end. */
  element(list: string, position: number): string;
  mapList(list: string, element: string, body: string): string;
  /** These four are as in primitives/vectors.ts. `meanVector` takes a list of vectors. */
  dot(a: string, b: string): string;
  scale(vector: string, factor: string): string;
  meanVector(vectors: string): string;
  tally(places: string, weights: string, size: string, ofCount: (count: string) => string): string;
  /** Each element on a row of its own, beside its position. */
  explode(list: string, element: string, position: string): string;
  /** The aggregate that undoes `explode`. */
  collect(element: string, position: string): string;
  /** `left` as l, with the row of `right` as r that has this key, which is not null, and the last start at or before `at`. */
  joinAsOf(left: string, right: string, key: string, at: string): string;
  /** The query, with each key's rows brought to one place, so that all windows within a key need no other exchange. */
  gathered(query: string, key: string): string;
  /** The aggregate that adds integers without overflow, as a double. */
  exactSum(integer: string): string;
  /** The aggregates that give an exact quantile: linearly interpolated, and as one of the values. Naming all the levels wanted lets one sort serve them. */
  quantile(number: string, level: number, levels: readonly number[]): { between: string; nearest: string };
}
