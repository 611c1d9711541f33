// What the retrievers and rankers of plugins have in common.

import { z } from "zod";
import { type Arrays, NUMERIC } from "../../base/arrays.ts";
import { UsageError } from "../../base/errors.ts";
import { mapValues } from "../../base/grouping.ts";
import type { Run } from "../../base/run.ts";
import type { Settings, Space } from "../../base/space.ts";
import { quoted } from "../../base/words.ts";

export interface ModelPlugin<Options extends Settings, Data, Fitted extends Arrays, Scorer> {
  /** Every option, with its default: a number, a text or a boolean. */
  readonly defaults?: Options;
  /** The options that tuning varies, and their ranges. */
  readonly space?: Space;
  /** Gives all that a model folder is to keep, by name: typed arrays, or lists of what JSON can hold. */
  fit(data: Data, options: Options, run: Pick<Run, "seed" | "threads" | "signal">): Fitted | Promise<Fitted>;
  load(fitted: Fitted, options: Options): Scorer;
}

const FIELDS: Readonly<Record<string, z.ZodType>> = { number: z.number(), string: z.string(), boolean: z.boolean() };

/** An option takes any value of its default's type. */
export const optionsOf = <Options extends Settings>(defaults: Options): z.ZodType<Options> =>
  z.strictObject(
    mapValues(defaults, (value) => FIELDS[typeof value].default(value)),
  ) as z.ZodType as z.ZodType<Options>;

/** Refuses what would come back from a folder as something else, so that the saved model is the one that was tested. */
export function storable(name: string, fitted: Arrays): Arrays {
  const refusal = (what: string) =>
    new UsageError(
      `The fit of ${name} gave ${what}. It must give an object of Float32Array, Float64Array, Int32Array, Int16Array or lists of plain JSON values, under names of letters and digits.`,
    );
  if (Object(fitted).constructor !== Object || !fitted) throw refusal("no plain object");
  for (const [key, array] of Object.entries(fitted)) {
    const isNumeric = Object.values(NUMERIC).some((type) => array instanceof type);
    if (!/^[a-z][a-z\d]*$/i.test(key) || !(isNumeric || (Array.isArray(array) && isJson(array))))
      throw refusal(`${quoted(key)}, which cannot be saved`);
  }
  return fitted;
}

function isJson(value: unknown): boolean {
  if (value === null || typeof value === "string" || typeof value === "boolean") return true;
  if (Array.isArray(value)) return value.findIndex((entry) => !isJson(entry)) < 0;
  if (typeof value !== "object") return Number.isFinite(value);
  return value.constructor === Object && Object.values(value).every(isJson);
}

export function finite(name: string, scores: Float32Array): Float32Array {
  for (let at = 0; at < scores.length; at++)
    if (!Number.isFinite(scores[at])) throw new Error(`${name} gave a score of ${scores[at]}. Each must be finite.`);
  return scores;
}
