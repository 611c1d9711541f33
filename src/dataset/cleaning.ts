// What is mended in a log's rows before anything is learnt from them. Each step gives files with the same columns.

import { DAY, HOUR, MINUTE } from "../base/durations.ts";
import { option } from "../base/option-names.ts";
import { quiet, type Run } from "../base/run.ts";
import { counted, quoted } from "../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../engine/engine.ts";
import { countWhere, fetchRows, filter, select } from "../engine/query.ts";
import { abs } from "../expr/arithmetic.ts";
import { coalesce, greater, isNull, less, not, or } from "../expr/conditions.ts";
import { toSql } from "../expr/sql.ts";
import { type Condition, column, type Expr, literal } from "../expr/tree.ts";
import { withoutMarks } from "../io/cells.ts";
import { readColumns } from "../io/columns.ts";
import { cellOf, type InputFile } from "../io/input-files.ts";
import { aggregateByFile, FILE, type Stack, stackedCell, stackFiles } from "../io/stack.ts";
import type { FoundRoles } from "./roles.ts";

/** The same files without some rows. `dropped` has a column of their ordinals, as `readColumns` numbers them. */
export function withoutRows(files: readonly InputFile[], dropped: string): InputFile[] {
  let before = 0;
  return files.map((file) => {
    const own = `${ORDINAL} + ${before}`;
    before += file.rows;
    const sql = `(SELECT * FROM ${file.table.sql} WHERE ${own} NOT IN (SELECT ${ORDINAL} FROM ${dropped}))`;
    return { ...file, table: { schema: file.table.schema, sql } };
  });
}

/** Many exports give an order's customer, time and type on its first line alone. */
export async function withWholeOrders(
  engine: Engine,
  files: readonly InputFile[],
  roles: FoundRoles,
  run: Run,
): Promise<readonly InputFile[]> {
  const shared = (["user", "time", "event"] as const).filter((role) => role in roles && roles[role] !== roles.session);
  if (roles.session === undefined || shared.every((role) => role === "event")) return files;
  const wanted = (["session", ...shared] as const).map((role) => roles[role] as string);
  // A row with a user of its own is whole, and a type that it lacks is not the next row's.
  const isTelling = (_: unknown, place: number) => shared[place] !== "event";
  const sqlOf = (cell: Expr) => toSql(withoutMarks(cell), engine.dialect);

  /** The orders with gaps that their other lines fill, and what those lines say. */
  function ordersIn(stack: Stack): Promise<string> {
    const [order, ...cells] = wanted.map((_, place) => sqlOf(stackedCell(stack, place)));
    // A session with several users, times or types is no order, and a guest in it stays one.
    const isOne = cells.map((cell) => `coalesce(min(${cell}) = max(${cell}), true)`);
    const gaps = `greatest(0, ${cells.filter(isTelling).map((cell) => `CASE WHEN count(${cell}) > 0 THEN count(*) - count(${cell}) ELSE 0 END`)})`;
    return engine.store(
      `SELECT ${FILE}, ${order} AS _0order, ${gaps} AS _0gaps, ${cells.map((cell, place) => `min(${cell}) AS _0shared${place}`)} FROM ${stack.table.sql}
      WHERE ${order} IS NOT NULL GROUP BY 1, 2 HAVING ${[...isOne, `${gaps} > 0`].join(" AND ")}`,
    );
  }

  function filledFrom(orders: string, file: InputFile): InputFile {
    const [order, ...cells] = wanted.map((from) => cellOf(file, from));
    const hasGap = cells.filter(isTelling).map((cell) => `${sqlOf(cell)} IS NULL`);
    const list = Object.keys(file.table.schema).map((name) => {
      const place = cells.findIndex(({ param }) => param === name);
      return place < 0
        ? name
        : `coalesce(CASE WHEN ${hasGap.join(" OR ")} THEN _0shared${place} END, ${name}) AS ${name}`;
    });
    const sql = `(SELECT ${ORDINAL}, ${list} FROM ${file.table.sql} AS l LEFT JOIN ${orders} AS r ON ${sqlOf(order)} = _0order)`;
    return { ...file, table: { schema: file.table.schema, sql } };
  }

  const whole: InputFile[] = [];
  let lines = 0;
  for (const stack of await stackFiles(engine, files, wanted)) {
    const orders = await ordersIn(stack);
    const [gaps] = await aggregateByFile<number>(engine, { ...stack, table: { sql: orders, schema: {} } }, [
      engine.dialect.exactSum("_0gaps"),
    ]);
    for (const [place, file] of stack.files.entries()) {
      whole.push(gaps.has(file) ? filledFrom(`(SELECT * FROM ${orders} WHERE ${FILE} = ${place})`, file) : file);
      lines += gaps.get(file) ?? 0;
    }
  }
  if (lines > 0)
    run.onNote(`Filled in ${counted(lines, "row")} from the other lines with the same ${quoted(roles.session)}.`);
  return whole;
}

/** No clock on Earth is further ahead of UTC, so a local time with no offset is not yet the future. */
export const AHEAD = 14 * HOUR;
/** But fewer rows than this are outliers, and no time zone. Two clocks may still differ by some minutes. */
const ZONE_ROWS = 10;
const SKEW = 5 * MINUTE;

export interface TimeOutliers {
  /** True for a row whose time cannot be right. */
  readonly test: Condition;
  readonly count: number;
  /** There if most rows are in the future. Then it is the column that is wrong, or the log is simulated, and none is an outlier. */
  readonly doubt?: string;
}

/** One row from the future would fade all the others to nothing. So would a zero that stands for no time, by stretching the log's span. */
export async function findTimeOutliers(
  engine: Engine,
  table: Table,
  time: Expr<"time">,
  name: string,
  run: Run,
): Promise<TimeOutliers> {
  const isFar = greater(time, Date.now() + AHEAD);
  const isAhead = greater(time, Date.now() + SKEW);
  const isZero = less(abs(time), DAY);
  const { timed, far, ahead, zero, recent } = await countWhere(engine, table, {
    timed: not(isNull(time)),
    far: isFar,
    ahead: isAhead,
    zero: isZero,
    recent: greater(time, Date.UTC(1990, 0)),
  });
  const [isFuture, future] = ahead - far >= Math.min(ZONE_ROWS, timed / 2) ? [isFar, far] : [isAhead, ahead];
  if (future > timed / 2) {
    const [{ last }] = await fetchRows<{ last: number }>(
      engine,
      `SELECT max(time) AS last FROM ${select(engine, table, { time }).sql}`,
    );
    const doubt = `Most times in column ${quoted(name)} are in the future, up to the year ${new Date(last).getUTCFullYear()}. Write them as 2024-03-31, or say how they are written with ${option("dates")}`;
    return { test: literal(false, "boolean"), count: 0, doubt };
  }
  const zeros = recent > timed / 2 && recent + zero === timed ? zero : 0;
  if (future > 0) run.onNote(`Set aside ${counted(future, "row")} whose ${quoted(name)} is in the future.`);
  if (zeros > 0)
    run.onNote(`Set aside ${counted(zeros, "row")} whose ${quoted(name)} is 1 January 1970, which stands for no time.`);
  return { test: coalesce(zeros > 0 ? or(isFuture, isZero) : isFuture, false), count: future + zeros };
}

/** For a log that is measured on or prepared, and so meets no store. */
export async function tidied(
  engine: Engine,
  given: readonly InputFile[],
  roles: FoundRoles,
  run: Run,
): Promise<readonly InputFile[]> {
  const files = await withWholeOrders(engine, given, roles, run);
  if (roles.time === undefined) return files;
  const times = await readColumns(engine, files, { time: "time" }, roles, quiet(run));
  const { test, count } = await findTimeOutliers(engine, times, column("time", "time"), roles.time, run);
  return count > 0
    ? withoutRows(files, await engine.store(`SELECT ${ORDINAL} FROM ${filter(engine, times, test).sql}`))
    : files;
}
