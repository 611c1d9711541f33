// "Cart", "cart" and "cart." in one column are one type of event.

import { groupBy } from "../base/grouping.ts";
import type { Run } from "../base/run.ts";
import { listed, quoted } from "../base/words.ts";
import type { Engine, Table } from "../engine/engine.ts";
import { fetchRows, select } from "../engine/query.ts";
import { equal, when } from "../expr/conditions.ts";
import { column, columnsOf, literal, type Textual } from "../expr/tree.ts";

const MOST_SPELLINGS = 1000;

export const plainType = (type: string): string =>
  type.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").replace(/\.$/, "");

export const spelledAs = (known: readonly string[], type: string): string =>
  known.includes(type) ? type : (known.find((one) => plainType(one) === plainType(type)) ?? type);

/** The table with each type spelt in one way: as among the `known`, or else in its commonest. */
export async function withOneSpelling<Read extends Table>(
  engine: Engine,
  table: Read,
  name: string,
  known: readonly string[],
  run: Run,
): Promise<Read> {
  const cell = engine.dialect.name(name);
  const query = `SELECT ${cell} AS spelling FROM ${table.sql} WHERE ${cell} IS NOT NULL GROUP BY ${cell} ORDER BY count(*) DESC, spelling LIMIT ${MOST_SPELLINGS}`;
  const found = (await fetchRows<{ spelling: string }>(engine, query)).map(({ spelling }) => spelling);
  const usual = groupBy([...known, ...found], plainType);
  const others = found
    .map((one) => [one, known.includes(one) ? one : (usual.get(plainType(one))?.[0] as string)])
    .filter(([one, first]) => one !== first);
  if (others.length === 0) return table;
  run.onNote(`Other spellings of an event type: ${listed(others.map((pair) => pair.map(quoted).join(" is ")))}.`);
  const own = column(name, "text");
  const one = others.reduce<Textual>((rest, [from, to]) => when(equal(own, from), literal(to, "text"), rest), own);
  return { ...table, ...select(engine, table, { ...columnsOf(table.schema), [name]: one }) };
}
