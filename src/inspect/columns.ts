import { type FoundRoles, ROLE_KINDS, ROLES } from "../dataset/roles.ts";
import { type Engine, ORDINAL, type Table } from "../engine/engine.ts";
import { fetchRows, ordinal, select, union } from "../engine/query.ts";
import { add } from "../expr/arithmetic.ts";
import { spell } from "../expr/text.ts";
import { column, retyped } from "../expr/tree.ts";
import { withoutMarks } from "../io/cells.ts";
import { findColumn, hasColumn, type InputFile } from "../io/input-files.ts";
import { guessKinds } from "../io/kinds.ts";
import type { ColumnProfile, LabelRates } from "./report.ts";

const FIRST_ROWS = 100;
const EXAMPLES = 3;
const MOST_GROUPS = 20;

/** The columns that every file has, as text, under the names c0, c1, … Those of the roles are counted as they were `read`. */
export async function profileColumns(
  engine: Engine,
  files: readonly InputFile[],
  roles: FoundRoles,
  read: Table,
): Promise<{ columns: ColumnProfile[]; texts: Table }> {
  const guesses = (await guessKinds(engine, files)).filter(({ from }) => files.every((file) => hasColumn(file, from)));
  let before = 0;
  const texts = union(
    files.map((file) => {
      const cells = guesses.map(({ from }, place) => {
        const own = `c${findColumn(file, from)}`;
        return [`c${place}`, withoutMarks(spell(column(own, file.table.schema[own])))];
      });
      before += file.rows;
      return select(engine, file.table, {
        ...Object.fromEntries(cells),
        [ORDINAL]: retyped(add(ordinal, before - file.rows), "integer"),
      });
    }),
  ) as Table;
  const first = await fetchRows(
    engine,
    `SELECT * FROM ${texts.sql} WHERE ${ORDINAL} < ${FIRST_ROWS} ORDER BY ${ORDINAL}`,
  );
  const columns: ColumnProfile[] = [];
  for (const [place, { name, from, kind }] of guesses.entries()) {
    const role = ROLES.find((one) => roles[one] === from);
    const cells =
      role && role in read.schema
        ? `${engine.dialect.name(role)} AS cell FROM ${read.sql}`
        : `c${place} AS cell FROM ${texts.sql}`;
    const query = `SELECT count(*) - count(cell) AS missing, count(DISTINCT cell) AS kinds FROM (SELECT ${cells})`;
    const [{ missing, kinds }] = await fetchRows<Record<string, number>>(engine, query);
    const examples = [...new Set(first.flatMap((row) => (row[`c${place}`] as string | null) ?? []))].slice(0, EXAMPLES);
    columns.push({ name, kind: role ? ROLE_KINDS[role] : kind, role, missing, distinct: kinds, examples });
  }
  return { columns, texts };
}

/** `outcomes` has an `outcome` for each row of the `texts`, and `places` are the columns to group by. */
export async function ratesBy(
  engine: Engine,
  texts: Table,
  outcomes: Table,
  places: readonly number[],
): Promise<Omit<LabelRates, "by">> {
  const keys = places.map((place) => `c${place}`);
  const found = await fetchRows<Record<string, string | null> & { rows: number; rate: number; total: number }>(
    engine,
    `SELECT ${keys}, count(*) AS rows, avg(outcome) AS rate, CAST(sum(count(*)) OVER () AS DOUBLE) AS total FROM ${texts.sql} JOIN ${outcomes.sql} USING (${ORDINAL})
      WHERE outcome IS NOT NULL GROUP BY ${keys} ORDER BY count(*) DESC, ${keys} LIMIT ${MOST_GROUPS}`,
  );
  const groups = found.map((row) => ({ values: keys.map((key) => row[key]), rows: row.rows, rate: row.rate }));
  return { groups, otherRows: groups.reduce((left, { rows }) => left - rows, found[0]?.total ?? 0) };
}
