// Telling the training table from others, in any row order and from any file format, without hashing every cell.
//
// Every row adds a cheap digest: its numbers, and each text's last character. Some thousands of rows,
// chosen by that digest, also add an MD5 of their whole text. In a small table all do. The sums are of integers, in
// SQL that means the same on every engine.

import type { Engine, Table } from "../engine/engine.ts";
import { fetchRows } from "../engine/query.ts";
import { SCRAMBLE_RANGE } from "../expr/primitives/numbers.ts";
import { isList, isTextual } from "../expr/tree.ts";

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
  const cells = names.map((name) => {
    const [cell, kind] = [dialect.name(name), table.schema[name]];
    const whole =
      kind === "number"
        ? `CAST(floor(greatest(-9e15, least(9e15, ${cell} * 1024e0))) AS BIGINT)`
        : `CAST(${cell} AS BIGINT)`;
    const text = isTextual(kind)
      ? cell
      : `CAST(${isList(kind) ? cell : `CASE WHEN ${cell} IS NOT NULL THEN ${whole} END`} AS ${dialect.type("text")})`;
    const digest = isList(kind)
      ? "CAST(1 AS BIGINT)"
      : isTextual(kind)
        ? `CAST(ascii(substr(${cell}, -1)) AS BIGINT)`
        : `${whole} % ${SCRAMBLE_RANGE}`;
    return { text: `coalesce(${text}, '')`, digest: `CASE WHEN ${cell} IS NULL THEN -1 ELSE ${digest} END` };
  });
  const digests = sets.map((set, place) => {
    const terms = set.toSorted().map((name, order) => `_${names.indexOf(name)}cell * ${7919 ** (order % 3) + order}`);
    return `(${["0", ...terms].join(" + ")}) % ${SCRAMBLE_RANGE} AS _${place}row`;
  });
  const sums = sets.flatMap((set, place) => {
    const mixed = `_${place}row * _${place}row % ${SCRAMBLE_RANGE}`;
    const text = ["''", ...set.toSorted().map((name) => cells[names.indexOf(name)].text)].join(" || '|' || ");
    const hash = `CASE WHEN ${mixed} % ${Math.ceil(rows / HASHED_ROWS)} = 0 THEN ${dialect.fromHex(`substr(md5(${text}), 1, 6)`)} END`;
    return [`${dialect.exactSum(mixed)} AS cheap${place}`, `${dialect.exactSum(hash)} AS hashed${place}`];
  });
  const digested = `SELECT *${cells.map(({ digest }, place) => `, ${digest} AS _${place}cell`).join("")} FROM ${table.sql}`;
  const query = `SELECT ${sums.join(", ")} FROM (SELECT *, ${digests.join(", ")} FROM (${digested}))`;
  const [totals] = await fetchRows(engine, query);
  return sets.map((_, place) => `${totals[`cheap${place}`]}-${totals[`hashed${place}`]}`);
}
