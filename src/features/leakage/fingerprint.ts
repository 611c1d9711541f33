// Telling the training table from others, in any row order and from any file format, without hashing every cell.
//
// Every row adds a cheap digest: its numbers, and each text's last character. Some thousands of rows,
// chosen by that digest, also add an MD5 of their whole text. In a small table all do. The sums are of integers, in
// SQL that means the same on every engine. Saved plans hold them, so any change here is a change of format.

import type { Engine, Table } from "../../engine/engine.ts";
import { fetchRows } from "../../engine/query.ts";
import type { Dialect } from "../../expr/dialect.ts";
import { SCRAMBLE_RANGE } from "../../expr/primitives/numbers.ts";
import { isList, isTextual, type Kind } from "../../expr/tree.ts";

const HASHED_ROWS = 20_000;

/** One fingerprint for each set of columns. */
export async function fingerprints(
  engine: Engine,
  table: Table,
  rows: number,
  sets: readonly (readonly string[])[],
): Promise<string[]> {
  const { dialect } = engine;
  const names = [...new Set(sets.flat())].sort();
  const cells = names.map((name) => cellSql(dialect.name(name), table.schema[name], dialect));
  const digests = sets.map((set, place) => {
    const terms = set.toSorted().map((name, order) => `_${names.indexOf(name)}cell * ${7919 ** (order % 3) + order}`);
    return `(${["0", ...terms].join(" + ")}) % ${SCRAMBLE_RANGE} AS _${place}row`;
  });
  const sums = sets.flatMap((set, place) => {
    const mixed = `_${place}row * _${place}row % ${SCRAMBLE_RANGE}`;
    const text = ["''", ...set.toSorted().map((name) => `coalesce(${cells[names.indexOf(name)].text}, '')`)].join(
      " || '|' || ",
    );
    const hash = `CASE WHEN ${mixed} % ${Math.ceil(rows / HASHED_ROWS)} = 0 THEN ${dialect.fromHex(`substr(md5(${text}), 1, 6)`)} END`;
    return [`${dialect.exactSum(mixed)} AS cheap${place}`, `${dialect.exactSum(hash)} AS hashed${place}`];
  });
  const digested = `SELECT *${cells.map(({ digest }, place) => `, coalesce(CAST(${digest} AS BIGINT), -1) AS _${place}cell`).join("")} FROM ${table.sql}`;
  const query = `SELECT ${sums.join(", ")} FROM (SELECT *, ${digests.join(", ")} FROM (${digested}))`;
  const [totals] = await fetchRows(engine, query);
  return sets.map((_, place) => `${totals[`cheap${place}`]}-${totals[`hashed${place}`]}`);
}

/** A cell as text and as a whole number. Engines spell doubles differently, so those are taken to 1/1024 as integers. */
function cellSql(cell: string, kind: Kind, dialect: Dialect): { text: string; digest: string } {
  const spelled = (value: string) => `CAST(${value} AS ${dialect.type("text")})`;
  if (isTextual(kind)) return { text: cell, digest: `ascii(substr(${cell}, -1))` };
  if (isList(kind)) return { text: dialect.spellList(cell), digest: "1" };
  const scaled = `CASE WHEN ${cell} IS NOT NULL THEN floor(greatest(-9e15, least(9e15, ${cell} * 1024e0))) END`;
  const whole = `CAST(${kind === "number" ? scaled : cell} AS BIGINT)`;
  return { text: spelled(whole), digest: `${whole} % ${SCRAMBLE_RANGE}` };
}
