// Negatives for a log that has only positives: copies of each positive, with an item that its user has no event with.
//
// The item is a donor row's. In a timed log the donor is no later than the positive, so a negative is never an item
// that was not yet on offer, nor drawn by a popularity that was still to come.

import type { Arrays } from "../../base/arrays.ts";
import { RecsmithError } from "../../base/errors.ts";
import { option } from "../../base/option-names.ts";
import type { Run } from "../../base/run.ts";
import { counted, listed, quoted } from "../../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../../engine/engine.ts";
import { countWhere, fetchRows, fetchSample, filter, ordinal, select } from "../../engine/query.ts";
import { add, multiply, scramble } from "../../expr/arithmetic.ts";
import { and, asInteger, coalesce, greater, isNull, not } from "../../expr/conditions.ts";
import { rewrite } from "../../expr/rewrite.ts";
import { toSql } from "../../expr/sql.ts";
import { type Batch, type Column, column, type Expr, literal, type Schema } from "../../expr/tree.ts";
import { inferLabelRules, type LabelRules, labelColumns } from "../labels.ts";
import { roleName, roleOf, withRoles } from "./rows.ts";
import type { ExampleRules, Negatives } from "./rules.ts";

/** Draws for each negative that is wanted. The spare ones replace those that hit the user's own items. */
const DRAWS = 3;
const [USER, ITEM, TIME, LABEL, QUERY] = (["user", "item", "time", "label", "query"] as const).map(roleName);

/** What negatives were drawn from, with the columns that describe an item: each item once, or a sample of the positives. */
export interface Pool {
  readonly schema: Schema;
  readonly rows: Batch;
}

const MOST_POOLED = 200_000;

export const packPool = ({ schema, rows }: Pool): Arrays => ({
  schema: [schema],
  ...Object.fromEntries(Object.values(rows.columns).entries()),
});

export function unpackPool(arrays: Arrays): Pool {
  const [schema] = arrays.schema as Schema[];
  const columns = Object.fromEntries(Object.keys(schema).map((name, place) => [name, arrays[place] as Column]));
  return { schema, rows: { length: arrays[0].length, columns } };
}

const orderOf = ({ roles }: ExampleRules): string =>
  roles.time ? `ORDER BY ${TIME}, ${ORDINAL}` : `ORDER BY ${ORDINAL}`;

/** Of a table whose negatives have been drawn. */
export async function poolOf(
  engine: Engine,
  examples: Table,
  rules: ExampleRules,
  { by }: Required<Negatives>,
): Promise<Pool> {
  const kept = filter(engine, examples, roleOf.label);
  const schema = Object.fromEntries(
    [ITEM, ...(await itemColumns(engine, kept.sql, rules))].map((name) => [name, examples.schema[name]]),
  );
  const firsts = `(SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY ${ITEM} ${orderOf(rules)}) AS _2turn FROM ${kept.sql}) WHERE _2turn = 1)`;
  const { length, columns } = await fetchSample(
    engine,
    { schema, sql: by === "popularity" ? kept.sql : firsts },
    by === "popularity" ? MOST_POOLED : Number.POSITIVE_INFINITY,
  );
  return { schema, rows: { length, columns } };
}

/** Gives each positive its negatives. With a `pool`, these are later rows, and draw from it too. */
export async function sampleNegatives(
  engine: Engine,
  rows: Table,
  rules: ExampleRules,
  { count, by }: Required<Negatives>,
  labelRules: LabelRules,
  run: Run,
  pool?: Pool,
): Promise<Table> {
  const { name } = engine.dialect;
  const kept = await engine.store(`SELECT * FROM ${(await keepPositives(engine, rows, rules, labelRules, run)).sql}`);
  const borrowed = pool
    ? Object.keys(pool.schema).filter((field) => field in rows.schema)
    : [ITEM, ...(await itemColumns(engine, kept, rules))];
  const own = `SELECT ${[ORDINAL, TIME, ...borrowed].map(name)} FROM ${kept}`;
  // The pool's rows come before every other, in place and in time.
  const pooled = pool && (await engine.load(pool.schema, [pool.rows]));
  const donors = pooled
    ? `(${own} UNION ALL SELECT ${ORDINAL} - ${pool.rows.length}, -9e15, ${borrowed.map(name)} FROM ${pooled.sql})`
    : `(${own})`;
  const order = orderOf(rules);
  const firsts = `(SELECT *, ${by === "popularity" ? "true" : `row_number() OVER (PARTITION BY ${ITEM} ${order}) = 1`} AS _2eligible FROM ${donors})`;
  const eligible = (frame: string) => `count(CASE WHEN _2eligible THEN 1 END) OVER (${frame})`;
  const placed = await engine.store(
    `SELECT *, ${eligible(order)} - 1 AS _2place, ${eligible(rules.roles.time ? `ORDER BY ${TIME}` : "")} AS _2pool FROM ${firsts}`,
  );
  const drawing = `(SELECT ${ORDINAL}, ${USER}, ours.${TIME}, _2pool FROM ${kept} AS ours JOIN ${placed} USING (${ORDINAL}))`;
  const turns = Array.from({ length: DRAWS * count }, (_, turn) => turn);
  const luck = scramble(asInteger(add(multiply(ordinal, turns.length), column("_2turn", "integer"))), run.seed);
  const tries = `(SELECT ${ORDINAL}, ${USER}, ${TIME}, _2pool, ${engine.dialect.explode(engine.dialect.list(turns.map(String)), "_2turn", "_2position")} FROM ${drawing})`;
  const draws = `(SELECT *, ${toSql(luck, engine.dialect)} % _2pool AS _2drawn FROM ${tries})`;
  const allowed = `(SELECT draws.${ORDINAL} AS own, min(donor.${ORDINAL}) AS donor, min(_2turn) AS turn,
    min(draws.${USER}) AS who, donor.${ITEM} AS what, min(draws.${TIME}) AS moment FROM ${draws} AS draws
    JOIN ${placed} AS donor ON donor._2eligible AND donor._2place = _2drawn
    WHERE NOT EXISTS (SELECT 1 FROM ${rows.sql} AS met WHERE met.${USER} = draws.${USER} AND met.${ITEM} = donor.${ITEM})
    GROUP BY own, donor.${ITEM})`;
  const copies = `(SELECT *, row_number() OVER (PARTITION BY own ORDER BY turn) AS copy FROM ${allowed})`;
  // A pair drawn twice would be a sure negative the second time, so only its first draw stays.
  const once = `(SELECT *, row_number() OVER (PARTITION BY who, what ORDER BY moment, own) AS again FROM ${copies} WHERE copy <= ${count})`;
  const pairs = `(SELECT own, donor, copy FROM ${once} WHERE again = 1
    UNION ALL SELECT ${ORDINAL}, ${ORDINAL}, 0 FROM ${kept})`;
  // A positive and its negatives are one list, which a split keeps whole.
  const made = new Map([
    [LABEL, "pairs.copy = 0"],
    [QUERY, `CAST(pairs.own AS ${engine.dialect.type("text")})`],
  ]);
  const list = Object.keys(rows.schema).map(
    (field) =>
      `${made.get(field) ?? `${borrowed.includes(field) ? "theirs" : "ours"}.${name(field)}`} AS ${name(field)}`,
  );
  const sql = await engine.store(`SELECT pairs.own * ${count + 1} + pairs.copy AS ${ORDINAL}, ${list.join(", ")}
    FROM ${pairs} AS pairs JOIN ${kept} AS ours ON ours.${ORDINAL} = pairs.own JOIN ${placed} AS theirs ON theirs.${ORDINAL} = pairs.donor
    ORDER BY 1`);

  const moved = borrowed.slice(1).map(quoted);
  run.onNote(
    `Each positive gets up to ${counted(count, "negative")}, drawn ${by === "uniform" ? "uniformly" : "by popularity"}, so probabilities are relative to that ratio. A negative takes ${listed(moved) || "its item"} from another row. Change with ${option("negatives")}.`,
  );
  return { sql, schema: rows.schema, ordered: engine.keepsOrder };
}

async function keepPositives(
  engine: Engine,
  rows: Table,
  { roles }: ExampleRules,
  given: LabelRules,
  run: Run,
): Promise<Table> {
  const present = (["event", "rating", "weight"] as const).filter((role) => role in roles);
  const needed = [roleOf.item, ...(roles.time ? [roleOf.time] : []), ...(roles.event ? [roleOf.event] : [])];
  const complete = and(not(isNull(roleOf.user)), ...needed.map((value) => not(isNull(value))));
  const inferred = select(engine, rows, Object.fromEntries(present.map((role) => [role, roleOf[role]])), complete);
  const { quantity } = labelColumns(inferred.schema, await inferLabelRules(engine, inferred, given, run));
  const byRole = rewrite({ quantity }, ({ op, param }) =>
    op === "column" ? roleOf[param as (typeof present)[number]] : undefined,
  );
  const isPositive = coalesce(and(complete, greater(byRole.quantity as Expr<"number">, 0)), false);
  const { positive, others } = await countWhere(engine, rows, { positive: isPositive, others: not(isPositive) });
  if (positive === 0)
    throw new RecsmithError(
      `No row is a positive with a user and an item. Check ${option("columns")}, ${option("events")} and ${option("minRating")}.`,
    );
  if (others > 0) run.onNote(`Skipped ${counted(others, "row")}: not positive, or with no user, item or time.`);
  return withRoles(engine, filter(engine, rows, isPositive), { label: literal(true, "boolean") });
}

/** An item's value must agree this much more often than by chance, between two users' rows, to be the item's own. */
const LEAST_AGREEMENT = 0.3;

/** The columns that describe the item, such as its price. Left with the positive, they would give its negatives away. */
async function itemColumns(engine: Engine, kept: string, { schema, from, roles }: ExampleRules): Promise<string[]> {
  const { item, user, time, session, event } = roles;
  const names = Object.keys(schema).filter((field) => ![user, time, session, event].includes(`${from[field]}`));
  const shuffled = toSql(scramble(ordinal, 0), engine.dialect);
  const agreement = (field: string, window: string) => {
    const cell = engine.dialect.name(field);
    const other = `lag(${cell}) OVER (${window})`;
    const alike = schema[field] === "number" ? "corr(value, other)" : "NULL";
    return `(SELECT greatest(avg(CASE WHEN value IS NOT DISTINCT FROM other THEN 1 ELSE 0 END), coalesce(nullif(${alike}, 'NaN'), 0))
      FROM (SELECT ${cell} AS value, ${other} AS other, lag(${USER}) OVER (${window}) <> ${USER} AS paired FROM ${kept}) WHERE paired)`;
  };
  const own: string[] = [];
  for (const field of names) {
    const query = `SELECT ${agreement(field, `PARTITION BY ${ITEM} ORDER BY ${shuffled}, ${ORDINAL}`)} AS within, ${agreement(field, `ORDER BY ${shuffled}, ${ORDINAL}`)} AS chance`;
    const [{ within, chance }] = await fetchRows<Record<string, number>>(engine, query);
    if (from[field] === item || within - chance > LEAST_AGREEMENT * (1 - chance)) own.push(field);
  }
  return own;
}
