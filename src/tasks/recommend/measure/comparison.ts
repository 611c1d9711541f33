// A model's lists beside those of some simple rules, request by request.

import { madeOnce } from "../../../base/lazy.ts";
import { bootstrapMeans } from "../../../metrics/bootstrap.ts";
import { rankingMetrics } from "../../../metrics/ranking.ts";
import type { Comparison } from "../report.ts";

type List = readonly { readonly item: string }[];

const meanOf = (values: readonly number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;
const means = (ndcgs: readonly number[]) => ({
  ndcg: meanOf(ndcgs),
  hitRate: meanOf(ndcgs.map((ndcg) => Number(ndcg > 0))),
});

export class Comparer {
  readonly #k: number;
  readonly #own: number[] = [];
  readonly #rules = new Map<string, number[]>();

  constructor(k: number) {
    this.#k = k;
  }

  add(gains: ReadonlyMap<string, number>, own: List, rules: Iterable<readonly [string, List]>): void {
    const ndcgOf = (list: List) =>
      rankingMetrics(
        list.map(({ item }) => item),
        gains,
        this.#k,
      ).ndcg;
    this.#own.push(ndcgOf(own));
    for (const [name, list] of rules) madeOnce(this.#rules, name, () => []).push(ndcgOf(list));
  }

  /** Undefined if nothing was added. */
  result(seed: number): Comparison | undefined {
    if (this.#own.length === 0) return undefined;
    const rules = [...this.#rules].map(([name, ndcgs]) => ({ name, ...means(ndcgs) })).sort((a, b) => b.ndcg - a.ndcg);
    const best = this.#rules.get(rules[0].name) as number[];
    const [gain] = bootstrapMeans([Float64Array.from(this.#own, (ndcg, request) => ndcg - best[request])], seed);
    return { requests: this.#own.length, ...means(this.#own), rules, gain };
  }
}
