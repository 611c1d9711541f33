import { withoutMarks } from "../data/read/cells.ts";
import { guessKinds } from "../data/read/kinds.ts";
import { findColumn, hasColumn, type Sheet } from "../data/read/sheets.ts";
import { type FoundRoles, ROLE_KINDS, ROLES } from "../data/roles.ts";
import { type Engine, ORDINAL, type Table } from "../engine/engine.ts";
import { fetchRows, ordinal, select, union } from "../engine/query.ts";
import { add } from "../expr/arithmetic.ts";
import { spell } from "../expr/text.ts";
import { column, retyped } from "../expr/tree.ts";
import type { ColumnProfile, LabelRates } from "./report.ts";

const [FIRST_ROWS, EXAMPLES, MOST_GROUPS] = [100, 3, 20];

/** The columns that every file has, as text, under the names c0, c1, … Those of the roles are counted as they were `read`. */
export async function profileColumns(
  engine: Engine,
  sheets: readonly Sheet[],
  roles: FoundRoles,
  read: Table,
): Promise<{ columns: ColumnProfile[]; texts: Table }> {
  const guesses = (await guessKinds(engine, sheets)).filter(({ from }) =>
    sheets.every((sheet) => hasColumn(sheet, from)),
  );
  let before = 0;
  const texts = union(
    sheets.map((sheet) => {
      const cells = guesses.map(({ from }, place) => {
        const own = `c${findColumn(sheet, from)}`;
        return [`c${place}`, withoutMarks(spell(column(own, sheet.table.schema[own])))];
      });
      before += sheet.rows;
      return select(engine, sheet.table, {
        ...Object.fromEntries(cells),
        [ORDINAL]: retyped(add(ordinal, before - sheet.rows), "integer"),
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
