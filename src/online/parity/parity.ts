// Whether the features that were served are those that training would have made from the same events.

import { z } from "zod";
import { RecsmithError } from "../../base/errors.ts";
import { someOf } from "../../base/grouping.ts";
import { option } from "../../base/option-names.ts";
import { parseOptions } from "../../base/options.ts";
import { type RunOptions, runFields } from "../../base/run.ts";
import { counted } from "../../base/words.ts";
import { withEngine } from "../../engine/open.ts";
import { type PluginOptions, pluginsField, registryWith } from "../../models/plugins/plugins.ts";
import { usualStore, withStore } from "../../store/open.ts";
import type { LoggedRequest } from "../logged-request.ts";
import { openServed } from "../served.ts";
import { readLog } from "./log.ts";
import { recomputePlan } from "./plan.ts";
import { recomputeRanker } from "./ranker.ts";
import { type FeatureParity, tally } from "./tally.ts";

export interface ParityOptions extends Omit<RunOptions, "seed">, PluginOptions {
  /** A folder or a PostgreSQL or Redis URL. Default: the one that `serve` would use. */
  readonly store?: string;
  /** How many of the logged requests to check, spread evenly. Default 1,000. */
  readonly most?: number;
}

export interface ParityReport {
  readonly model: string;
  /** How many logged requests were checked. */
  readonly requests: number;
  /** Those that could not be: another model served them, or they saw events that have since been deleted. */
  readonly skipped: { readonly otherModel: number; readonly beforeDeletion: number };
  /** Over all the features. */
  readonly values: number;
  readonly differences: number;
  readonly late: number;
  readonly features: readonly FeatureParity[];
}

const parityOptions = z.strictObject({
  ...runFields,
  store: z.string().min(1).optional(),
  plugins: pluginsField,
  most: z.int().min(1).default(1000),
});

export async function parity(folder: string, given: ParityOptions = {}): Promise<ParityReport> {
  const options = parseOptions(parityOptions, given, "options");
  const served = await openServed(folder, registryWith(options.plugins));
  if (!served.inputMapping && !served.ranking?.pipeline.reranker)
    throw new RecsmithError(
      `The model in ${folder} has no features to check. A two-stage model, a click model or a fitted plan has.`,
    );
  // The samples first, so that the log reaches every one of their positions.
  const [logged, log] = await withStore(
    options.store ?? usualStore(folder),
    async (store) => {
      const texts = await store.records();
      return [texts.map((text): LoggedRequest => JSON.parse(text)), await readLog(served, store, options)] as const;
    },
    options,
  );
  const own = logged.filter(({ model }) => model === served.id);
  const whole = own.filter(({ position }) => !log.hasLost(position)).sort((a, b) => a.position - b.position);
  const skipped = { otherModel: logged.length - own.length, beforeDeletion: own.length - whole.length };
  if (whole.length === 0)
    throw new RecsmithError(
      logged.length === 0
        ? `The store has no logged features. Serve with ${option("logFeatures", 0.01)}, or another share.`
        : `None of the ${counted(logged.length, "logged request")} can be checked: ${skipped.otherModel} are of another model, and ${skipped.beforeDeletion} saw events that have since been deleted.`,
    );
  const samples = someOf(whole, options.most);

  const found = new Map<string, FeatureParity>();
  await withEngine(options, async (engine) => {
    for (const recompute of [served.ranking && recomputeRanker, served.inputMapping && recomputePlan])
      for await (const one of recompute?.(engine, served, log, samples, options) ?? []) tally(found, one);
  });
  const features = [...found.values()];
  const total = (field: "values" | "differences" | "late") =>
    features.reduce((sum, feature) => sum + feature[field], 0);
  return {
    model: served.id,
    requests: samples.length,
    skipped,
    values: total("values"),
    differences: total("differences"),
    late: total("late"),
    features,
  };
}
