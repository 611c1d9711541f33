import type { Contents } from "../task.ts";
import type { TrainingOptions } from "./options.ts";

/** These decide what the test measures. Figures are comparable only where they are the same. */
const MEASURING = ["split", "k", "sample", "repeats", "seen", "events", "minRating", "funnel", "negatives"] as const;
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
  "effort",
  "textModel",
  "imageModel",
  "images",
] as const;

type DataOptions = Partial<Pick<TrainingOptions, (typeof REMEMBERED)[number]>>;

/** A split's dates are left out, since they would not move on with the log. */
export function dataOptionsOf(options: TrainingOptions): DataOptions {
  const dataOptions = { ...options, split: options.split?.dates ? { by: "time" } : options.split };
  return Object.fromEntries(
    REMEMBERED.flatMap((name) => (dataOptions[name] === undefined ? [] : [[name, dataOptions[name]]])),
  );
}

export const measureAlike = (one: DataOptions = {}, other: DataOptions = {}): boolean =>
  MEASURING.every((name) => JSON.stringify(one[name] || null) === JSON.stringify(other[name] || null));

/** The options over those of the model that they reuse, if any. */
export function withReused(options: TrainingOptions, reused: Contents | undefined): TrainingOptions {
  if (!reused) return options;
  const dataOptions: DataOptions = reused.report?.told ?? {};
  const merged = (name: "columns" | "kinds" | "events") =>
    (dataOptions[name] ?? options[name]) && { ...dataOptions[name], ...options[name] };
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const both = {
    ...dataOptions,
    ...Object.fromEntries(given),
    columns: merged("columns"),
    kinds: merged("kinds"),
    events: merged("events"),
  };
  return both as TrainingOptions;
}
