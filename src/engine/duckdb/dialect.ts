import type { Dialect } from "../../expr/dialect.ts";
import type { Kind } from "../../expr/tree.ts";

const TYPES: Readonly<Record<Kind, string>> = {
  id: "VARCHAR",
  text: "VARCHAR",
  number: "DOUBLE",
  integer: "BIGINT",
  time: "DOUBLE",
  boolean: "BOOLEAN",
};

export const dialect: Dialect = {
  name: (name) => `"${name.replaceAll('"', '""')}"`,
  text(text) {
    // A NUL inside a literal would end the statement early.
    const parts = text.split("\0").map((part) => `'${part.replaceAll("'", "''")}'`);
    return parts.length === 1 ? parts[0] : `(${parts.join(" || chr(0) || ")})`;
  },
  type: (kind) => TYPES[kind],
  isFinite: (number) => `isfinite(${number})`,
  matches: (text, pattern) => `regexp_matches(${text}, ${pattern})`,
  millis: (text) => millisOf(`TRY_CAST(${text} AS TIMESTAMP)`),
};

/** Rounds down, also before 1970, where `epoch_ms` would round up. */
export function millisOf(timestamp: string): string {
  return `CAST(epoch_ms(date_trunc('millisecond', ${timestamp})) AS DOUBLE)`;
}
