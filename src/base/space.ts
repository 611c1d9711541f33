// The options that a search may vary. Searches work on points of the unit cube, with one coordinate for each option.

import { z } from "zod";

export type Dimension =
  | {
      readonly low: number;
      readonly high: number;
      /** Whether ratios matter, and not differences. */
      readonly log?: boolean;
      readonly integer?: boolean;
      /** Written after the number, as "d" is for a length of time in days. */
      readonly unit?: string;
    }
  | { readonly choices: readonly Setting[] };

export type Setting = number | string | boolean;
export type Space = Readonly<Record<string, Dimension>>;
export type Settings = Readonly<Record<string, Setting>>;

const bounded = z
  .strictObject({
    low: z.number(),
    high: z.number(),
    log: z.boolean().optional(),
    integer: z.boolean().optional(),
    unit: z.string().optional(),
  })
  .refine(({ low, high, log }) => low < high && (!log || low > 0), "low must be below high, and above 0 for log");
const chosen = z.strictObject({ choices: z.array(z.union([z.number(), z.string(), z.boolean()])).min(1) });
export const spaceField = z.record(
  z.string(),
  z.union([bounded, chosen], "expected { low, high } in order, or { choices }"),
);

/** The settings that a space gives, each with its own type. */
export type SettingsOf<Given extends Space> = {
  readonly [Name in keyof Given]: Given[Name] extends { readonly choices: readonly (infer Choice)[] }
    ? Choice
    : Given[Name] extends { readonly unit: string }
      ? string
      : number;
};

/** Numbers get three digits, so that what is printed is what was tried. */
export function settingAt(dimension: Dimension, place: number): Setting {
  if ("choices" in dimension)
    return dimension.choices[Math.min(Math.floor(place * dimension.choices.length), dimension.choices.length - 1)];
  const { low, high, log, integer, unit } = dimension;
  // A whole number owns the half on each side of it, also at the ends.
  const [from, to] = integer && !log ? [low - 0.5, high + 0.5] : [low, high];
  const exact = log ? from * (to / from) ** place : from + (to - from) * place;
  const digits = Math.min(15, 3 + Math.max(0, Math.floor(Math.log10(Math.abs(high) / (high - low)))) || 3);
  const value = Math.max(low, Math.min(high, integer ? Math.round(exact) : Number(exact.toPrecision(digits))));
  return unit ? `${value}${unit}` : value;
}

/** The nearest place. A number that is not set, as a half-life need not be, is at the top. */
export function placeOf(dimension: Dimension, setting: unknown): number {
  if ("choices" in dimension)
    return (Math.max(0, dimension.choices.indexOf(setting as Setting)) + 0.5) / dimension.choices.length;
  const { low, high, log, integer } = dimension;
  const [from, to] = integer && !log ? [low - 0.5, high + 0.5] : [low, high];
  const value = Number.parseFloat(`${setting}`);
  const place = log ? Math.log(value / from) / Math.log(to / from) : (value - from) / (to - from);
  return Number.isNaN(place) ? 1 : Math.max(0, Math.min(1, place));
}
