// The range, quantiles and histogram of each column of numbers or times.

import { RecsmithError } from "../base/errors.ts";
import { groupBy, mapValues } from "../base/grouping.ts";
import { quiet, type Run } from "../base/run.ts";
import type { Engine, Table } from "../engine/engine.ts";
import { fetchRows } from "../engine/query.ts";
import { readColumns } from "../io/columns.ts";
import type { InputFile } from "../io/input-files.ts";
import type { Guess } from "../io/kinds.ts";
import type { Spread } from "./report.ts";

const STEPS = 12;
const LEVELS = { p25: 0.25, median: 0.5, p75: 0.75, p99: 0.99 };

type Wanted = Pick<Guess, "name" | "from" | "kind">;

/** By name. A column that cannot be read as its kind has none. */
export async function spreadsOf(
  engine: Engine,
  files: readonly InputFile[],
  all: readonly Wanted[],
  run: Run,
): Promise<Map<string, Spread<number> | Spread<string>>> {
  const columns = all.filter(({ kind }) => ["number", "integer", "time"].includes(kind));
  if (columns.length === 0) return new Map();
  const named = <Value>(of: (column: Wanted) => Value) =>
    Object.fromEntries(columns.map((one, place) => [`c${place}`, of(one)]));
  const table = await readColumns(
    engine,
    files,
    named(({ kind }) => kind),
    named(({ from }) => from),
    quiet(run),
  ).catch((error) => {
    if (!(error instanceof RecsmithError)) throw error;
  });
  if (table) return measured(engine, table, columns);
  if (columns.length === 1) return new Map();
  const half = columns.length >> 1;
  return new Map([
    ...(await spreadsOf(engine, files, columns.slice(0, half), run)),
    ...(await spreadsOf(engine, files, columns.slice(half), run)),
  ]);
}

/** The columns are put one under another, so any number of them take two queries. */
async function measured(
  engine: Engine,
  { sql }: Table,
  columns: readonly Wanted[],
): Promise<Map<string, Spread<number> | Spread<string>>> {
  const { dialect } = engine;
  const list = dialect.list(columns.map((_, place) => `CAST(c${place} AS DOUBLE)`));
  const cells = `(SELECT * FROM (SELECT ${dialect.explode("cells", "cell", "place")} FROM (SELECT ${list} AS cells FROM ${sql})) WHERE cell IS NOT NULL)`;
  const quantiles = Object.entries(LEVELS).map(
    ([name, level]) => `${dialect.quantile("cell", level, Object.values(LEVELS)).nearest} AS ${name}`,
  );
  const ranges = await engine.store(
    `SELECT place, min(cell) AS low, ${quantiles}, max(cell) AS high FROM ${cells} GROUP BY place`,
  );
  const step = `CASE WHEN high > low THEN least(floor(${STEPS} * ((cell / 2 - low / 2) / (high / 2 - low / 2))), ${STEPS - 1}) ELSE 0 END`;
  const counts = await fetchRows<Record<string, number>>(
    engine,
    `SELECT place, ${step} AS step, count(*) AS n FROM ${cells} AS l JOIN ${ranges} AS r USING (place) GROUP BY 1, 2`,
  );
  const byPlace = groupBy(counts, ({ place }) => place);
  const found = await fetchRows<Record<string, number>>(engine, `SELECT * FROM ${ranges} ORDER BY place`);
  return new Map(
    found.map(({ place, low, p25, median, p75, p99, high }) => {
      const { name, kind } = columns[place - 1];
      const histogram = new Array<number>(high > low ? STEPS : 1).fill(0);
      for (const { step: own, n } of byPlace.get(place) ?? []) histogram[own] = n;
      const figures = { min: low, p25, median, p75, p99, max: high };
      return [
        name,
        kind === "time"
          ? {
              ...(mapValues(figures, (time) => new Date(time).toISOString()) as Record<keyof typeof figures, string>),
              histogram,
            }
          : { ...figures, histogram },
      ] as const;
    }),
  );
}
