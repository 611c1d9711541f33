// From what the user asked for to a contest among a task's models.

import { createHash } from "node:crypto";
import { resolve } from "node:path";
import type { Arrays } from "../base/arrays.ts";
import { RecsmithError, UsageError } from "../base/errors.ts";
import type { Run } from "../base/run.ts";
import type { Settings } from "../base/space.ts";
import { checkRoom } from "../models/fit.ts";
import type { Model } from "../models/model.ts";
import { holdContest, type Standing } from "../tune/contest.ts";
import { openJournal } from "../tune/journal.ts";
import type { Settled } from "./options.ts";

const LOWER_IS_BETTER = ["logLoss", "rmse", "mae", "popularityBias"];

export const isBetter = (metric: string, score: number, other: number): boolean =>
  LOWER_IS_BETTER.includes(metric) ? score < other : score > other;

/** Beside the folder and not in it, so that an interruption leaves an earlier model just as it was. */
export const journalPath = (out: string | undefined): string | undefined => out && `${resolve(out)}.tuning.jsonl`;

/** The first of the metrics, unless the user named another. */
export function chooseMetric<Metric extends string>(metrics: readonly Metric[], wanted: string | undefined): Metric {
  const metric = metrics.find((name) => name === (wanted ?? name));
  if (metric) return metric;
  throw new UsageError(`This task has no metric "${wanted}". Give --metric one of: ${metrics.join(", ")}.`);
}

export interface Field<Name extends string, Data> {
  readonly models: Readonly<Record<Name, Model<object, Data, Arrays, unknown>>>;
  /** Those that take part unless the user names one, in order of preference. */
  readonly names: readonly Name[];
  readonly metric: string;
  /** All the data, if it is at hand. A model is tried only if its last fit would have room too. */
  readonly whole?: Data;
  /** What that fit may cost, unless the user named the model. */
  readonly mostWork?: number;
  /** The share of the usual tuning that it gets by default. */
  readonly tuning?: number;
}

/** The validation data, prepared once for all trials. */
export interface Ground<Name extends string, Data> {
  /** How many users or rows a score is over. */
  readonly cases: number;
  dataFor(model: Name): Data;
  /** Everything that a score depends on, so that a search is resumed only on the same data. */
  readonly evidence: unknown;
  estimate(model: Name, options: Settings, run: Run): AsyncIterable<number>;
}

/** With fewer cases, tuning would only fit their noise. */
const ENOUGH_TO_TUNE = 50;

/** The winner and the leaderboard. With nothing to choose, or nothing to choose by, the first model as it is. */
export async function chooseModel<Name extends string, Data>(
  field: Field<Name, Data>,
  options: Settled,
  run: Run,
  prepare: () => Promise<Ground<Name, Data>>,
): Promise<{ model: Name; options: Settings; validation: Standing<Name>[] }> {
  const first = (options.model as Name | undefined) ?? field.names[0];
  const asItIs = {
    model: first,
    options: field.models[first].options.parse(options.options ?? {}) as Settings,
    validation: [],
  };
  if (options.model && field.whole) checkRoom(first, field.models[first].cost(field.whole, asItIs.options));
  if (options.model && options.trials === 0) return asItIs;
  const ground = await prepare();
  if (ground.cases === 0) {
    run.onNote(`Nothing could be measured on validation data, so ${first} is used, untuned.`);
    return asItIs;
  }
  const isThin = options.trials === undefined && ground.cases < ENOUGH_TO_TUNE;
  if (isThin) run.onNote("There is too little validation data to tune on. Insist with --trials N.");
  const validation = await contest(field, ground, isThin ? { ...options, trials: 0 } : options, run);
  return { model: validation[0].model, options: validation[0].options, validation };
}

export async function contest<Name extends string, Data>(
  { models, names, metric, whole, mostWork = Number.POSITIVE_INFINITY, tuning }: Field<Name, Data>,
  ground: Ground<Name, Data>,
  options: Settled,
  run: Run,
): Promise<Standing<Name>[]> {
  const given = options.options ?? {};
  const contenders = (options.model ? [options.model as Name] : names).map((model) => ({
    model,
    options: models[model].options.parse(given) as Settings,
    space: Object.fromEntries(
      Object.entries(models[model].space(ground.dataFor(model))).filter(([name]) => !(name in given)),
    ),
    work: (settings: Settings) => models[model].cost(ground.dataFor(model), settings).work,
    estimate(settings: Settings, stage: Run) {
      const cost = whole && models[model].cost(whole, settings);
      if (cost) checkRoom(model, cost);
      if (cost && cost.work > mostWork && !options.model)
        throw new RecsmithError(`It would take too long on all the data. Insist with --model ${model}.`);
      return ground.estimate(model, settings, stage);
    },
  }));
  const path = options.trials === 0 ? undefined : journalPath(options.out);
  const journal = await openJournal(path, () => [digest(ground.evidence), metric, run.seed], run);
  return holdContest(
    contenders,
    { ...options, share: tuning, metric, minimize: LOWER_IS_BETTER.includes(metric), journal },
    run,
  );
}

function digest(evidence: unknown): string {
  const hash = createHash("sha256");
  const rest = JSON.stringify(evidence, (_, value) => {
    if (!ArrayBuffer.isView(value)) return value;
    hash.update(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    return value.byteLength;
  });
  return hash.update(rest).digest("hex");
}
