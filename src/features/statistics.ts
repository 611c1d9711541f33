// Statistics in SQL. All that share a key come from one scan, and become lookups in one table.

import { groupBy, numbering } from "../base/grouping.ts";
import type { Engine, Table } from "../engine/engine.ts";
import { project } from "../engine/project.ts";
import { fetchRows } from "../engine/query.ts";
import type { Dialect } from "../expr/dialect.ts";
import { lookup } from "../expr/lookup.ts";
import { type Expr, elementKind, isList, type Kind, literal } from "../expr/tree.ts";
import { EVERY_ROW, idOf, type StatisticSpec, type VocabularySpec } from "./nodes.ts";
import { fitNormalScore } from "./normal-score.ts";
import { type Summer, summers } from "./sums.ts";

/** From a fitted node's arguments to what takes its place. */
export type Fitted = (args: readonly Expr[]) => Expr;

/** Fits nodes that have nothing unfitted beneath them. Gives each one's result by its id. */
export async function fitStatistics(
  engine: Engine,
  table: Table,
  nodes: readonly Expr[],
): Promise<Map<number, Fitted>> {
  const results = new Map<number, Fitted>();
  const grouped = nodes.filter(({ op }) => op !== "normalScore");
  const added = grouped.filter(
    (expr) => expr.op === "statistic" && ["sum", "mean"].includes((expr.param as StatisticSpec).of),
  );
  const sums = await summers(
    engine,
    table,
    added.map(({ args }) => args[1]),
  );
  const numberOf = numbering<Expr>();
  for (const group of groupBy(grouped, (expr) => keysOf(expr).map(numberOf).join()).values()) {
    for (const [expr, fitted] of await fitGroup(engine, table, group, sums)) results.set(idOf(expr), fitted);
  }
  for (const expr of nodes.filter(({ op }) => op === "normalScore"))
    results.set(idOf(expr), await fitNormalScore(engine, table, expr));
  return results;
}

const keysOf = ({ op, args }: Expr): readonly Expr[] => (op === "vocabulary" ? args.slice(1) : args.slice(0, 1));
const columnOf = (expr: Expr): string => `s${idOf(expr)}`;

async function fitGroup(
  engine: Engine,
  table: Table,
  nodes: readonly Expr[],
  sums: ReadonlyMap<Expr, Summer>,
): Promise<Map<Expr, Fitted>> {
  const { dialect } = engine;
  const keys = keysOf(nodes[0]);
  const statistics = nodes.filter(({ op }) => op === "statistic");
  const values = [...new Set(statistics.map(({ args }) => args[1]))];
  const sources: string[] = [];
  for (const key of keys) {
    const { sql } = await project(engine, table, {
      key,
      ...Object.fromEntries(values.map((value, place) => [`v${place}`, value])),
    });
    sources.push(
      isList(key.kind)
        ? `SELECT key FROM (SELECT ${dialect.explode("list", "key", "position")} FROM (SELECT key AS list FROM ${sql}))`
        : `SELECT key${values.map((_, place) => `, v${place}`).join("")} FROM ${sql}`,
    );
  }

  const list = nodes.map((expr) => {
    const value = expr.args[1];
    const levels = () =>
      statistics.flatMap(({ args, param }) =>
        args[1] === value && (param as StatisticSpec).of === "quantile" ? [(param as { level: number }).level] : [],
      );
    const sql =
      expr.op === "vocabulary"
        ? vocabularySql(expr.param as VocabularySpec)
        : statisticSql(expr.param as StatisticSpec, `v${values.indexOf(value)}`, sums.get(value), levels(), dialect);
    return `CAST(${sql} AS ${dialect.type(expr.kind)}) AS ${columnOf(expr)}`;
  });
  const overall =
    keys.length === 1 &&
    keys[0].op === "literal" &&
    keys[0].param === EVERY_ROW.param &&
    statistics.length === nodes.length;
  const rows = await engine.store(
    `SELECT ${overall ? "" : "key, "}${list.join(", ")} FROM (${sources.join(" UNION ALL ")})${overall ? "" : " GROUP BY key"}`,
  );

  const isTotal = (expr: Expr) =>
    overall || (expr.op === "vocabulary" && !["rank", "count"].includes((expr.param as VocabularySpec).field));
  const totals = nodes
    .filter(isTotal)
    .map(
      (expr) => `${overall ? columnOf(expr) : `coalesce(${dialect.exactSum(columnOf(expr))}, 0)`} AS ${columnOf(expr)}`,
    );
  const [constants] = totals.length > 0 ? await fetchRows(engine, `SELECT ${totals.join(", ")} FROM ${rows}`) : [];
  const keyKind: Kind = isList(keys[0].kind) ? elementKind(keys[0].kind) : keys[0].kind;
  const byKey = {
    rows,
    schema: { key: keyKind, ...Object.fromEntries(nodes.map((expr) => [columnOf(expr), expr.kind])) },
  };
  return new Map(
    nodes.map((expr) => [
      expr,
      ([key]) => (isTotal(expr) ? literal(constants[columnOf(expr)], expr.kind) : lookup(byKey, columnOf(expr), key)),
    ]),
  );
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
    // Asking for all of a value's levels in every call lets the engine sort it once.
    case "quantile":
      return dialect.element(dialect.quantiles(`CAST(${value} AS DOUBLE)`, levels), levels.indexOf(spec.level) + 1);
    default:
      return `${spec.of}(${value})`;
  }
}

/** Ties in frequency go by the value, so the order of the rows changes no index. Totals are each key's share of them. */
function vocabularySql({ minCount, maxSize, field }: VocabularySpec): string {
  const rank = "row_number() OVER (ORDER BY key IS NULL, count(*) DESC, key)";
  const kept = `key IS NOT NULL AND count(*) >= ${minCount}${maxSize === undefined ? "" : ` AND ${rank} <= ${maxSize}`}`;
  const [test, value] = {
    rank: [kept, rank],
    count: [kept, "count(*)"],
    size: [kept, "1"],
    rare: [`key IS NOT NULL AND NOT (${kept})`, "count(*)"],
    nulls: ["key IS NULL", "count(*)"],
  }[field];
  return `CASE WHEN ${test} THEN ${value} END`;
}
