// Statistics in SQL. All that share a key become lookups in one table, and keys that summarize the same values share a scan.

import { groupBy, numbering } from "../../../base/grouping.ts";
import type { Engine, Table } from "../../../engine/engine.ts";
import { project } from "../../../engine/project.ts";
import { fetchBatch, fetchRows } from "../../../engine/query.ts";
import type { Dialect } from "../../../expr/dialect.ts";
import { lookup } from "../../../expr/lookup.ts";
import type { Batch } from "../../../expr/tree.ts";
import { type Expr, isList, literal } from "../../../expr/tree.ts";
import { CELL, curveThrough } from "../../fit/normal-score.ts";
import { groupedBy, idOf, type StatisticSpec, type VocabularySpec } from "../../nodes.ts";
import type { Fitted } from "../relation.ts";
import { type Summer, summers } from "./sums.ts";

/** The nodes that group by the same keys. Only a vocabulary can have several, or lists. */
interface Group {
  readonly keys: readonly Expr[];
  readonly nodes: readonly Expr[];
}

const isStatistic = ({ op }: Expr): boolean => op === "statistic";
const specOf = ({ param }: Expr) => param as StatisticSpec;
const columnOf = (expr: Expr): string => `s${idOf(expr)}`;
const isPlain = ({ keys }: Group): boolean => keys.length === 1 && !isList(keys[0].kind);
const isOverall = (group: Group): boolean => group.keys[0].op === "literal" && group.nodes.every(isStatistic);

export async function summarizeInSql(
  engine: Engine,
  table: Table,
  nodes: readonly Expr[],
): Promise<Map<number, Fitted>> {
  const results = new Map<number, Fitted>();
  for (const expr of nodes)
    if (expr.op === "normalScore") results.set(idOf(expr), curveThrough(await knotsOf(engine, table, expr), expr));
  const numberOf = numbering<Expr>();
  const byKeys = groupBy(
    nodes.filter((expr) => !results.has(idOf(expr))),
    (expr) => groupedBy(expr).map(numberOf).join(),
  );
  const groups = [...byKeys.values()].map((members) => ({ keys: groupedBy(members[0]), nodes: members }));
  const added = nodes.filter((expr) => isStatistic(expr) && ["sum", "mean"].includes(specOf(expr).of));
  const sums = await summers(
    engine,
    table,
    added.map(({ args }) => args[1]),
  );

  const workOf = (group: Group) => {
    const summarized = group.nodes.filter((expr) => isStatistic(expr) && expr.args[1].op !== "literal");
    return [...new Set(summarized.map((expr) => `${specOf(expr).of} ${numberOf(expr.args[1])}`))].sort().join();
  };
  for (const together of groupBy(groups, (group) => (isPlain(group) ? workOf(group) : group)).values()) {
    const summaries = isPlain(together[0])
      ? await summarize(engine, table, together, sums)
      : [await countValues(engine, table, together[0].keys)];
    for (const [place, group] of together.entries()) {
      for (const [id, fitted] of await finish(engine, group, summaries[place])) results.set(id, fitted);
    }
  }
  return results;
}

/** For each group, SQL that gives `key`, its number of rows `n`, and a column for each statistic. */
async function summarize(
  engine: Engine,
  table: Table,
  groups: readonly Group[],
  sums: ReadonlyMap<Expr, Summer>,
): Promise<string[]> {
  const statistics = groups.flatMap(({ nodes }) => nodes.filter(isStatistic));
  const values = [...new Set(statistics.map(({ args }) => args[1]))];
  const keyed = groups.filter((group) => !isOverall(group));
  const keyOf = (group: Group) => `k${keyed.indexOf(group)}`;
  const inputs = [
    ...keyed.map((group) => [keyOf(group), group.keys[0]]),
    ...values.map((value, place) => [`v${place}`, value]),
  ];
  const { sql } = await project(engine, table, Object.fromEntries(inputs));

  const aggregates = numbering<string>();
  const aggregateSql = (expr: Expr): string => {
    const value = expr.args[1];
    const levels = statistics.flatMap((other) =>
      other.args[1] === value ? ((specOf(other) as { level?: number }).level ?? []) : [],
    );
    return statisticSql(
      specOf(expr),
      `v${values.indexOf(value)}`,
      sums.get(value),
      [...new Set(levels)],
      engine.dialect,
    );
  };
  const list = [
    "count(*) AS n",
    ...keyed.flatMap((group) => [keyOf(group), `grouping(${keyOf(group)}) AS outside_${keyOf(group)}`]),
    ...new Set(statistics.map(aggregateSql).map((aggregate) => `${aggregate} AS a${aggregates(aggregate)}`)),
  ];
  const sets = [...keyed.map((group) => `(${keyOf(group)})`), ...(keyed.length < groups.length ? ["()"] : [])];
  const all = await engine.store(`SELECT ${list.join(", ")} FROM ${sql} GROUP BY GROUPING SETS (${sets.join(", ")})`);
  return groups.map((group) => {
    const own = group.nodes
      .filter(isStatistic)
      .map((expr) => `, a${aggregates(aggregateSql(expr))} AS ${columnOf(expr)}`);
    const rows = isOverall(group)
      ? ["true", ...keyed.map((other) => `outside_${keyOf(other)} = 1`)].join(" AND ")
      : `outside_${keyOf(group)} = 0`;
    return `(SELECT ${isOverall(group) ? "''" : keyOf(group)} AS key, n${own.join("")} FROM ${all} WHERE ${rows})`;
  });
}

/** SQL that gives each `key` in any of the columns or lists, and its number of occurrences `n`. */
async function countValues(engine: Engine, table: Table, sources: readonly Expr[]): Promise<string> {
  const queries: string[] = [];
  for (const source of sources) {
    const { sql } = await project(engine, table, { source });
    queries.push(
      `SELECT key FROM (SELECT ${isList(source.kind) ? engine.dialect.explode("source", "key", "position") : "source AS key"} FROM ${sql})`,
    );
  }
  return `(SELECT key, count(*) AS n FROM (${queries.join(" UNION ALL ")}) GROUP BY key)`;
}

/** Totals become literals, and the rest lookups. */
async function finish(engine: Engine, group: Group, summary: string): Promise<[number, Fitted][]> {
  const { dialect } = engine;
  const { keys, nodes } = group;
  const list = nodes.map((expr) => {
    const value = isStatistic(expr) ? columnOf(expr) : vocabularySql(expr.param as VocabularySpec);
    return `CAST(${value} AS ${dialect.type(expr.kind)}) AS ${columnOf(expr)}`;
  });
  const rows = await engine.store(`SELECT key, ${list.join(", ")} FROM ${summary}`);

  const totals = nodes.filter(
    (expr) =>
      isOverall(group) || (!isStatistic(expr) && !["rank", "count"].includes((expr.param as VocabularySpec).field)),
  );
  const totalSql = totals
    .map(columnOf)
    .map((name) => (isOverall(group) ? name : `coalesce(${dialect.exactSum(name)}, 0) AS ${name}`));
  const [constants] = totals.length > 0 ? await fetchRows(engine, `SELECT ${totalSql.join(", ")} FROM ${rows}`) : [];
  const table = {
    rows,
    schema: {
      key: isPlain(group) ? keys[0].kind : "id",
      ...Object.fromEntries(nodes.map((expr) => [columnOf(expr), expr.kind])),
    },
  } as const;
  return nodes.map((expr) => [
    idOf(expr),
    ([key]) =>
      totals.includes(expr) ? literal(constants[columnOf(expr)], expr.kind) : lookup(table, columnOf(expr), key),
  ]);
}

function statisticSql(
  spec: StatisticSpec,
  value: string,
  sum: Summer | undefined,
  levels: readonly number[],
  dialect: Dialect,
): string {
  switch (spec.of) {
    case "sum":
      return (sum as Summer)(value);
    // Held within the values' range, so that the mean of equal values is that value and their deviation is 0.
    case "mean":
      return `greatest(min(${value}), least(max(${value}), ${(sum as Summer)(value)} / nullif(count(${value}), 0)))`;
    // Between 7.95 and 7.95, an engine may give 7.950000000000001, which would put every 7.95 in the wrong bin.
    case "quantile": {
      const { between, nearest } = dialect.quantile(`CAST(${value} AS DOUBLE)`, spec.level, levels);
      return `CASE WHEN abs(${between} - ${nearest}) <= abs(${nearest}) * 1e-14 THEN ${nearest} ELSE ${between} END`;
    }
    default:
      return `${spec.of}(${value})`;
  }
}

/** Ties in frequency go by the value, so the order of the rows changes no index. For a total, this is each key's share of it. */
function vocabularySql({ minCount, maxSize, field }: VocabularySpec): string {
  const rank = "row_number() OVER (ORDER BY key IS NULL, n DESC, key)";
  const kept = `key IS NOT NULL AND n >= ${minCount}${maxSize === undefined ? "" : ` AND ${rank} <= ${maxSize}`}`;
  const [test, value] = {
    rank: [kept, rank],
    count: [kept, "n"],
    size: [kept, "1"],
    rare: [`key IS NOT NULL AND NOT (${kept})`, "n"],
    nulls: ["key IS NULL", "n"],
  }[field];
  return `CASE WHEN ${test} THEN ${value} END`;
}

async function knotsOf(engine: Engine, table: Table, { args: [key, value] }: Expr): Promise<Batch> {
  const { sql } = await project(engine, table, { key, value });
  const along = "OVER (PARTITION BY key ORDER BY value)";
  const query = `WITH counts AS (SELECT key, value, CAST(count(*) AS DOUBLE) AS n FROM ${sql} WHERE value IS NOT NULL GROUP BY key, value),
    shares AS (SELECT key, value, (sum(n) ${along} - n / 2) / sum(n) OVER (PARTITION BY key) AS share FROM counts),
    cells AS (SELECT *, floor(ln(share / (1 - share)) / ${CELL.toExponential()}) AS cell FROM shares),
    edges AS (SELECT *, lag(cell) ${along} = cell AND lead(cell) ${along} = cell AS inside FROM cells)
    SELECT key, value, share FROM edges WHERE inside IS NOT TRUE ORDER BY key, value`;
  return fetchBatch(engine, query, { key: key.kind, value: "number", share: "number" });
}
