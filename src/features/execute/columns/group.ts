// The counts, sums, means and extremes of one key, gathered in a pass that other keys share.

import { Floats } from "../../../base/floats.ts";
import { mapValues, range } from "../../../base/grouping.ts";
import { lazy, weaklyCached } from "../../../base/lazy.ts";
import type { ColumnPrimitives } from "../../../compute/columns/primitives.ts";
import type { Entries } from "../../../expr/columns/chunk.ts";
import { boxedColumn, newEntries, numbersOf, takeRows, valuesOf } from "../../../expr/columns/chunk.ts";
import { smallRangeOf } from "../../../expr/columns/domains.ts";
import type { Batch, Column, Expr } from "../../../expr/tree.ts";
import type { Aggregates } from "../relation.ts";
import { Counts, Extremes, Sums } from "./accumulators.ts";
import type { GatheredChunk, Gatherer, Rows } from "./rows.ts";
import { gather } from "./rows.ts";

export type Summary = "count" | "sum" | "mean" | "min" | "max";

/** A value that is there only for the rows outside one part, as a label is for those outside a fold. */
function leavingOut({
  op,
  args: [test, value, otherwise],
}: Expr): { value: Expr; part: Expr; without: number } | undefined {
  if (op !== "when" || otherwise.op !== "literal" || otherwise.param !== null) return undefined;
  if (test.op !== "not" || test.args[0].op !== "equal") return undefined;
  const [part, { op: constant, param }] = test.args[0].args;
  return constant === "literal" && param !== null && smallRangeOf(part)
    ? { value, part, without: param as number }
    : undefined;
}

export class Group implements Gatherer {
  readonly key: Expr;
  #entries: Entries;
  readonly #counts = new Counts();
  readonly #sums = new Map<Expr, { sums: Sums; part?: Expr }>();
  readonly #extremes = new Map<Expr, Extremes>();
  readonly #room = new Floats();

  constructor(key: Expr) {
    this.key = key;
    this.#entries = newEntries(key.kind);
  }

  get coded(): Expr[] {
    return [this.key, ...[...this.#sums.values()].flatMap(({ part }) => part ?? [])];
  }

  get inputs(): Expr[] {
    return [...this.#sums.keys(), ...this.#extremes.keys()];
  }

  /** After the pass: each code's key, and its number of rows. That is 0 for a text which only other rows of the frame have. */
  readonly keys = lazy((): Column => {
    const values = valuesOf(this.#entries);
    return this.key.kind === "boolean" ? boxedColumn(values, "boolean") : values;
  });

  get rows(): Float64Array {
    return this.#counts.of(this.#entries.length);
  }

  /** Before the pass. Gives the function that has the result for each code after it. */
  want(of: Summary, value: Expr): () => Float64Array {
    if (of === "min" || of === "max") {
      const extremes = this.#extremes.get(value) ?? new Extremes();
      this.#extremes.set(value, extremes);
      return () => extremes.of(this.#entries.length, of);
    }
    if (of === "count" && value.op === "literal" && value.param !== null) return () => this.rows.slice();
    const totals = this.#totalsOf(value);
    if (of !== "mean") return () => totals()[of];
    const least = this.want("min", value);
    const most = this.want("max", value);
    return () => {
      const { count, sum } = totals();
      const mins = least();
      const maxes = most();
      // Held within the values' range, so that the mean of equal values is that value and their deviation is 0.
      return sum.map((total, key) => Math.max(mins[key], Math.min(maxes[key], total / count[key])));
    };
  }

  readonly #totalsOf = weaklyCached((given: Expr) => {
    const parted = leavingOut(given);
    const earlier = parted && this.#sums.get(parted.value)?.part;
    const { value, part, without } =
      parted && (earlier ?? parted.part) === parted.part
        ? parted
        : { value: given, part: undefined, without: undefined };
    const own = this.#sums.get(value) ?? { sums: new Sums(value.kind === "integer") };
    own.part ??= part;
    if (part) own.sums.parts = smallRangeOf(part) as number;
    this.#sums.set(value, own);
    return lazy(() => own.sums.of(this.#entries.length, without));
  });

  async add({ codedOf, columnOf }: GatheredChunk, primitives: ColumnPrimitives): Promise<void> {
    const { codes, entries } = codedOf(this.key);
    const room = this.#room;
    this.#entries = entries;
    await this.#counts.add(primitives, codes, entries.length);
    for (const [value, { sums, part }] of this.#sums)
      await sums.add(primitives, codes, entries.length, numbersOf(columnOf(value), room), part && codedOf(part).codes);
    for (const [value, extremes] of this.#extremes)
      extremes.add(codes, entries.length, numbersOf(columnOf(value), room));
  }
}

export async function aggregateColumns(rows: Rows, aggregates: Aggregates, key: Expr): Promise<Batch> {
  const group = new Group(key);
  const results = mapValues(aggregates, ([of, value]) => group.want(of, value));
  await gather(rows, [group]);
  const counts = group.rows;
  const met = range(counts.length).filter((code) => counts[code] > 0);
  const columns = { ...mapValues(results, (result) => result()), key: group.keys() };
  return {
    length: met.length,
    columns: mapValues<Column, Column>(columns, (values) => takeRows(values, met) as Column),
  };
}
