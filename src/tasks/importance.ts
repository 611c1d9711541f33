import { z } from "zod";
import { UsageError } from "../base/errors.ts";
import { groupBy } from "../base/grouping.ts";
import { parseOptions } from "../base/options.ts";
import type { RunOptions } from "../base/run.ts";
import { listed, quoted } from "../base/words.ts";
import type { LabelRules } from "../dataset/labels.ts";
import { withEngine } from "../engine/open.ts";
import { withQueries } from "../io/queries.ts";
import type { Source } from "../io/source.ts";
import type { Inputs } from "../models/ranking/examples.ts";
import { permutationImportance } from "../models/ranking/importance.ts";
import { cannot, internalsOf, type Recommender } from "./recommender.ts";
import type { HeldOut } from "./shared/held-out.ts";
import type { LaterOptions } from "./shared/later-options.ts";
import { TASK_NAMES, TASKS } from "./table.ts";

export interface ImportanceOptions extends LaterOptions, Pick<LabelRules, "events" | "minRating">, RunOptions {
  /** By name, features to shuffle together. Default: for each column or source, the features that are made from it. */
  readonly groups?: Readonly<Record<string, readonly string[]>>;
  /** How often each feature and group is shuffled. Default 3. */
  readonly shuffles?: number;
}

interface Loss {
  /** How much worse the metric got, on average. Chance can take it below 0. */
  readonly importance: number;
  /** Its standard deviation over the shuffles. */
  readonly deviation: number;
}

export interface Importance {
  readonly metric: string;
  /** With nothing shuffled. */
  readonly score: number;
  readonly rows: number;
  /** The most important first. */
  readonly features: readonly ({ readonly feature: string } & Loss)[];
  readonly groups: readonly ({ readonly group: string; readonly features: readonly string[] } & Loss)[];
}

const ownOptions = z.looseObject({
  groups: z.record(z.string(), z.array(z.string()).min(1)).optional(),
  shuffles: z.int().min(2).max(1000).default(3),
});

/** Permutation importance, for a click model or a ranker, on rows that it was not trained on. */
export async function importance(
  recommender: Recommender,
  input: Source,
  given: ImportanceOptions = {},
): Promise<Importance> {
  const { task, model, stored, changes } = internalsOf(recommender);
  const able = TASK_NAMES.filter((name) => TASKS[name].heldOut);
  const heldOut = task.heldOut ?? cannot(stored, "rank its features", able);
  const { groups: named, shuffles, ...rest } = parseOptions(ownOptions, given, "options");
  const { source, options } = withQueries(
    input,
    parseOptions(task.laterOptions, rest, `options for the task "${stored.task}"`),
  );
  const { inputs, features, metric, isLoss, measure } = await withEngine(options, (engine) =>
    heldOut(engine, model, source, { ...options, changes }),
  );
  const names = features.map(({ name }) => name);
  const groups = named ? namedGroups(named, names) : usualGroups(features);
  const sets = [...names.map((_, field) => [field]), ...groups.map(([, fields]) => fields)];
  const lossOf = (shuffled: Inputs) => (isLoss ? measure(shuffled) : -measure(shuffled));
  const losses = (await permutationImportance(inputs, sets, lossOf, shuffles, options)).map(
    ({ mean, deviation }): Loss => ({ importance: mean, deviation }),
  );
  const byImportance = (a: Loss, b: Loss) => b.importance - a.importance;
  return {
    metric,
    score: measure(inputs),
    rows: inputs.length,
    features: names.map((feature, field) => ({ feature, ...losses[field] })).sort(byImportance),
    groups: groups
      .map(([group, fields], place) => ({
        group,
        features: fields.map((field) => names[field]),
        ...losses[names.length + place],
      }))
      .sort(byImportance),
  };
}

type Group = readonly [name: string, fields: readonly number[]];

/** A group of one would only repeat its feature. */
function usualGroups(features: HeldOut["features"]): Group[] {
  const members = features.flatMap(({ groups }, field) => [...new Set(groups)].map((group) => ({ group, field })));
  return [...groupBy(members, ({ group }) => group)]
    .filter(([, own]) => own.length > 1)
    .map(([group, own]) => [group, own.map(({ field }) => field)]);
}

function namedGroups(groups: Required<ImportanceOptions>["groups"], names: readonly string[]): Group[] {
  const unknown = Object.values(groups)
    .flat()
    .find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new UsageError(`The model has no feature ${quoted(unknown)}. It has ${listed(names.map(quoted))}.`);
  return Object.entries(groups).map(([group, own]) => [group, own.map((name) => names.indexOf(name))]);
}
