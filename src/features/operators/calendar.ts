import { z } from "zod";
import { DAY, HOUR, MINUTE } from "../../base/durations.ts";
import { parseOptions } from "../../base/options.ts";
import { add, cos, divide, floor, modulo, multiply, type Operand, sin, subtract } from "../../expr/arithmetic.ts";
import { equal, when } from "../../expr/conditions.ts";
import type { DatePart } from "../../expr/primitives/calendar.ts";
import { type Expr, expectKind, type Numeric, node, retyped } from "../../expr/tree.ts";

export interface Zoned {
  /** An IANA name such as "Europe/London". Default UTC, whatever the machine's zone. */
  readonly zone?: string;
}

/** The zone's own name, or undefined if there is no such zone. Bare offsets are left out, since engines differ on their sign. */
function knownZone(timeZone: string): string | undefined {
  try {
    return /^[a-z]/i.test(timeZone)
      ? new Intl.DateTimeFormat("en-US", { timeZone }).resolvedOptions().timeZone
      : undefined;
  } catch {
    return undefined;
  }
}

const zoned = z.strictObject({
  zone: z.string().transform(knownZone).pipe(z.string('expected a zone such as "Europe/London"')).default("UTC"),
});

export const aTime = (time: Expr<"time">): Expr<"time"> => expectKind(time, (kind) => kind === "time", "a time");

function local(time: Expr<"time">, options: Zoned = {}): Expr<"time"> {
  const { zone } = parseOptions(zoned, options, "options");
  return zone === "UTC" ? aTime(time) : node("localTime", "time", [aTime(time)], zone);
}

const clockPart =
  (unit: number, cycle: number, phase = 0) =>
  (time: Expr<"time">, options?: Zoned): Expr<"integer"> =>
    retyped(modulo(add(floor(divide(local(time, options), unit)), phase), cycle), "integer");
const datePart =
  (part: DatePart) =>
  (time: Expr<"time">, options?: Zoned): Expr<"integer"> =>
    node("datePart", "integer", [local(time, options)], part);

export const minute = clockPart(MINUTE, 60);
export const hour = clockPart(HOUR, 24);
/** Monday is 0. 1 January 1970 was a Thursday. */
export const weekday = clockPart(DAY, 7, 3);
/** Of the month, from 1. */
export const day = datePart("day");
/** January is 1. */
export const month = datePart("month");
export const year = datePart("year");

/** From each result of `startOfDay` to the time that it was given. */
export const timeOfDay = new WeakMap<Expr, Expr<"time">>();

/** The moment at which the day began there, which is not always at midnight. */
export function startOfDay(time: Expr<"time">, options?: Zoned): Expr<"time"> {
  const start = dayStart(time, options);
  timeOfDay.set(start, time);
  return start;
}

function dayStart(time: Expr<"time">, options?: Zoned): Expr<"time"> {
  const asTime = (millis: Numeric) => retyped(millis, "time");
  const dayOf = (moment: Expr<"time">) => floor(divide(local(moment, options), DAY));
  const midnight = multiply(dayOf(time), DAY);
  if (local(time, options) === time) return asTime(midnight);
  const midnightAsAt = (moment: Expr<"time">) => asTime(subtract(midnight, subtract(local(moment, options), moment)));
  // If the clocks have changed since the day began, it is the offset from before that which counts.
  const guess = midnightAsAt(time);
  const corrected = midnightAsAt(asTime(subtract(guess, 1)));
  return when(equal(dayOf(corrected), dayOf(time)), corrected, guess);
}

const angle = (value: Numeric, period: Operand): Numeric =>
  multiply(divide(modulo(value, period), period), 2 * Math.PI);

/** sin(2π x / period). With `cycleCos`, it puts hour 23 next to hour 0. */
export const cycleSin = (value: Numeric, period: Operand): Expr<"number"> => sin(angle(value, period));
export const cycleCos = (value: Numeric, period: Operand): Expr<"number"> => cos(angle(value, period));
