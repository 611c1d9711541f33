// How a file is read that a model is to predict for, or be evaluated on.

import { z } from "zod";
import type { ColumnRef } from "../../io/input-files.ts";
import type { HistorySqlOptions, SqlOptions } from "../../io/queries.ts";
import { sqlField } from "../../io/queries.ts";
import type { Source } from "../../io/source.ts";

export interface LaterOptions extends SqlOptions, HistorySqlOptions {
  /** Where a role or a feature's column is, if not where it was in training. */
  readonly columns?: Readonly<Record<string, ColumnRef | null | undefined>>;
  readonly header?: boolean;
  /** Rows between the end of training and these, for history features to see. */
  readonly history?: Source;
}

export const laterFields = {
  columns: z.record(z.string(), z.union([z.string(), z.int().min(1)]).nullish()).optional(),
  header: z.boolean().optional(),
  history: z.custom<Source>().optional(),
  sql: sqlField,
  historySql: sqlField,
};
