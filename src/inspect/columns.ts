import type { Run } from "../base/run.ts";
import { type FoundRoles, ROLE_KINDS, ROLES } from "../dataset/roles.ts";
import { type Engine, ORDINAL, type Table } from "../engine/engine.ts";
import { fetchBatch, fetchRows, filter, inOrder, ordinal, select } from "../engine/query.ts";
import { less } from "../expr/conditions.ts";
import { toSql } from "../expr/sql.ts";
import { column } from "../expr/tree.ts";
import { isMissingMark, MISSING, withoutMarks } from "../io/cells.ts";
import { type ColumnRef, hasColumn, type InputFile } from "../io/input-files.ts";
import { guessKinds } from "../io/kinds.ts";
import { stackedTexts } from "../io/stack.ts";
import type { ColumnProfile, LabelRates } from "./report.ts";
import { spreadsOf } from "./spread.ts";

const FIRST_ROWS = 100;
const EXAMPLES = 3;
const MOST_GROUPS = 20;

/** The columns that every file has, as text, under the names c0, c1, … Those of the roles are counted as they were `read`. */
export async function profileColumns(
  engine: Engine,
  files: readonly InputFile[],
  roles: FoundRoles,
  read: Table,
  run: Run,
): Promise<{ columns: ColumnProfile[]; texts: Table }> {
  const guesses = (await guessKinds(engine, files)).filter(({ from }) => files.every((file) => hasColumn(file, from)));
  const texts = await stackedTexts(
    engine,
    files,
    guesses.map(({ from }) => from),
  );
  const top = filter(engine, texts, less(ordinal, FIRST_ROWS));
  const first = await fetchBatch(engine, inOrder(top, Object.keys(texts.schema)), texts.schema);
  const roleOf = (from: ColumnRef) => ROLES.find((one) => roles[one] === from);
  const others = guesses.flatMap(({ from }, place) => (`${roleOf(from)}` in read.schema ? [] : `c${place}`));
  const counts = await countTexts(engine, texts, others);
  const kinds = guesses.map((guess) => {
    const role = roleOf(guess.from);
    return role ? { ...guess, kind: ROLE_KINDS[role] } : guess;
  });
  const spreads = await spreadsOf(engine, files, kinds, run);
  const columns: ColumnProfile[] = [];
  for (const [place, { name, from, kind }] of kinds.entries()) {
    const role = roleOf(from);
    const { missing, distinct } =
      role && role in read.schema ? await countValues(engine, read, role) : (counts.get(`c${place}`) as Counts);
    const cells = [...new Set(first.columns[`c${place}`] as readonly (string | null)[])];
    const examples = cells.filter((cell): cell is string => cell !== null && !MISSING.test(cell)).slice(0, EXAMPLES);
    columns.push({ name, kind, role, missing, distinct, examples, spread: spreads.get(name) });
  }
  return { columns, texts };
}

type Counts = Pick<ColumnProfile, "missing" | "distinct">;

async function countValues(engine: Engine, { sql }: Table, name: string): Promise<Counts> {
  const { name: quoted } = engine.dialect;
  const list = `count(*) - count(${quoted(name)}) AS missing, count(DISTINCT ${quoted(name)}) AS ${quoted("distinct")}`;
  return (await fetchRows<Counts>(engine, `SELECT ${list} FROM ${sql}`))[0];
}

/** One query for any number of columns, which are put one under another. Only distinct texts are tested for marks. */
async function countTexts(engine: Engine, { sql }: Table, names: readonly string[]): Promise<Map<string, Counts>> {
  if (names.length === 0) return new Map();
  const { dialect } = engine;
  const cells = `SELECT ${dialect.explode("cells", "cell", "position")} FROM (SELECT ${dialect.list(names)} AS cells FROM ${sql})`;
  const texts = `SELECT position, cell, count(*) AS n FROM (${cells}) GROUP BY position, cell`;
  const isMissing = `cell IS NULL OR ${toSql(isMissingMark(column("cell", "text")), dialect)}`;
  const counts = await fetchRows<Counts>(
    engine,
    `SELECT ${dialect.exactSum(`CASE WHEN ${isMissing} THEN n ELSE 0 END`)} AS missing, count(CASE WHEN NOT (${isMissing}) THEN 1 END) AS ${dialect.name("distinct")}
      FROM (${texts}) GROUP BY position ORDER BY position`,
  );
  return new Map(names.map((name, place) => [name, counts[place]]));
}

/** `outcomes` has an `outcome` for each row of the `texts`, and `places` are the columns to group by. */
export async function ratesBy(
  engine: Engine,
  texts: Table,
  outcomes: Table,
  places: readonly number[],
): Promise<Omit<LabelRates, "by">> {
  const keys = places.map((place) => `c${place}`);
  const keyed = select(engine, texts, Object.fromEntries(keys.map((key) => [key, withoutMarks(column(key, "text"))])));
  const found = await fetchRows<Record<string, string | null> & { rows: number; rate: number; total: number }>(
    engine,
    `SELECT ${keys}, count(*) AS rows, avg(outcome) AS rate, CAST(sum(count(*)) OVER () AS DOUBLE) AS total FROM ${keyed.sql} JOIN ${outcomes.sql} USING (${ORDINAL})
      WHERE outcome IS NOT NULL GROUP BY ${keys} ORDER BY count(*) DESC, ${keys} LIMIT ${MOST_GROUPS}`,
  );
  const groups = found.map((row) => ({ values: keys.map((key) => row[key]), rows: row.rows, rate: row.rate }));
  return { groups, otherRows: groups.reduce((left, { rows }) => left - rows, found[0]?.total ?? 0) };
}
