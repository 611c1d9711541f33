import { z } from "zod";
import { type EngineOptions, engineFields, type RunOptions, runFields } from "../base/run.ts";
import { SIDES, type SideName } from "../data/attributes/key.ts";
import { type ReadOptions, readFields } from "../data/events.ts";
import { type LabelOptions, labelFields } from "../data/examples/rules.ts";
import { FACTS, type FactColumns } from "../data/facts.ts";
import type { Meaning } from "../data/read/meanings.ts";
import type { ColumnRef } from "../data/read/sheets.ts";
import type { Source } from "../data/read/source.ts";
import { ROLES, type Roles } from "../data/roles.ts";
import { type Split, splitField } from "../data/splits.ts";
import { type TableOptions, tableFields } from "../features/inputs.ts";
import { type Config, definition } from "../features/plan.ts";
import type { Changes } from "../intake/changes.ts";
import { RANKER_NAMES, type RankerName } from "../models/rankers.ts";
import { RATER_NAMES, type RaterName } from "../models/raters.ts";
import { RETRIEVER_NAMES, type RetrieverName } from "../models/retrievers.ts";
import { TWO_STAGE } from "../recommender/lists/contents.ts";
import { type ListRules, ruleFields } from "../recommender/lists/rules/rules.ts";
import { TASKS, type TaskName } from "../recommender/recommender.ts";
import type { SearchName } from "../tune/samplers.ts";
import { searchField, trialsField } from "../tune/tune.ts";
import { kindsField, type PretrainedOptions, pretrainedFields } from "./embed.ts";

export interface TrainOptions<Task extends TaskName = TaskName>
  extends ReadOptions,
    LabelOptions,
    Pick<TableOptions, "tables">,
    PretrainedOptions,
    ListRules,
    EngineOptions,
    RunOptions {
  /** Besides the log's roles, `items` and `users` name the ids' column in those tables, and `price`, `category` and `brand` what the log says of items. */
  readonly columns?: Roles & FactColumns & { readonly [Name in SideName]?: ColumnRef };
  /** The catalogue: one row for each item, with any columns. */
  readonly items?: Source;
  /** The same for users. */
  readonly users?: Source;
  /** Where to save the model. It is checked before the work starts. */
  readonly out?: string;
  /** An earlier model's folder. Its choices and rules are kept, and nothing is searched. */
  readonly reuse?: string;
  /** A server's store, as a folder or a Redis URL. Its events are read beside the files. */
  readonly store?: string;
  /** With `reuse`, leaves the earlier model's rules behind. */
  readonly dropRules?: boolean;
  /** Keeps a user who has a large share of all events. */
  readonly keepBots?: boolean;
  /** Trains even if the users or the catalogue look wrong, and replaces the model in `out` even if the data or the quality has collapsed. */
  readonly force?: boolean;
  /** By default "click" if there is a label column or another option calls for it, and otherwise "recommend". */
  readonly task?: Task;
  /** By default, whichever does best on validation data. */
  readonly model?: typeof TWO_STAGE | RetrieverName | RankerName | RaterName;
  /** Options of the named model. Tuning leaves them alone. */
  readonly options?: Readonly<Record<string, number | string | boolean>>;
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
  /** The length of the lists that are measured. Default 10. */
  readonly k?: number;
  /** A plan: for clicks in place of the automatic features, and for lists beside them. */
  readonly features?: Config["features"];
  /** What some columns are, where they would be judged wrongly. */
  readonly kinds?: Readonly<Record<string, Meaning>>;
}

const MODEL_NAMES = [...new Set([TWO_STAGE, ...RETRIEVER_NAMES, ...RANKER_NAMES, ...RATER_NAMES])];

export const cutOffField = z.int().min(1).optional();
export const DEFAULT_CUT_OFF = 10;

export const trainOptions = z
  .strictObject({
    ...readFields,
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
    columns: z.partialRecord(z.enum([...ROLES, ...SIDES, ...FACTS]), readFields.columns.unwrap().valueType).optional(),
    items: z.custom<Source>().optional(),
    users: z.custom<Source>().optional(),
    out: z.string().min(1).optional(),
    task: z.enum(TASKS).optional(),
    model: z.enum(MODEL_NAMES).optional(),
    options: z.record(z.string(), z.unknown()).optional(),
    trials: trialsField.optional(),
    sample: z.int().min(1000).optional(),
    search: searchField,
    metric: z.string().optional(),
    split: splitField,
    repeats: z.boolean().optional(),
    k: cutOffField,
    features: z
      .custom<Config["features"]>((given) => definition in Object(given), "expected a plan, from features(…)")
      .optional(),
    tables: tableFields.tables,
    kinds: kindsField,
  })
  .transform(({ items, users, tables, ...options }) => ({
    ...options,
    tables: { ...(items && { items }), ...(users && { users }), ...tables } as Record<string, Source>,
  }));

export type Settled = z.output<typeof trainOptions> & { readonly changes?: Changes };
