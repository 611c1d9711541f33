// A float sum depends on the order of its terms, and so on threads and on the order of the rows. An integer sum does
// not. So values are scaled by a power of two and added as two 61-bit integers, which keeps 122 bits of the largest.

import type { Engine, Table } from "../../../engine/engine.ts";
import { project } from "../../../engine/project.ts";
import { fetchRows } from "../../../engine/query.ts";
import type { Expr } from "../../../expr/tree.ts";

/** From a column's SQL to the aggregate that adds it. */
export type Summer = (column: string) => string;

const BITS = 61;
const power = (exponent: number): string => (2 ** exponent).toExponential();

export async function summers(engine: Engine, table: Table, values: readonly Expr[]): Promise<Map<Expr, Summer>> {
  const { exactSum } = engine.dialect;
  const whole: Summer = (column) => exactSum(`CAST(${column} AS BIGINT)`);
  const found = new Map(values.map((value) => [value, whole]));
  const reals = [...found.keys()].filter(({ kind }) => kind !== "integer");
  if (reals.length === 0) return found;

  const { sql } = await project(engine, table, Object.fromEntries(reals.map((value, place) => [`v${place}`, value])));
  const list = reals.map(
    (_, place) => `max(abs(v${place})) AS largest${place}, max(v${place} - floor(v${place})) AS fraction${place}`,
  );
  const [range] = await fetchRows<Record<string, number | null>>(engine, `SELECT ${list.join(", ")} FROM ${sql}`);
  reals.forEach((value, place) => {
    const largest = range[`largest${place}`] ?? 0;
    if (!range[`fraction${place}`] && largest < 2 ** BITS) return;
    const scale = power(Math.min(1000, BITS - Math.ceil(Math.log2(largest))));
    found.set(value, (column) => {
      const high = `CAST(${column} * ${scale} AS BIGINT)`;
      const low = `CAST((${column} * ${scale} - ${high}) * ${power(BITS)} AS BIGINT)`;
      return `((${exactSum(high)} + ${exactSum(low)} / ${power(BITS)}) / ${scale})`;
    });
  });
  return found;
}
