// Preparing a log for a model of one's own, for any task that has a way to.

import { z } from "zod";
import { parseOptions } from "../base/options.ts";
import type { Source } from "../io/source.ts";
import { type Prepared, type PrepareOptions, prepareExamples } from "./click/prepare.ts";
import { type PreparedLists, type PrepareListsOptions, prepareLists } from "./recommend/prepare.ts";

const taskField = z.looseObject({ task: z.enum(["click", "recommend"]).optional() });

/** Splits a log as `train` does, and writes the parts: labelled examples or, for lists, events and their utility matrices. */
export function prepare(source: Source, options: PrepareListsOptions): Promise<PreparedLists>;
export function prepare(source: Source, options: PrepareOptions): Promise<Prepared>;
export function prepare(
  source: Source,
  options: PrepareOptions | PrepareListsOptions,
): Promise<Prepared | PreparedLists>;
export async function prepare(
  source: Source,
  options: PrepareOptions | PrepareListsOptions,
): Promise<Prepared | PreparedLists> {
  parseOptions(taskField, options, "options");
  return options.task === "recommend" ? prepareLists(source, options) : prepareExamples(source, options);
}
