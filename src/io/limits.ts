// Far above what real logs need. Past one, a file is refused as soon as that shows.

import { RecsmithError } from "../base/errors.ts";
import { MOST_COLUMNS } from "../engine/engine.ts";

export const LIMITS = {
  /** Of a line of delimited text or of JSON Lines. */
  lineLength: 4_000_000,
  columns: MOST_COLUMNS,
  /** Of JSON. */
  depth: 64,
  /** A gzip or zstd file may unpack to this many times its size, or to `unpackedBytes` if that is more. */
  inflation: 200,
  /** So may a workbook, which is read into memory. */
  unpackedBytes: 500_000_000,
  /** An Arrow file is read into memory too. */
  arrowBytes: 2_000_000_000,
};

export function pastLimit(subject: string, limit: number, unit: string, advice: string): RecsmithError {
  return new RecsmithError(`${subject} over ${limit.toLocaleString("en-US")} ${unit}, which is the limit. ${advice}`);
}

export function checkWidth(label: string, columns: number): void {
  if (columns > LIMITS.columns)
    throw pastLimit(
      `${label} has`,
      LIMITS.columns,
      "columns",
      "Leave some out, or put a vector in one column as a list.",
    );
}
