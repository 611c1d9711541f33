import type { Kind } from "./tree.ts";

/** The few places where engines spell SQL differently. Everything else that primitives emit is common to all. */
export interface Dialect {
  name(name: string): string;
  text(text: string): string;
  type(kind: Kind): string;
  isFinite(number: string): string;
  /** Whether the pattern is found anywhere in the text. */
  matches(text: string, pattern: string): string;
  /** Milliseconds since 1970 for `YYYY-MM-DD[ hh:mm[:ss[.f]]]` in UTC, or null if there is no such moment. */
  millis(text: string): string;
}
