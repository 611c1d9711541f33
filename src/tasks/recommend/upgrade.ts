// A two-stage model of format 3 had no plan. Its features were those of the automatic one, and it kept counters in place of histories.

import type { Snapshot, StateSpec } from "../../aggregates/state.ts";
import { emptySnapshot, finishState, stateWriter, trimmed, writeTile } from "../../aggregates/state.ts";
import type { Arrays } from "../../base/arrays.ts";
import { unnest } from "../../base/arrays.ts";
import type { Attribute } from "../../dataset/attributes/table.ts";
import { findAttribute } from "../../dataset/attributes/table.ts";
import { nodesOf } from "../../expr/rewrite.ts";
import { withFolds } from "../../features/execute/request/folds.ts";
import type { StateUse } from "../../features/execute/state-uses.ts";
import { stateUses } from "../../features/execute/state-uses.ts";
import { readyToFit } from "../../features/fit/ready.ts";
import type { Registry } from "../../models/registry.ts";
import { Dataset } from "../../pipeline/dataset.ts";
import type { Ranking } from "../../pipeline/model.ts";
import { describingColumns } from "../../pipeline/rank/items.ts";
import { itemTables, packRankerPlan } from "../../pipeline/rank/plan.ts";
import type { RecommendContents } from "./report.ts";
import { automaticRecipe } from "./train/ranker/plan.ts";

/** Beside `repeats` and `audience`. */
type OldFacts = {
  /** Logarithms, with NaN for none. Empty if nothing gave a price. */
  readonly prices: Float32Array;
  /** For each item, the numbers of its values. */
  readonly groups: readonly { readonly name: string; readonly members: readonly (readonly number[])[] }[];
};

/** The counters have a row for each item, and a last one for them all. After these two times come, as of the last, a count of all events and one of the most valuable for each half-life. */
const COUNTER = { first: 0, last: 1, counts: 2 };

export function withRankerPlan(contents: RecommendContents, registry: Registry): RecommendContents {
  const { counters, features, "facts.prices": _, "facts.groups": __, ...kept } = contents.ranker as Arrays;
  const { prices, groups } = unnest<OldFacts>(contents.ranker as Arrays, "facts");
  const listed = contents.items?.columns ?? [];
  const logged: Attribute[] = groups.flatMap(({ name, members }) =>
    findAttribute(listed, name)
      ? []
      : { name, meaning: "category", cells: members.map(([member]) => member?.toString() ?? null) },
  );
  if (prices.length > 0 && describingColumns(listed).price === undefined)
    logged.unshift({ name: "price", meaning: "number", cells: Array.from(prices, (price) => Math.exp(price) || null) });
  const ranker = { ...kept, "facts.logged": logged };

  const dataset = new Dataset({ ...contents, ranker });
  const { plan, labels, source } = automaticRecipe(dataset, registry);
  const { exprs, stateSpecs } = readyToFit(withFolds(plan.outputs, "user"), undefined, 0);
  const { halfLives } = contents.settings.ranking as Ranking;
  const snapshots: Snapshot[] = [];
  for (const use of stateUses(nodesOf(exprs), stateSpecs))
    snapshots[use.slot] = snapshotOf(
      use,
      stateSpecs[use.slot],
      counters as Float64Array,
      contents.histories.items,
      halfLives,
    );
  const settings = {
    inputs: plan.inputs,
    columns: {},
    columnFormats: {},
    joins: plan.joins,
    stateSpecs,
    indicators: [],
  };
  const state = { settings, exprs, snapshots, tables: itemTables(dataset, plan.joins) };
  // The trees know their features by place.
  const ids = (features as string[]).flatMap((label) => Object.entries(labels).filter(([, own]) => own === label));
  return {
    ...contents,
    ranker: { ...ranker, ...packRankerPlan({ state, labels: Object.fromEntries(ids) }) },
    report: contents.report && { ...contents.report, features: source },
  };
}

/** Each of the plan's histories is a decayed count or the range of times, by item or over all, and becomes one tile for each key. */
function snapshotOf(
  { key, values }: StateUse,
  spec: StateSpec,
  counters: Float64Array,
  items: readonly string[],
  halfLives: readonly number[],
): Snapshot {
  const width = COUNTER.counts + 2 * halfLives.length;
  const rowOf = (item: number) => counters.subarray(item * width, (item + 1) * width);
  const all = rowOf(items.length);
  const keys = key.op === "literal" ? [key.param as string] : items;
  const writer = stateWriter(spec);
  for (const item of keys.keys()) {
    const row = key.op === "literal" ? all : rowOf(item);
    const first = row[COUNTER.first];
    const last = row[COUNTER.last];
    writer.times.ends.push(0);
    for (const [place, { aggregate, column }] of spec.aggregations.entries()) {
      const { ends, data } = writer.tiles[place];
      const span = halfLives.findIndex(
        (length) => aggregate.name === "decay" && Math.round(length) === aggregate.halfLife,
      );
      const count = row[COUNTER.counts + 2 * span + Number(values[column].op === "when")];
      const packed = span < 0 ? [2, first + last, (first + last) / 2, 0, first, last] : [last, 0, count];
      if (!Number.isNaN(last)) writeTile(data, Number.NEGATIVE_INFINITY, packed);
      ends.push(data.length);
    }
  }
  return { ...emptySnapshot(spec), keys, state: trimmed(finishState(writer, all[COUNTER.last] + 1)) };
}
