import { UsageError } from "./errors.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS = { ms: 1, s: 1000, m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };

/** Such as "90s", "15m", "1.5h", "7d" or "3w". */
export type Duration = `${number}${keyof typeof UNITS}`;

function lengthOf(duration: unknown): number {
  const [, count, unit] = /^(\d+(?:\.\d+)?)(ms|[smhdw])$/.exec(`${duration}`) ?? [];
  return Math.round(Number(count) * UNITS[unit as keyof typeof UNITS]);
}

export const isDuration = (given: unknown): given is Duration => lengthOf(given) >= 1;

/** In whole milliseconds, and at least `least` of them. */
export function millis(duration: Duration, least = 1): number {
  const length = lengthOf(duration);
  if (length >= least) return length;
  throw new UsageError(
    `${JSON.stringify(duration)} is not a length of time. Write a positive number and one of ms, s, m, h, d or w: "7d".`,
  );
}
