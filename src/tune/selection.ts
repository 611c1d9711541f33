// Model selection: from what the user asked for to a leaderboard of a task's models.

import { createHash } from "node:crypto";
import { resolve } from "node:path";
import type { Arrays } from "../base/arrays.ts";
import { RecsmithError, UsageError } from "../base/errors.ts";
import { keysOf, mapValues } from "../base/grouping.ts";
import { option } from "../base/option-names.ts";
import type { Run } from "../base/run.ts";
import { placeOf, type Settings, type Space, settingAt } from "../base/space.ts";
import { checkRoom } from "../models/fit.ts";
import type { Model } from "../models/model.ts";
import { openJournal } from "./journal.ts";
import { type LeaderboardEntry, rankModels } from "./leaderboard.ts";
import type { SearchName } from "./samplers.ts";

export interface NamedModel {
  readonly model: string;
  /** Tuning leaves these alone. */
  readonly options: Settings;
  /** In place of the model's own. */
  readonly space?: Space;
}

/** What the user said about the selection. */
export interface SelectionOptions {
  /** If there are any, only these take part. */
  readonly named: readonly NamedModel[];
  readonly trials?: number;
  readonly search: SearchName;
  readonly out?: string;
}

/** The metric to select by. Of a loss, lower is better. */
export interface NamedMetric<Name extends string = string> {
  readonly name: Name;
  readonly isLoss: boolean;
  readonly isGiven?: boolean;
}

/** Beside the folder and not in it, so that an interruption leaves an earlier model just as it was. */
export const journalPath = (out: string | undefined): string | undefined => out && `${resolve(out)}.tuning.jsonl`;

/** The first of the metrics, unless the user named another. */
export function chooseMetric<Name extends string>(
  metrics: Readonly<Record<Name, Partial<Omit<NamedMetric, "name">>>>,
  wanted: string | undefined,
): NamedMetric<Name> {
  const name = keysOf(metrics).find((own) => own === (wanted ?? own));
  if (name) return { name, isLoss: metrics[name].isLoss ?? false, isGiven: metrics[name].isGiven };
  throw new UsageError(
    `This task has no metric "${wanted}". Give ${option("metric")} one of: ${keysOf(metrics).join(", ")}.`,
  );
}

export interface SelectionSpec<Name extends string, Data> {
  readonly models: Readonly<Record<Name, Model<object, Data, Arrays, unknown>>>;
  /** Those that take part unless the user names some, in order of preference. */
  readonly names: readonly Name[];
  /** For some of them, options to start from in place of their defaults. */
  readonly starts?: Partial<Record<Name, object>>;
  readonly metric: NamedMetric;
  /** All the data, if it is at hand. A model is tried only if its last fit would have room too. */
  readonly whole?: Data;
  /** What that fit may cost, unless the user named the model. */
  readonly mostWork?: number;
  /** Those that have a budget of their own, and so may cost more. */
  readonly afforded?: readonly Name[];
  /** The share of the usual tuning that it gets by default. */
  readonly tuning?: number;
  /** Whether a model gets its score even if there is nothing to choose. */
  readonly isAlwaysScored?: boolean;
}

/** The validation data, prepared once for all trials. */
export interface ValidationSet<Name extends string, Data> {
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
  spec: SelectionSpec<Name, Data>,
  options: SelectionOptions,
  run: Run,
  prepare: () => Promise<ValidationSet<Name, Data>>,
): Promise<{ model: Name; options: Settings; validation: LeaderboardEntry<Name>[] }> {
  const [named] = options.named;
  const isAlone = options.named.length === 1;
  const first = (named?.model as Name | undefined) ?? spec.names[0];
  const asItIs = {
    model: first,
    options: startOf(spec, named ?? { model: first, options: {} }),
    validation: [],
  };
  if (isAlone && spec.whole) checkRoom(first, spec.models[first].cost(spec.whole, asItIs.options));
  if (isAlone && options.trials === 0 && !spec.isAlwaysScored) return asItIs;
  const validationSet = await prepare();
  if (validationSet.cases === 0) {
    run.onNote(`Nothing could be measured on validation data, so ${first} is used, untuned.`);
    return asItIs;
  }
  const isThin = options.trials === undefined && validationSet.cases < ENOUGH_TO_TUNE;
  if (isThin) run.onNote(`There is too little validation data to tune on. Insist with ${option("trials")}.`);
  const validation = await compareModels(spec, validationSet, isThin ? { ...options, trials: 0 } : options, run);
  return { model: validation[0].model, options: validation[0].options, validation };
}

/** The options of its first trial. One that the user's own space does not reach starts from the nearest value that it does. */
function startOf<Name extends string, Data>(
  { models, starts }: SelectionSpec<Name, Data>,
  { model, options, space = {} }: NamedModel,
): Settings {
  const usual = models[model as Name].options.parse({ ...starts?.[model as Name], ...options }) as Settings;
  return { ...usual, ...mapValues(space, (dimension, name) => settingAt(dimension, placeOf(dimension, usual[name]))) };
}

/** What the model's own space searches in whole numbers stays whole. */
const withWholeNumbers = (given: Space, usual: Space): Space =>
  mapValues(given, (dimension, name) => {
    const own = usual[name];
    return "low" in dimension && own && "low" in own && own.integer ? { ...dimension, integer: true } : dimension;
  });

export async function compareModels<Name extends string, Data>(
  spec: SelectionSpec<Name, Data>,
  validationSet: ValidationSet<Name, Data>,
  options: SelectionOptions,
  run: Run,
): Promise<LeaderboardEntry<Name>[]> {
  const { models, names, metric, whole, mostWork = Number.POSITIVE_INFINITY, afforded, tuning } = spec;
  const isNamed = options.named.length > 0;
  const entrants = isNamed ? options.named : names.map((model): NamedModel => ({ model, options: {} }));
  const contenders = entrants.map((entrant) => {
    const model = entrant.model as Name;
    const usual = models[model].space(validationSet.dataFor(model));
    const space = entrant.space ? withWholeNumbers(entrant.space, usual) : usual;
    return {
      model,
      options: startOf(spec, entrant),
      space: Object.fromEntries(Object.entries(space).filter(([name]) => !(name in entrant.options))),
      mayHaveChanged: models[model].isGiven || metric.isGiven,
      work: (settings: Settings) => models[model].cost(validationSet.dataFor(model), settings).work,
      estimate(settings: Settings, stage: Run) {
        const cost = whole && models[model].cost(whole, settings);
        if (cost) checkRoom(model, cost);
        if (cost && cost.work > mostWork && !isNamed && !afforded?.includes(model))
          throw new RecsmithError(`It would take too long on all the data. Insist with ${option("model", model)}.`);
        return validationSet.estimate(model, settings, stage);
      },
    };
  });
  const path = options.trials === 0 ? undefined : journalPath(options.out);
  const journal = await openJournal(
    path,
    () => [digest(validationSet.evidence), metric.name, run.seed, run.device],
    run,
  );
  return rankModels(
    contenders,
    {
      ...options,
      share: tuning,
      leaders: isNamed ? contenders.length : undefined,
      metric: metric.name,
      minimize: metric.isLoss,
      journal,
    },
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
