// Train, validation and test: each split is one expression that gives a row its part.

import { z } from "zod";
import { HOUR } from "../base/durations.ts";
import { RecsmithError } from "../base/errors.ts";
import { columnOption, option } from "../base/option-names.ts";
import type { Run } from "../base/run.ts";
import { counted } from "../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../engine/engine.ts";
import { fetchRows, filter, materialize, ordinal, select } from "../engine/query.ts";
import { add, floor, multiply, scramble, subtract } from "../expr/arithmetic.ts";
import { and, atLeast, atMost, equal, greater, less, noLessThan, when } from "../expr/conditions.ts";
import { hashText } from "../expr/text.ts";
import { type Condition, column, type Expr, literal } from "../expr/tree.ts";
import { valueReader } from "../io/value.ts";
import { type Events, type EventTable, eventColumns } from "./events.ts";

export interface Split {
  /** `time` holds out the log's end; `last` each user's last moments; `random` some of each user's items; `items` whole items, as if they were new. */
  readonly by: "time" | "last" | "random" | "items";
  /** The size of the test part, and again of the validation part: a share below 1, or a count for each user. */
  readonly size?: number;
  /** For `time`, in place of a size: when validation starts and when the test starts, written as in a time column. */
  readonly dates?: readonly [validation: Moment, test: Moment];
}

export type Moment = string | number | Date;
/** With its dates in milliseconds, and the number of validation periods if there are several. */
export type ParsedSplit = Omit<Split, "dates"> & {
  readonly dates?: readonly [number, number];
  readonly folds?: number;
};

const readTime = valueReader("time");
export const momentField = z.union([z.string(), z.number(), z.date()]).transform((date, { addIssue }) => {
  const time = readTime(date);
  if (typeof time === "number") return time;
  addIssue(`${JSON.stringify(date)} is not a date such as 2024-03-31`);
  return z.NEVER;
});

export const splitField = z
  .strictObject({
    by: z.enum(["time", "last", "random", "items"]),
    size: z.number().positive().optional(),
    dates: z.tuple([momentField, momentField]).optional(),
  })
  .refine(({ by, size, dates }) => !dates || (by === "time" && !size), "dates go with a split by time, and no size")
  .refine(({ dates }) => !dates || dates[0] < dates[1], "validation must start before the test")
  .refine(
    ({ by, size }) =>
      size === undefined || size < 0.5 || ((by === "last" || by === "random") && Number.isInteger(size)),
    "the size must be a share under 0.5 or, per user, a whole number",
  )
  .transform((split): ParsedSplit => split)
  .optional();

/** What to fit on, and what to measure that fit on. */
export interface Holdout<Rows> {
  readonly known: Rows;
  readonly unseen: Rows;
}

export interface SplitParts<Rows> {
  readonly split: ParsedSplit;
  readonly all: Rows;
  /** Several where one would be too small to choose by, or where folds were asked for. Periods come oldest first. */
  readonly validation: readonly Holdout<Rows>[];
  /** Its known part is train and validation together. */
  readonly test: Holdout<Rows>;
}

const [TRAIN, VALIDATION, TEST] = [0, 1, 2];
const DEFAULT_SHARE = 0.1;
/** With fewer users, a metric's sampling error hides the differences between models. */
const ENOUGH_USERS = 100;

const part = column("part", "integer");
const partOf = (isTest: Condition, isHeldOut: Condition): Expr<"integer"> =>
  when(isTest, literal(TEST, "integer"), when(isHeldOut, literal(VALIDATION, "integer"), TRAIN));

/** With `repeats`, a random split holds out single events; otherwise all of a user's events with an item together. */
export async function splitEvents(
  engine: Engine,
  events: Events,
  options: { split?: ParsedSplit; repeats: boolean },
  run: Run,
): Promise<SplitParts<EventTable>> {
  const timed = "time" in events.roles;
  const by = options.split?.by ?? (timed ? "time" : "random");
  const size = options.split?.size ?? (by === "last" ? 1 : DEFAULT_SHARE);
  const dates = options.split?.dates;
  const each = size < 1 ? `${+(size * 100).toFixed(2)}%` : `${size}`;
  const parts = (table: Table, description: string): SplitParts<EventTable> => {
    run.onNote(`Split: ${description}. Change with ${option("split")}.`);
    const rows = (test: Condition) => filter(engine, table, test) as EventTable;
    const holdout = (held: number) => ({ known: rows(less(part, held)), unseen: rows(equal(part, held)) });
    return {
      split: dates ? { by, dates } : { by, size },
      all: events.table,
      validation: [holdout(VALIDATION)],
      test: holdout(TEST),
    };
  };

  if (by === "items") {
    const table = await splitByItem(engine, events.table, size, run.seed);
    return parts(
      table,
      `a random ${each} of the items, whole, for the test, and as many for validation. Lists are made of those items alone`,
    );
  }
  if (by === "random") {
    const table = await splitPerUser(engine, drawAtRandom(engine, events.table, options.repeats, run.seed), size);
    return parts(
      table,
      `a random ${each} of each user's ${options.repeats ? "events" : "items"} for the test, and as much for validation`,
    );
  }
  if (by === "last") {
    const table = await splitPerUser(
      engine,
      select(engine, events.table, { ...eventColumns, turn: timed ? eventColumns.time : ordinal }),
      size,
    );
    return parts(
      table,
      `the last ${each} of each user's ${timed ? "timestamps" : "rows"} for the test, and as much before for validation`,
    );
  }
  if (!timed)
    throw new RecsmithError(
      `A split by time needs a time column, and none was found in ${events.label}. Name it with ${columnOption("time")}.`,
    );
  const [validation, test] = dates ?? (await cutOffs(engine, events.table, size));
  const { time } = eventColumns;
  const table = select(engine, events.table, {
    ...eventColumns,
    part: partOf(atLeast(time, test), atLeast(time, validation)),
  });
  const { measurable, users, sessions } = await countMeasurable(engine, table);
  if (options.split || measurable >= Math.min(ENOUGH_USERS, users / 4) || sessions >= ENOUGH_USERS) {
    const whole = parts(table, describeCutOffs(validation, test));
    const { folds } = options.split ?? {};
    if (!folds) return whole;
    const rows = (condition: Condition) => filter(engine, table, condition) as EventTable;
    const periods = await earlierFolds(engine, events.table, [validation, test], { size, dates, folds }, run);
    const earlier = periods.map(({ from, to }) => ({
      known: rows(less(time, from)),
      unseen: rows(and(atLeast(time, from), less(time, to))),
    }));
    return { ...whole, split: { ...whole.split, folds }, validation: [...earlier, ...whole.validation] };
  }
  run.onNote(
    `A split by time would leave ${counted(measurable, "user")} to evaluate, so the split is per user. Insist with ${option("split", { by: "time" })}.`,
  );
  return splitEvents(engine, events, { ...options, split: { by: "last", size } }, run);
}

export const describeCutOffs = (validation: number, test: number): string =>
  `by time, with validation from ${new Date(validation).toISOString()} and the test from ${new Date(test).toISOString()}`;

/** The times at which the last two shares of the rows start. Cutting at a time never divides a timestamp. */
export async function cutOffs(
  engine: Engine,
  events: Table<{ time: "time" }>,
  share: number,
): Promise<[number, number]> {
  return [await startOfLast(engine, events, 2 * share), await startOfLast(engine, events, share)];
}

async function startOfLast(engine: Engine, events: Table<{ time: "time" }>, share: number): Promise<number> {
  const [{ rows }] = await fetchRows<{ rows: number }>(engine, `SELECT count(time) AS rows FROM ${events.sql}`);
  // A tenth of 30 is a little over 3 as a double.
  return nthLatest(engine, events, Math.ceil(share * rows * (1 - 1e-12)));
}

/** The periods before the validation part, oldest first. Each has its share of the rows or, between `dates`, its length. */
export async function earlierFolds(
  engine: Engine,
  events: Table<{ time: "time" }>,
  [validation, test]: readonly [number, number],
  { size, dates, folds }: Pick<ParsedSplit, "dates"> & { readonly size: number; readonly folds: number },
  run: Run,
): Promise<{ from: number; to: number }[]> {
  const periods: { from: number; to: number }[] = [];
  const first = await startOfLast(engine, events, 1);
  for (let back = 1; back < folds; back++) {
    const from = dates
      ? validation - back * (test - validation)
      : await startOfLast(engine, events, Math.min(1, (back + 2) * size));
    if (from <= first)
      throw new RecsmithError(
        `${folds} folds would leave no row to train the first one on. Lower ${option("folds")}, or hold out less with ${option("split", { by: "time", size: 0.05 })}.`,
      );
    periods.unshift({ from, to: periods[0]?.from ?? validation });
  }
  const starts = periods.map(({ from }) => new Date(from).toISOString());
  run.onNote(`Models are validated on ${folds} folds. The earlier ones start at ${starts.join(", ")}.`);
  return periods;
}

/** Finds the hour, and then the time within it. Spark's own percentile would hold every time in one executor's memory. */
async function nthLatest(engine: Engine, { sql }: Table, nth: number): Promise<number> {
  async function slotOf(length: number, among: string, rank: number): Promise<{ slot: number; later: number }> {
    const slots = `SELECT floor(time / ${length}) AS slot, count(*) AS n FROM ${sql} WHERE ${among} GROUP BY slot`;
    const summed = `SELECT slot, n, sum(n) OVER (ORDER BY slot DESC) AS sofar FROM (${slots})`;
    const query = `SELECT coalesce(max(slot), 0) AS slot, CAST(coalesce(min(sofar - n), 0) AS DOUBLE) AS later FROM (${summed}) WHERE sofar >= ${rank}`;
    return (await fetchRows<{ slot: number; later: number }>(engine, query))[0];
  }
  const hour = await slotOf(HOUR, "time IS NOT NULL", nth);
  return (await slotOf(1, `floor(time / ${HOUR}) = ${hour.slot}`, nth - hour.later)).slot;
}

/**
 * In whichever held-out part has fewer: how many users have positives both in it and before it, and how many start in it and have
 * a next event there, as an anonymous session does.
 */
async function countMeasurable(
  engine: Engine,
  table: Table,
): Promise<Record<"measurable" | "sessions" | "users", number>> {
  const positives = filter(engine, table, greater(eventColumns.quantity, 0));
  const timeIn = (held: number) => `CASE WHEN part = ${held} THEN time END`;
  const holds = (held: number) => `min(part) < ${held} AND count(${timeIn(held)}) > 0 AS holds${held}`;
  const starts = (held: number) =>
    `min(part) = ${held} AND min(${timeIn(held)}) < max(${timeIn(held)}) AS starts${held}`;
  const fewer = (test: string) =>
    `least(${[VALIDATION, TEST].map((held) => `count(CASE WHEN ${test}${held} THEN 1 END)`)})`;
  const tests = [VALIDATION, TEST].flatMap((held) => [holds(held), starts(held)]);
  const query = `SELECT ${fewer("holds")} AS measurable, ${fewer("starts")} AS sessions, count(*) AS users
    FROM (SELECT ${tests} FROM ${positives.sql} AS positives GROUP BY positives.user)`;
  return (await fetchRows<Record<"measurable" | "sessions" | "users", number>>(engine, query))[0];
}

/** Holds out the items with the lowest draws, at least one for each part. */
function splitByItem(engine: Engine, events: EventTable, share: number, seed: number): Promise<Table> {
  const drawn = select(engine, events, { ...eventColumns, turn: scramble(hashText(eventColumns.item), seed) });
  const placed = `(SELECT *, dense_rank() OVER (ORDER BY turn, item) AS place FROM ${drawn.sql})`;
  const ranked = { ...drawn, ordered: false, sql: `(SELECT *, max(place) OVER () AS places FROM ${placed})` };
  const held = noLessThan(floor(add(multiply(column("places", "integer"), share), 0.5)), 1);
  const within = (limit: Expr<"number">) => atMost(column("place", "integer"), limit);
  return materialize(
    engine,
    select(engine, ranked, { ...eventColumns, part: partOf(within(held), within(multiply(held, 2))) }),
  );
}

function drawAtRandom(engine: Engine, events: EventTable, repeats: boolean, seed: number): Table {
  const first = repeats ? ORDINAL : `min(${ORDINAL}) OVER (PARTITION BY events.user, item)`;
  const drawn = { sql: `(SELECT *, ${first} AS first FROM ${events.sql} AS events)`, schema: events.schema };
  return select(engine, drawn, { ...eventColumns, turn: scramble(column("first", "integer"), seed) });
}

/** Holds out each user's last turns. Rows of one turn stay together, and the first turn always stays in training. */
async function splitPerUser(engine: Engine, turns: Table, size: number): Promise<Table> {
  const placed = `(SELECT *, dense_rank() OVER (PARTITION BY events.user ORDER BY turn DESC) AS back FROM ${turns.sql} AS events)`;
  const ranked = {
    ...turns,
    sql: `(SELECT *, max(back) OVER (PARTITION BY events.user) AS turns FROM ${placed} AS events)`,
  };
  const back = column("back", "integer");
  const count = column("turns", "integer");
  // The share rounded up; the margin keeps 30 × 0.1 at 3.
  const held = size < 1 ? add(floor(subtract(multiply(count, size), 1e-9)), 1) : literal(size, "number");
  const within = (limit: Expr<"number">) => and(atMost(back, limit), less(back, count));
  return materialize(
    engine,
    select(engine, ranked, { ...eventColumns, part: partOf(within(held), within(multiply(held, 2))) }),
  );
}
