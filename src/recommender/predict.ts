import { z } from "zod";
import { parseOptions } from "../base/options.ts";
import { type Run, type RunOptions, runFields } from "../base/run.ts";
import { readFields } from "../data/events.ts";
import { readColumns } from "../data/read/columns.ts";
import { usableColumns } from "../data/read/names.ts";
import { hasColumn, type Sheet } from "../data/read/sheets.ts";
import type { Source } from "../data/read/source.ts";
import { writeTable } from "../data/write.ts";
import { type Engine, ORDINAL, type Table } from "../engine/engine.ts";
import { withEngine } from "../engine/open.ts";
import { fetchRows, inOrder } from "../engine/query.ts";
import type { Row } from "../expr/tree.ts";
import { checkOutputPath } from "../features/outputs.ts";
import { type LaterOptions, predictClicks } from "./click/files.ts";
import { predictRatings } from "./rating/files.ts";
import { partsOf, type Recommender } from "./recommender.ts";

export interface PredictOptions extends LaterOptions, Omit<RunOptions, "seed"> {}

/** The source's rows, in order, each with its `prediction`. The work is done when they are asked for. */
export interface Predictions {
  /** Writes .csv, .jsonl or .parquet. Gives the number of rows. */
  toFile(path: string): Promise<number>;
  toRows(): Promise<(Row & { readonly prediction: number })[]>;
}

export const laterFields = {
  columns: z.record(z.string(), z.union([z.string(), z.int().min(1)]).nullish()).optional(),
  header: z.boolean().optional(),
  history: z.custom<Source>().optional(),
};

const PREDICTION = "prediction";

/** Predicts for every row of a table. For one row, `recommender.predict(row)` needs no engine. */
export function predict(recommender: Recommender, source: Source, given: PredictOptions = {}): Predictions {
  const options = parseOptions(z.strictObject({ ...laterFields, ...runFields }), given, "options");
  const parts = partsOf(recommender, "predict for rows", "click", "rating");
  if (parts.task === "rating")
    parseOptions(
      z.strictObject({ ...runFields, columns: readFields.columns, header: readFields.header }),
      given,
      "options for a rating model",
    );
  const withRows = <Result>(use: (engine: Engine, table: Table, rows: number) => Promise<Result>) =>
    withEngine(options, async (engine) => {
      const { sheets, predictions } = await (parts.task === "click"
        ? predictClicks(engine, parts.predictor, source, options, options)
        : predictRatings(engine, parts.predictor, source, options, options));
      return use(engine, await besideRows(engine, sheets, predictions, options), predictions.length);
    });
  return {
    async toFile(path) {
      checkOutputPath(path, [source, options.history]);
      return withRows((engine, table, rows) => writeTable(engine, table, path).then(() => rows));
    },
    toRows: () =>
      withRows((engine, table) =>
        fetchRows(engine, inOrder(table, Object.keys(table.schema).map(engine.dialect.name))),
      ),
  };
}

/** The columns that every file has, as they were written. An earlier prediction gives way. */
async function besideRows(
  engine: Engine,
  sheets: readonly Sheet[],
  predictions: Float64Array,
  run: Run,
): Promise<Table> {
  const columns = usableColumns(sheets)
    .map((own, place) => ({ ...own, kind: sheets[0].table.schema[`c${place}`] }))
    .filter(({ name, from }) => name.toLowerCase() !== PREDICTION && sheets.every((sheet) => hasColumn(sheet, from)));
  const schema = Object.fromEntries(columns.map(({ name, kind }) => [name, kind]));
  const rows = await readColumns(
    engine,
    sheets,
    schema,
    Object.fromEntries(columns.map(({ name, from }) => [name, from])),
    run,
  );
  const added = await engine.load({ [PREDICTION]: "number" }, [
    { length: predictions.length, columns: { [PREDICTION]: predictions } },
  ]);
  return {
    sql: `(SELECT l.*, r.${PREDICTION} FROM ${rows.sql} AS l JOIN ${added.sql} AS r ON l.${ORDINAL} = r.${ORDINAL})`,
    schema: { ...schema, ...added.schema },
  };
}
