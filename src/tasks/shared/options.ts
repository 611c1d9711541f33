import { z } from "zod";
import { UsageError } from "../../base/errors.ts";
import { option } from "../../base/option-names.ts";
import { type EngineOptions, engineFields, type RunOptions, runFields } from "../../base/run.ts";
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
import type { RankerName, RaterName, RetrieverName } from "../../models/registry.ts";
import type { TWO_STAGE } from "../../pipeline/model.ts";
import { type ListRules, ruleFields } from "../../pipeline/rules/rules.ts";
import type { Shelf } from "../../pipeline/shelves.ts";
import { shelvesField } from "../../pipeline/shelves.ts";
import type { Effort } from "../../tune/effort.ts";
import { EFFORTS } from "../../tune/effort.ts";
import type { SearchName } from "../../tune/samplers.ts";
import { searchField, trialsField } from "../../tune/tune.ts";
import type { Config } from "../config.ts";
import { kindsField, type PretrainedOptions, pretrainedFields } from "./embed.ts";

/** All but `task`, whose values the table of tasks gives. */
export interface CommonOptions
  extends ReadOptions,
    LabelOptions,
    TableSqlOptions,
    Pick<TableOptions, "tables">,
    PretrainedOptions,
    ListRules,
    EngineOptions,
    RunOptions {
  /** Besides the log's roles, `items` and `users` name the ids' column in those tables, and `price`, `category` and `brand` what the log says of items. */
  readonly columns?: Roles & FactColumns & { readonly [Name in TableName]?: ColumnRef };
  /** The catalogue: one row for each item, with any columns. */
  readonly items?: Source;
  /** The same for users. */
  readonly users?: Source;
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
  /** By default, whichever does best on validation data. */
  readonly model?: typeof TWO_STAGE | RetrieverName | RankerName | RaterName;
  /** Options of the named model. Tuning leaves them alone. */
  readonly options?: Readonly<Record<string, number | string | boolean>>;
  /** How much work to do for better lists. Default "normal". */
  readonly effort?: Effort;
  /** How many settings to try beyond each model's defaults. By default up to 24, fewer on a large log, and none for clicks. */
  readonly trials?: number;
  /** Lists are chosen and measured on users with about so many events. Default: a million, once the log has 1.5 million. */
  readonly sample?: number;
  /** Default "tpe". */
  readonly search?: SearchName;
  /** What to choose and tune by. Default "ndcg", "logLoss" or "rmse". */
  readonly metric?: string;
  /** By default by time where there is a time column, and otherwise at random. */
  readonly split?: Split;
  /** Whether a user may be recommended what they already have. Default false. */
  readonly repeats?: boolean;
  /** The types of event after which an item is not recommended to that user. Default: the most valuable if any is a purchase, and otherwise all. */
  readonly seen?: readonly string[];
  /** The length of the lists that are measured. Default 10. */
  readonly k?: number;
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

export const cutOffField = z.int().min(1).optional();
export const DEFAULT_CUT_OFF = 10;

export const trainOptions = (tasks: readonly string[], models: readonly string[]) =>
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
        .partialRecord(z.enum([...ROLES, ...ATTRIBUTE_TABLES, ...FACTS]), readFields.columns.unwrap().valueType)
        .optional(),
      items: z.custom<Source>().optional(),
      users: z.custom<Source>().optional(),
      out: z.string().min(1).optional(),
      task: z.enum(tasks).optional(),
      model: z.enum(models).optional(),
      options: z.record(z.string(), z.unknown()).optional(),
      effort: z.enum(EFFORTS).optional(),
      trials: trialsField.optional(),
      sample: z.int().min(1000).optional(),
      search: searchField,
      metric: z.string().optional(),
      split: splitField,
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
    .transform(({ items, users, tables, ...options }) => ({
      ...options,
      tables: { ...(items && { items }), ...(users && { users }), ...tables } as Record<string, Source>,
    }));

export type TrainingOptions = z.output<ReturnType<typeof trainOptions>>;

/** Those of the `names` that are given, each as a message would name it. */
export const givenOptions = (options: TrainingOptions, names: readonly (keyof TrainingOptions)[]): string[] =>
  names.filter((name) => options[name]).map((name) => option(name));

export const notOnSpark = (step: string, remedy: string): UsageError =>
  new UsageError(`${step} cannot run on Spark. ${remedy}`);
