// Labels that are more than yes or no: grades of relevance, or amounts such as seconds watched.

import { quiet, type Run } from "../../base/run.ts";
import type { Engine } from "../../engine/engine.ts";
import { countWhere, fetchRows, select } from "../../engine/query.ts";
import { abs } from "../../expr/arithmetic.ts";
import { equal, isNull, not, or } from "../../expr/conditions.ts";
import { column, type Numeric } from "../../expr/tree.ts";
import { readAs } from "../../io/cells.ts";
import { readColumns } from "../../io/columns.ts";
import { cellOf, findColumn, hasColumn, type InputFile } from "../../io/input-files.ts";
import { guessKinds } from "../../io/kinds.ts";
import { usableColumns } from "../../io/names.ts";

/** The range of a graded label. A row counts as positive if it is above the mean. */
export interface Grades {
  readonly low: number;
  readonly high: number;
  readonly mean: number;
}

const VALUE = column("value", "number");

/** Other values in fewer rows than this, and in under this share of them, are mistakes in a binary label. */
const STRAYS = { rows: 10, share: 0.02 };

/** Whether the column holds numbers other than 0, 1 and −1. */
export async function isGraded(engine: Engine, files: readonly InputFile[], label: string): Promise<boolean> {
  const { from } = usableColumns(files)[findColumn(files[0], label)];
  if ((await guessKinds(engine, files)).find((guess) => guess.from === from)?.kind !== "number") return false;
  const total = { numbers: 0, others: 0 };
  for (const file of files.filter((one) => hasColumn(one, label))) {
    const value = readAs("number", cellOf(file, label)).value as Numeric;
    const { numbers, others } = await countWhere(engine, select(engine, file.table, { value }), {
      numbers: not(isNull(VALUE)),
      others: not(or(equal(VALUE, 0), equal(abs(VALUE), 1))),
    });
    total.numbers += numbers;
    total.others += others;
  }
  return total.others > 0 && total.others >= Math.min(STRAYS.rows, STRAYS.share * total.numbers);
}

/** Undefined for a binary label. */
export async function findGrades(
  engine: Engine,
  files: readonly InputFile[],
  label: string,
  run: Run,
): Promise<Grades | undefined> {
  if (!(await isGraded(engine, files, label))) return undefined;
  const { sql } = await readColumns(engine, files, { grade: "number" }, { grade: label }, quiet(run));
  const query = `SELECT min(grade) AS low, max(grade) AS high, avg(grade) AS mean FROM ${sql}`;
  const [{ low, high, mean }] = await fetchRows<Grades>(engine, query);
  // The last digits of a sum depend on the threads.
  return { low, high, mean: Number(mean.toPrecision(6)) };
}

/** From a share of the range, which is what rankers predict, to the label's own units. */
export const inUnits = (grades: Grades | undefined, share: number): number =>
  grades ? grades.low + share * (grades.high - grades.low) : share;
