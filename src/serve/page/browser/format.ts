// Numbers and times for people. Times are UTC, as the server's hours and days are.

import { DAY, HOUR, MINUTE } from "../../../base/durations.ts";
import { counted } from "../../../base/words.ts";

const numbers = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat("en-US", options).format;

export const whole = numbers({ maximumFractionDigits: 0 });
/** Events name no currency. */
export const money = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
export const compact = numbers({ notation: "compact", maximumSignificantDigits: 3 });
export const percent = numbers({ style: "percent", maximumFractionDigits: 1 });
const wholePercent = numbers({ style: "percent" });
export const change = (share: number): string =>
  `${share < 0 ? "−" : "+"}${(Math.abs(share) < 0.1 ? percent : wholePercent)(Math.abs(share))}`;
export const ratio = (amount: number, among: number): string => (among > 0 ? money(amount / among) : "–");

const times = (options: Intl.DateTimeFormatOptions) => (time: number | string) =>
  new Date(time).toLocaleString("en-GB", { ...options, timeZone: "UTC" });

export const day = times({ day: "numeric", month: "short" });
export const hour = times({ hour: "2-digit", minute: "2-digit" });
export const date = times({ day: "numeric", month: "short", year: "numeric" });

/** In its largest unit that gives at least 2. */
export function span(length: number): string {
  if (length >= 2 * DAY) return counted(Math.floor(length / DAY), "day");
  if (length >= 2 * HOUR) return counted(Math.floor(length / HOUR), "hour");
  if (length >= 2 * MINUTE) return counted(Math.floor(length / MINUTE), "minute");
  return counted(Math.ceil(length / 1000), "second");
}

export function ago(time: string): string {
  const length = Date.now() - Date.parse(time);
  return length < 2 * MINUTE ? "just now" : `${span(length)} ago`;
}
