// Train, validation and test for examples. Rows that are no examples go with their time, or with their session.

import { RecsmithError, UsageError } from "../../base/errors.ts";
import { columnOption, option } from "../../base/option-names.ts";
import type { Run } from "../../base/run.ts";
import { type Engine, ORDINAL, type Table } from "../../engine/engine.ts";
import { fetchRows, filter, materialize, ordinal, select } from "../../engine/query.ts";
import { divide, scramble } from "../../expr/arithmetic.ts";
import { and, atLeast, coalesce, less, not, or, when } from "../../expr/conditions.ts";
import { SCRAMBLE_RANGE } from "../../expr/primitives/numbers.ts";
import { toSql } from "../../expr/sql.ts";
import { hashText } from "../../expr/text.ts";
import { type Condition, column, type Expr } from "../../expr/tree.ts";
import { cutOffs, describeCutOffs, earlierFolds, type Holdout, type ParsedSplit, type SplitParts } from "../splits.ts";
import { countExamples } from "./label.ts";
import { isExample, roleName, roleOf, withColumns, withRoles } from "./rows.ts";
import type { ExampleRules } from "./rules.ts";

/** A part is a tenth of the examples or, up to a fifth, what it takes to have this many. */
const PART_ROWS = 1000;
/** Without times, validation takes turns over up to MOST_FOLDS parts, until it has this many. */
const VALIDATION_ROWS = 5000;
const MOST_FOLDS = 5;
/** With fewer sessions, keeping each whole would leave the parts' sizes to chance. */
const ENOUGH_SESSIONS = 100;

export async function splitExamples(
  engine: Engine,
  table: Table,
  { roles }: ExampleRules,
  given: ParsedSplit | undefined,
  run: Run,
  mostFolds = MOST_FOLDS,
): Promise<SplitParts<Table>> {
  if (given?.by === "last" || given?.by === "items" || (given?.size ?? 0) >= 1)
    throw new UsageError(
      `Examples are split by time or at random, by a share: ${option("split", { by: "time", size: 0.2 })} or ${option("split", { by: "random", size: 0.2 })}.`,
    );
  if (given?.by === "time" && !roles.time)
    throw new RecsmithError(
      `A split by time needs a time column, and none was found. Name it with ${columnOption("time")}.`,
    );
  const { examples } = await countExamples(engine, table);
  const size = given?.size ?? Math.min(0.2, Math.max(0.1, Math.ceil((100 * PART_ROWS) / examples) / 100));

  if (roles.time && given?.by !== "random") {
    const times = select(engine, table, { time: roleOf.time }, isExample);
    const dates = given?.dates ?? (await cutOffs(engine, times, size));
    const earlier = given?.folds
      ? await earlierFolds(engine, times, dates, { ...given, size, folds: given.folds }, run)
      : [];
    const parts = splitByTime(engine, table, dates, earlier);
    const empty = await emptyPart(engine, parts);
    if (!empty) {
      run.onNote(`Split: ${describeCutOffs(...dates)}. Change with ${option("split")}.`);
      return parts;
    }
    if (given)
      throw new RecsmithError(
        `A split ${describeCutOffs(...dates)} leaves no example for ${empty}. Change ${option("split")}.`,
      );
    run.onNote(`A split by time would leave no example for ${empty}, so the split is at random.`);
  }
  const folds = Math.min(mostFolds, Math.ceil(VALIDATION_ROWS / (examples * size)), Math.floor(1 / size + 1e-9) - 1);
  const { parts, unit } = await splitAtRandom(engine, table, size, folds, run.seed);
  const empty = await emptyPart(engine, parts);
  if (empty) throw new RecsmithError(`There are too few examples to hold some out: none is left for ${empty}.`);
  const turns = folds > 1 ? `, in ${folds} turns` : "";
  run.onNote(
    `Split: a random ${+(size * 100).toFixed(2)}% of the ${unit} for the test, and as much for validation${turns}. Change with ${option("split")}.`,
  );
  return parts;
}

async function emptyPart(
  engine: Engine,
  { validation, test }: Omit<SplitParts<Table>, "split">,
): Promise<string | undefined> {
  const named = [
    ...validation.map(({ unseen }) => ["validation", unseen] as const),
    ["the test", test.unseen] as const,
  ];
  for (const [name, part] of [["training", validation[0].known] as const, ...named])
    if ((await countExamples(engine, part)).examples === 0) return name;
  return undefined;
}

/** The rows before a time, without the labels that were not yet known then. */
export function asOf(engine: Engine, table: Table, cut: number): Table {
  const isKnown = less(coalesce(roleOf.known, roleOf.time), cut);
  return withRoles(engine, filter(engine, table, less(roleOf.time, cut)), { label: when(isKnown, roleOf.label) });
}

function splitByTime(
  engine: Engine,
  table: Table,
  dates: readonly [number, number],
  earlier: readonly { from: number; to: number }[],
): SplitParts<Table> {
  const from = (cut: number) => atLeast(roleOf.time, cut);
  const holdout = (cut: number, held: Condition) => ({
    known: asOf(engine, table, cut),
    unseen: filter(engine, table, held),
  });
  return {
    split: { by: "time", dates, ...(earlier.length > 0 && { folds: earlier.length + 1 }) },
    all: table,
    validation: [...earlier, { from: dates[0], to: dates[1] }].map((period) =>
      holdout(period.from, and(from(period.from), not(from(period.to)))),
    ),
    test: holdout(dates[1], from(dates[1])),
  };
}

/** Each row gets a place from 0 to 1: its session's, or else its turn within its class, so that all parts have both classes. */
async function splitAtRandom(
  engine: Engine,
  table: Table,
  size: number,
  folds: number,
  seed: number,
): Promise<{ parts: SplitParts<Table>; unit: string }> {
  const sql = (expr: Expr) => toSql(expr, engine.dialect);
  const list = coalesce(roleOf.session, roleOf.query);
  const query = `SELECT count(DISTINCT ${sql(list)}) AS sessions FROM ${filter(engine, table, isExample).sql}`;
  const bySession = (await fetchRows<{ sessions: number }>(engine, query))[0].sessions >= ENOUGH_SESSIONS;
  const inClass = `PARTITION BY ${roleName("label")}`;
  const place = bySession
    ? sql(divide(scramble(coalesce(hashText(list), ordinal), seed), SCRAMBLE_RANGE))
    : `(row_number() OVER (${inClass} ORDER BY ${sql(scramble(ordinal, seed))}, ${ORDINAL}) - 5e-1) / count(*) OVER (${inClass})`;
  const placed = await materialize(engine, {
    ...table,
    sql: `(SELECT *, ${place} AS _2place FROM ${table.sql} ORDER BY ${ORDINAL})`,
    ordered: engine.keepsOrder,
  });
  const before = (turn: number) => less(column("_2place", "number"), turn * size);
  const rows = (test: Condition) => withColumns(engine, filter(engine, placed, test), {});
  const holdout = (turn: number): Holdout<Table> => ({
    known: rows(and(not(before(1)), or(before(turn), not(before(turn + 1))))),
    unseen: rows(and(not(before(turn)), before(turn + 1))),
  });
  const validation = Array.from({ length: folds }, (_, fold) => holdout(fold + 1));
  return {
    parts: { split: { by: "random", size }, all: table, validation, test: holdout(0) },
    unit: bySession ? "sessions" : "rows",
  };
}
