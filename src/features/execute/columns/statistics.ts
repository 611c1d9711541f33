// Statistics on columns. One pass serves all the keys, and then each value that needs sorting takes one of its own.

import { groupBy, numbering } from "../../../base/grouping.ts";
import { madeOnce } from "../../../base/lazy.ts";
import { lookup } from "../../../expr/lookup.ts";
import type { Column, Expr, Kind, LookupTable, Value } from "../../../expr/tree.ts";
import { isList, literal } from "../../../expr/tree.ts";
import { curveThrough } from "../../fit/normal-score.ts";
import type { StatisticSpec, VocabularySpec } from "../../nodes.ts";
import { groupedBy, idOf } from "../../nodes.ts";
import type { Fitted } from "../relation.ts";
import type { Summary } from "./group.ts";
import { Group } from "./group.ts";
import type { Rows } from "./rows.ts";
import { gather } from "./rows.ts";
import { knotsOf, quantilesOf, sortByKey } from "./sorted.ts";
import { ElementCounts, pooledFrequencies, vocabularyFrom } from "./vocabulary.ts";

const specOf = ({ param }: Expr) => param as StatisticSpec;
const isRanking = (expr: Expr): boolean => expr.op === "normalScore" || specOf(expr).of === "quantile";

/** The results for one key's nodes: totals become literals, and the rest columns of one table. */
class Results {
  readonly #schema: Record<string, Kind>;
  readonly #columns: Record<string, Column>;
  readonly #table: LookupTable;

  constructor(keyKind: Kind, keys: Column) {
    this.#schema = { key: keyKind };
    this.#columns = { key: keys };
    this.#table = { schema: this.#schema, rows: { length: keys.length, columns: this.#columns } };
  }

  fitted(node: Expr, result: Float64Array | number): Fitted {
    if (typeof result === "number") return () => literal(result, node.kind);
    const name = `s${idOf(node)}`;
    this.#schema[name] = node.kind;
    this.#columns[name] = result;
    return ([key]) => lookup(this.#table, name, key);
  }
}

export async function summarizeColumns(rows: Rows, nodes: readonly Expr[]): Promise<Map<number, Fitted>> {
  const groups = new Map<Expr, Group>();
  const lists = new Map<Expr, ElementCounts>();
  const groupOf = (key: Expr) => madeOnce(groups, key, () => new Group(key));
  const counterOf = (source: Expr) =>
    isList(source.kind) ? madeOnce(lists, source, () => new ElementCounts(source)) : groupOf(source);
  const statistics = nodes.filter(({ op }) => op !== "vocabulary");
  const vocabularies = nodes.filter(({ op }) => op === "vocabulary");
  const wanted = new Map(
    statistics.map((node) => [
      node,
      groupOf(node.args[0]).want(isRanking(node) ? "count" : (specOf(node).of as Summary), node.args[1]),
    ]),
  );
  for (const node of vocabularies) groupedBy(node).forEach(counterOf);
  await gather(rows, [...groups.values(), ...lists.values()]);

  const fitted = new Map<number, Fitted>();
  const tables = new Map<Column, Results>();
  const resultsFor = (kind: Kind, keys: Column) => madeOnce(tables, keys, () => new Results(kind, keys));
  function settle(node: Expr, result: Float64Array): void {
    const { key, keys, rows: counts } = groupOf(node.args[0]);
    const results = resultsFor(key.kind, keys());
    const ofNoRows = specOf(node).of === "count" ? 0 : Number.NaN;
    if (key.op === "literal") return void fitted.set(idOf(node), results.fitted(node, result[0] ?? ofNoRows));
    const own = result.slice();
    for (let code = 0; code < own.length; code++)
      if (counts[code] === 0 || !Number.isFinite(own[code])) own[code] = Number.NaN;
    fitted.set(idOf(node), results.fitted(node, own));
  }

  const numberOf = numbering<Expr>();
  for (const node of statistics) if (!isRanking(node)) settle(node, wanted.get(node)?.() as Float64Array);
  for (const members of groupBy(statistics.filter(isRanking), ({ args }) => args.map(numberOf).join()).values()) {
    const [key, value] = members[0].args;
    const sorted = await sortByKey(rows, key, value, wanted.get(members[0])?.() as Float64Array);
    for (const node of members)
      if (node.op === "normalScore") fitted.set(idOf(node), curveThrough(knotsOf(sorted, groupOf(key).keys()), node));
      else settle(node, quantilesOf(sorted, (node.param as { level: number }).level));
  }

  const vocabularyOf = (node: Expr) => {
    const { minCount, maxSize } = node.param as VocabularySpec;
    return [minCount, maxSize, ...groupedBy(node).map(numberOf)].join();
  };
  for (const members of groupBy(vocabularies, vocabularyOf).values()) {
    const counters = groupedBy(members[0]).map(counterOf);
    const frequencies = pooledFrequencies(counters.map((own) => ({ keys: own.keys() as Value[], counts: own.rows })));
    const vocabulary = await vocabularyFrom(rows.primitives, frequencies, members[0].param as VocabularySpec);
    const results = resultsFor("id", frequencies.keys);
    for (const node of members)
      fitted.set(idOf(node), results.fitted(node, vocabulary[(node.param as VocabularySpec).field]));
  }
  return fitted;
}
