// Negatives for a log that has only positives: copies of each positive, with an item that its user has no event with.
//
// The item is a donor row's. In a timed log the donor is no later than the positive, so a negative is never an item
// that was not yet on offer, nor drawn by a popularity that was still to come.

import { RecsmithError } from "../../base/errors.ts";
import type { Run } from "../../base/run.ts";
import { counted, listed, quoted } from "../../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../../engine/engine.ts";
import { countWhere, fetchRows, filter, ordinal, select } from "../../engine/query.ts";
import { add, multiply, scramble } from "../../expr/arithmetic.ts";
import { and, asInteger, coalesce, greater, isNull, not } from "../../expr/conditions.ts";
import { rewrite } from "../../expr/rewrite.ts";
import { toSql } from "../../expr/sql.ts";
import { column, type Expr, literal } from "../../expr/tree.ts";
import { inferLabelRules, type LabelRules, labelColumns } from "../labels.ts";
import { roleName, roleOf, withRoles } from "./rows.ts";
import type { ExampleRules, Negatives } from "./rules.ts";

/** Draws for each negative that is wanted. The spare ones replace those that hit the user's own items. */
const DRAWS = 3;
const [USER, ITEM, TIME, LABEL, QUERY] = (["user", "item", "time", "label", "query"] as const).map(roleName);

export async function sampleNegatives(
  engine: Engine,
  rows: Table,
  rules: ExampleRules,
  { count, by }: Required<Negatives>,
  likes: LabelRules,
  run: Run,
): Promise<Table> {
  const { name } = engine.dialect;
  const positives = await engine.store(`SELECT * FROM ${(await keepLikes(engine, rows, rules, likes, run)).sql}`);
  const borrowed = [ITEM, ...(await itemColumns(engine, positives, rules))];
  const order = rules.roles.time ? `ORDER BY ${TIME}, ${ORDINAL}` : `ORDER BY ${ORDINAL}`;
  const firsts = `(SELECT *, ${by === "popularity" ? "true" : `row_number() OVER (PARTITION BY ${ITEM} ${order}) = 1`} AS _2eligible FROM ${positives})`;
  const eligible = (frame: string) => `count(CASE WHEN _2eligible THEN 1 END) OVER (${frame})`;
  const placed = await engine.store(
    `SELECT *, ${eligible(order)} - 1 AS _2place, ${eligible(rules.roles.time ? `ORDER BY ${TIME}` : "")} AS _2pool FROM ${firsts}`,
  );

  const turns = Array.from({ length: DRAWS * count }, (_, turn) => turn);
  const luck = scramble(asInteger(add(multiply(ordinal, turns.length), column("_2turn", "integer"))), run.seed);
  const tries = `(SELECT ${ORDINAL}, ${USER}, ${TIME}, _2pool, ${engine.dialect.explode(engine.dialect.list(turns.map(String)), "_2turn", "_2position")} FROM ${placed})`;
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
    UNION ALL SELECT ${ORDINAL}, ${ORDINAL}, 0 FROM ${positives})`;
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
    FROM ${pairs} AS pairs JOIN ${positives} AS ours ON ours.${ORDINAL} = pairs.own JOIN ${positives} AS theirs ON theirs.${ORDINAL} = pairs.donor
    ORDER BY 1`);

  const moved = borrowed.slice(1).map(quoted);
  run.onNote(
    `Each positive gets up to ${counted(count, "negative")}, drawn ${by === "uniform" ? "uniformly" : "by popularity"}, so probabilities are relative to that ratio. A negative takes ${listed(moved) || "its item"} from another row. Change with --negatives.`,
  );
  return { sql, schema: rows.schema, ordered: !engine.cluster };
}

async function keepLikes(
  engine: Engine,
  rows: Table,
  { roles }: ExampleRules,
  given: LabelRules,
  run: Run,
): Promise<Table> {
  const present = (["event", "rating", "weight"] as const).filter((role) => role in roles);
  const needed = [roleOf.item, ...(roles.time ? [roleOf.time] : []), ...(roles.event ? [roleOf.event] : [])];
  const complete = and(not(isNull(roleOf.user)), ...needed.map((value) => not(isNull(value))));
  const judged = select(engine, rows, Object.fromEntries(present.map((role) => [role, roleOf[role]])), complete);
  const { amount } = labelColumns(judged.schema, await inferLabelRules(engine, judged, given, run));
  const byRole = rewrite({ amount }, ({ op, param }) =>
    op === "column" ? roleOf[param as (typeof present)[number]] : undefined,
  );
  const isLike = coalesce(and(complete, greater(byRole.amount as Expr<"number">, 0)), false);
  const { liked, others } = await countWhere(engine, rows, { liked: isLike, others: not(isLike) });
  if (liked === 0)
    throw new RecsmithError("No row is a like with a user and an item. Check --columns, --events and --min-rating.");
  if (others > 0) run.onNote(`Skipped ${counted(others, "row")}: not a like, or with no user, item or time.`);
  return withRoles(engine, filter(engine, rows, isLike), { label: literal(true, "boolean") });
}

/** An item's value must agree this much more often than by chance, between two users' rows, to be the item's own. */
const LEAST_AGREEMENT = 0.3;

/** The columns that describe the item, such as its price. Left with the positive, they would give its negatives away. */
async function itemColumns(
  engine: Engine,
  positives: string,
  { schema, from, roles }: ExampleRules,
): Promise<string[]> {
  const { item, user, time, session, event } = roles;
  const names = Object.keys(schema).filter((field) => ![user, time, session, event].includes(`${from[field]}`));
  const shuffled = toSql(scramble(ordinal, 0), engine.dialect);
  const agreement = (field: string, window: string) => {
    const cell = engine.dialect.name(field);
    const other = `lag(${cell}) OVER (${window})`;
    const alike = schema[field] === "number" ? "corr(value, other)" : "NULL";
    return `(SELECT greatest(avg(CASE WHEN value IS NOT DISTINCT FROM other THEN 1 ELSE 0 END), coalesce(nullif(${alike}, 'NaN'), 0))
      FROM (SELECT ${cell} AS value, ${other} AS other, lag(${USER}) OVER (${window}) <> ${USER} AS paired FROM ${positives}) WHERE paired)`;
  };
  const own: string[] = [];
  for (const field of names) {
    const query = `SELECT ${agreement(field, `PARTITION BY ${ITEM} ORDER BY ${shuffled}, ${ORDINAL}`)} AS within, ${agreement(field, `ORDER BY ${shuffled}, ${ORDINAL}`)} AS chance`;
    const [{ within, chance }] = await fetchRows<Record<string, number>>(engine, query);
    if (from[field] === item || within - chance > LEAST_AGREEMENT * (1 - chance)) own.push(field);
  }
  return own;
}
