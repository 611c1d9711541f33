import { z } from "zod";
import { UsageError } from "../../base/errors.ts";
import { option } from "../../base/option-names.ts";
import { type EngineOptions, engineFields, type RunOptions, runFields } from "../../base/run.ts";
import { quoted } from "../../base/words.ts";
import { ATTRIBUTE_TABLES, type TableName } from "../../dataset/attributes/key.ts";
import { type ReadOptions, readFields } from "../../dataset/events.ts";
import { type LabelOptions, labelFields } from "../../dataset/examples/rules.ts";
import { FACTS, type FactColumns } from "../../dataset/item-facts.ts";
import { ROLES, type Roles } from "../../dataset/roles.ts";
import { type Split, splitField } from "../../dataset/splits.ts";
import { type TableOptions, tableFields } from "../../features/inputs.ts";
import { definition } from "../../features/plan.ts";
import type { ColumnRef } from "../../io/input-files.ts";
import type { Meaning } from "../../io/meanings.ts";
import type { TableSqlOptions } from "../../io/queries.ts";
import { tableSqlFields } from "../../io/queries.ts";
import type { Source } from "../../io/source.ts";
import { pluginsField } from "../../models/plugins/plugins.ts";
import { type ListRules, ruleFields } from "../../pipeline/rules/rules.ts";
import type { Shelf } from "../../pipeline/shelves.ts";
import { shelvesField } from "../../pipeline/shelves.ts";
import type { Effort } from "../../tune/effort.ts";
import { EFFORTS } from "../../tune/effort.ts";
import { DEFAULT_TRIALS } from "../../tune/leaderboard.ts";
import type { SearchName } from "../../tune/samplers.ts";
import { searchField, trialsField } from "../../tune/tune.ts";
import type { Config } from "../config.ts";
import { kindsField, type PretrainedOptions, pretrainedFields } from "./embed.ts";
import { modelChoice } from "./named-models.ts";

/** All but those whose types depend on the task and the model. */
export interface CommonOptions
  extends ReadOptions,
    LabelOptions,
    TableSqlOptions,
    Pick<TableOptions, "tables">,
    PretrainedOptions,
    ListRules,
    EngineOptions,
    RunOptions {
  /** Besides the log's roles, `items`, `users` and `vectors` name the ids' column in those tables, and `price`, `category` and `brand` what the log says of items. */
  readonly columns?: Roles & FactColumns & { readonly [Name in TableName | "vectors"]?: ColumnRef };
  /** The catalogue: one row for each item, with any columns. */
  readonly items?: Source;
  /** The same for users. */
  readonly users?: Source;
  /** For lists: item ids with vectors that were made elsewhere, for the retriever of that name. */
  readonly vectors?: Source;
  /** Where to save the model. It is checked before the work starts. */
  readonly out?: string;
  /** An earlier model's folder. Its choices and rules are kept, and nothing is searched. */
  readonly reuse?: string;
  /** A server's store, as a folder or a PostgreSQL or Redis URL. Its events are read beside the files. */
  readonly store?: string;
  /** With `reuse`, leaves the earlier model's rules behind. */
  readonly dropRules?: boolean;
  /** Keeps a user who has a large share of all events. */
  readonly keepBots?: boolean;
  /** Trains even if the users or the catalogue look wrong, and replaces the model in `out` even if the data or the quality has collapsed. */
  readonly force?: boolean;
  /** How much work to do for better lists. Default "normal". */
  readonly effort?: Effort;
  /** How many settings to try beyond each model's defaults. By default up to 24, fewer on a large log, and none for clicks. */
  readonly trials?: number;
  /** Lists are chosen and measured on users with about so many events. Default: a million, once the log has 1.5 million. */
  readonly sample?: number;
  /** Default "tpe". */
  readonly search?: SearchName;
  /** By default by time where there is a time column, and otherwise at random. */
  readonly split?: Split;
  /** On how many periods before the test models are validated. The split is then by time. Default 1. */
  readonly folds?: number;
  /** Whether a user may be recommended what they already have. Default false. */
  readonly repeats?: boolean;
  /** The types of event after which an item is not recommended to that user. Default: the most valuable if any is a purchase, and otherwise all. */
  readonly seen?: readonly string[];
  /** The length of the lists that are measured, or several, of which the first is chosen by. Default 10. */
  readonly k?: number | readonly number[];
  /** A plan: for clicks in place of the automatic features, and for lists beside them. */
  readonly features?: Config["features"];
  /** For lists: the ranker's own features, in place of the automatic ones, or another model for it. */
  readonly ranker?: Config["ranker"];
  /** For lists: named shelves and their rules, which a server takes from the model. */
  readonly shelves?: Readonly<Record<string, Shelf>>;
  /** What some columns are, where they would be judged wrongly. */
  readonly kinds?: Readonly<Record<string, Meaning>>;
}

const planField = z
  .custom<Required<Config>["features"]>((given) => definition in Object(given), "expected a plan, from features(…)")
  .optional();

export const cutOffField = z
  .union([z.int().min(1), z.array(z.int().min(1)).min(1)], "expected a whole number from 1, or a list of them")
  .optional();
const DEFAULT_CUT_OFF = 10;

/** The first is the main one. */
export const cutOffsOf = ({ k = DEFAULT_CUT_OFF }: { readonly k?: number | readonly number[] }): number[] => [
  ...new Set([k].flat()),
];

export const trainOptions = (tasks: readonly string[], models: readonly string[], retrievers: readonly string[]) =>
  z
    .strictObject({
      ...readFields,
      ...tableSqlFields,
      ...labelFields,
      ...runFields,
      ...engineFields,
      ...pretrainedFields,
      ...ruleFields,
      reuse: z.string().min(1).optional(),
      store: z.string().min(1).optional(),
      keepBots: z.boolean().optional(),
      dropRules: z.boolean().optional(),
      force: z.boolean().optional(),
      columns: z
        .partialRecord(
          z.enum([...ROLES, ...ATTRIBUTE_TABLES, "vectors", ...FACTS]),
          readFields.columns.unwrap().valueType,
        )
        .optional(),
      items: z.custom<Source>().optional(),
      users: z.custom<Source>().optional(),
      vectors: z.custom<Source>().optional(),
      plugins: pluginsField,
      out: z.string().min(1).optional(),
      task: z.enum(tasks).optional(),
      model: z
        .union(
          [z.enum(models), z.array(z.enum(models)).min(1)],
          `expected one or more of ${models.map(quoted).join(", ")}`,
        )
        .optional(),
      sources: z.array(z.enum(retrievers)).min(1).optional(),
      space: z.record(z.string(), z.unknown()).optional(),
      options: z.record(z.string(), z.unknown()).optional(),
      effort: z.enum(EFFORTS).optional(),
      trials: trialsField.optional(),
      sample: z.int().min(1000).optional(),
      search: searchField,
      metric: z.string().optional(),
      split: splitField,
      folds: z.int().min(1).max(20).optional(),
      repeats: z.boolean().optional(),
      seen: z.array(z.string()).min(1).optional(),
      k: cutOffField,
      features: planField,
      ranker: z
        .strictObject({
          features: planField,
          labels: z.record(z.string(), z.string().min(1)).optional(),
          model: z.string().optional(),
          options: z.record(z.string(), z.unknown()).optional(),
        })
        .optional(),
      shelves: shelvesField,
      tables: tableFields.tables,
      kinds: kindsField,
    })
    .refine(({ space, trials }) => !space || trials !== 0, { path: ["space"], error: "it needs trials" })
    .transform(({ items, users, tables, model, sources, options: settings, space, ...options }) => ({
      ...options,
      ...modelChoice({ model, sources, options: settings, space }),
      trials: options.trials ?? (space && DEFAULT_TRIALS),
      tables: { ...(items && { items }), ...(users && { users }), ...tables } as Record<string, Source>,
    }));

export type TrainingOptions = z.output<ReturnType<typeof trainOptions>>;

/** Those of the `names` that are given, each as a message would name it. */
export const givenOptions = (options: TrainingOptions, names: readonly (keyof TrainingOptions)[]): string[] =>
  names.filter((name) => options[name]).map((name) => option(name));

export const notOnSpark = (step: string, remedy: string): UsageError =>
  new UsageError(`${step} cannot run on Spark. ${remedy}`);
