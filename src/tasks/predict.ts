import { parseOptions } from "../base/options.ts";
import type { Run, RunOptions } from "../base/run.ts";
import { type Engine, ORDINAL, type Table } from "../engine/engine.ts";
import { withEngine } from "../engine/open.ts";
import { fetchRows, inOrder } from "../engine/query.ts";
import type { Row } from "../expr/tree.ts";
import { checkOutputPath } from "../features/outputs.ts";
import { readColumns } from "../io/columns.ts";
import { hasColumn, type InputFile } from "../io/input-files.ts";
import { usableColumns } from "../io/names.ts";
import { withQueries } from "../io/queries.ts";
import type { Source } from "../io/source.ts";
import { writeTable } from "../io/write.ts";
import { displayedRows } from "../report/display.ts";
import { type Able, cannot, internalsOf, PREDICTING_TASKS } from "./recommender.ts";
import type { LaterOptions } from "./shared/later-options.ts";
import type { TaskName } from "./table.ts";

export interface PredictOptions extends LaterOptions, Omit<RunOptions, "seed"> {}

/** The source's rows, in order, each with its `prediction`. The work is done when they are asked for. */
export interface Predictions {
  /** Writes .csv, .jsonl, .parquet or .arrow. Gives the number of rows. */
  toFile(path: string): Promise<number>;
  toRows(): Promise<(Row & { readonly prediction: number })[]>;
}

const PREDICTION = "prediction";

/** Predicts for every row of a table. For one row, `recommender.predict(row)` needs no engine. */
export function predict<Name extends TaskName>(
  recommender: Able<Name, "click" | "rating">,
  input: Source,
  given: PredictOptions = {},
): Predictions {
  const { task, model, stored } = internalsOf(recommender);
  const predictTable = task.predict ?? cannot(stored, "predict for rows", PREDICTING_TASKS);
  const { source, options } = withQueries(
    input,
    parseOptions(task.laterOptions, given, `options for a ${stored.task} model`),
  );
  const withRows = <Result>(use: (engine: Engine, table: Table, rows: number) => Promise<Result>) =>
    withEngine(options, async (engine) => {
      const { files, predictions } = await predictTable(engine, model, source, options);
      return use(engine, await besideRows(engine, files, predictions, options), predictions.length);
    });
  return {
    async toFile(path) {
      checkOutputPath(path, [source, options.history]);
      return withRows((engine, table, rows) => writeTable(engine, table, path).then(() => rows));
    },
    toRows: () =>
      withRows(async (engine, table) => {
        const names = Object.keys(table.schema);
        const times = names.filter((name) => table.schema[name] === "time");
        return displayedRows(await fetchRows(engine, inOrder(table, names.map(engine.dialect.name))), times);
      }),
  };
}

/** The columns that every file has, as they were written. An earlier prediction gives way. */
async function besideRows(
  engine: Engine,
  files: readonly InputFile[],
  predictions: Float64Array,
  run: Run,
): Promise<Table> {
  const columns = usableColumns(files)
    .map((own, place) => ({ ...own, kind: files[0].table.schema[`c${place}`] }))
    .filter((_, place) => files[0].origins || !files[0].nesting?.fields.has(files[0].names[place]))
    .filter(({ name, from }) => name.toLowerCase() !== PREDICTION && files.every((file) => hasColumn(file, from)));
  const schema = Object.fromEntries(columns.map(({ name, kind }) => [name, kind]));
  const rows = await readColumns(
    engine,
    files,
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
