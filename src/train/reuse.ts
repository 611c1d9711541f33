// What a training was told about its data stays in its report, so that --reuse need not be told again.

import { RecsmithError, UsageError } from "../base/errors.ts";
import { type Contents, readChoices } from "../recommender/folder.ts";
import type { Settled } from "./options.ts";

/** These decide what the test measures. Figures are comparable only where they are the same. */
const MEASURING = ["split", "k", "sample", "repeats", "events", "minRating", "funnel", "negatives"] as const;
const REMEMBERED = [
  ...MEASURING,
  "columns",
  "header",
  "encoding",
  "dates",
  "decimal",
  "keepBots",
  "kinds",
  "metric",
  "textModel",
  "imageModel",
  "images",
] as const;

type Told = Partial<Pick<Settled, (typeof REMEMBERED)[number]>>;

/** A split's dates are left out, since they would not move on with the log. */
export function toldOf(options: Settled): Told {
  const told = { ...options, split: options.split?.dates ? { by: "time" } : options.split };
  return Object.fromEntries(REMEMBERED.flatMap((name) => (told[name] === undefined ? [] : [[name, told[name]]])));
}

export const measureAlike = (one: Told = {}, other: Told = {}): boolean =>
  MEASURING.every((name) => JSON.stringify(one[name] || null) === JSON.stringify(other[name] || null));

/** The options over those of the model that they reuse, if any. */
export async function withReused(options: Settled): Promise<{ options: Settled; reused?: Contents }> {
  if (options.reuse === undefined) return { options };
  if (options.model || options.trials)
    throw new UsageError("--reuse keeps the earlier choices, so it goes with neither --model nor --trials.");
  const reused = await readChoices(options.reuse);
  const told: Told | undefined = reused.report?.told;
  if (!told)
    throw new RecsmithError(
      `The model in ${options.reuse} does not say how it was trained. Train once without --reuse.`,
    );
  const merged = (name: "columns" | "kinds" | "events") =>
    (told[name] ?? options[name]) && { ...told[name], ...options[name] };
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const both = {
    ...told,
    ...Object.fromEntries(given),
    columns: merged("columns"),
    kinds: merged("kinds"),
    events: merged("events"),
  };
  return { options: both as Settled, reused };
}
