// The second stage: a blend of the sources, and boosted trees on top of it, score the candidates.

import { type Arrays, unnest } from "../../base/arrays.ts";
import { lazy } from "../../base/lazy.ts";
import { meanOf, sigmoid } from "../../metrics/classification.ts";
import { type Forest, loadForest } from "../../models/ranking/gbdt/forest.ts";
import { Accumulator } from "../../models/retrieval/scores/accumulator.ts";
import type { Scores } from "../../models/retrieval/scores/scores.ts";
import { topPositive } from "../../models/retrieval/scores/top.ts";
import type { ModelContext } from "../context.ts";
import { MOST_REASONS, type Reason } from "../explain.ts";
import type { ListRequest } from "../request.ts";
import { type Candidates, inputsOf } from "../retrieve/candidates.ts";
import { type BlendWeights, blended, tamed } from "./blend.ts";
import type { Signals } from "./features/signals.ts";

/** For the features of a request of the usual size. */
const ROOM = 1 << 15;

export class Reranker {
  readonly candidates: Candidates;
  readonly #model: ModelContext;
  readonly #arrays: Arrays;
  readonly #room = new Float32Array(ROOM);
  readonly #chances = new Accumulator();

  readonly #trees = lazy(() => ({
    names: this.#arrays.features as readonly string[],
    blend: this.#arrays.blend as BlendWeights,
    ...this.#model.once("forest", () => loadForest(unnest<Forest>(this.#arrays, "forest"))),
  }));

  constructor(model: ModelContext, candidates: Candidates) {
    this.candidates = candidates;
    this.#model = model;
    this.#arrays = model.dataset.contents.ranker as Arrays;
  }

  /** Every item's score, from 0 to 1. The rest come after all the candidates, in the order of the first source. */
  scores(request: ListRequest): Scores {
    const { items, opinions, signalsFor } = this.candidates.gather(request);
    const { names, blend, score } = this.#trees();
    const [lead] = opinions;
    const inputs = inputsOf(signalsFor(items), names, items, this.#room);
    const starts = blended(blend, inputs);
    const chances = score(inputs).map((margin, row) => sigmoid(starts[row] + margin));
    const least = chances.reduce((sofar, chance) => Math.min(sofar, chance), 1);
    const byTrees = this.#chances.clear(this.#model.dataset.itemIndex.size);
    for (const [row, item] of items.entries()) byTrees.add(item, chances[row]);
    function behind(own: number): number {
      const standing = lead.standardize(own);
      return own && Math.fround(least * (0.5 + (0.49 * standing) / (1 + Math.abs(standing))));
    }
    const all = () => lead.scores.all().map((own, item) => byTrees.of(item) || behind(own));
    return {
      of: (item) => byTrees.of(item) || behind(lead.scores.of(item)),
      all,
      best(n, blocked, ties) {
        const best = byTrees.best(n, blocked, ties);
        const taken = { has: (item: number) => byTrees.of(item) > 0 || blocked.has(item) };
        const longer = best.length < n ? [...best, ...lead.scores.best(n - best.length, taken, ties)] : best;
        return longer.length === n ? longer : topPositive(all(), n, blocked, ties);
      },
    };
  }

  /** For each item, the features that moved its score most, of those that differ between items. None for an item that was no candidate. */
  reasons(request: ListRequest, items: readonly number[]): Reason[][] {
    const gathered = this.candidates.gather(request);
    const { names, blend, contributions } = this.#trees();
    const signals = gathered.signalsFor(items);
    const inputs = inputsOf(signals, names, items);
    // In the blend, a feature's effect is against its mean over the candidates.
    const leads = names.map((name, field) => {
      const mean = blend[field] && meanOf(tamed(inputsOf(signals, [name], gathered.items).columns[0].values));
      return tamed(inputs.columns[field].values).map((value) => blend[field] * (value - mean));
    });
    const rounded = (value: number) => Number(value.toPrecision(3));
    return contributions(inputs).map((effects, row) =>
      names
        .map((feature, field) => ({
          feature,
          value: inputs.columns[field].values[row],
          effect: rounded(effects[field] + leads[field][row]),
        }))
        .filter(
          ({ feature, effect }) =>
            typeof signals[feature] !== "number" && effect !== 0 && gathered.items.includes(items[row]),
        )
        .sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect))
        .slice(0, MOST_REASONS)
        .map(({ value, ...reason }) => ({ ...reason, value: Number.isNaN(value) ? null : rounded(value) })),
    );
  }

  /** By name, what the trees are given for each of the items. Null is missing. */
  features(
    request: ListRequest,
    items: readonly number[],
    isWanted = (_name: string) => true,
  ): Record<string, (number | null)[]> {
    const signals = this.candidates.gather(request).signalsFor(items);
    const valuesOf = (signal: Signals[string]) =>
      items.map((item) => (typeof signal === "number" ? signal : signal(item)));
    return Object.fromEntries(
      this.#trees()
        .names.filter(isWanted)
        .map((name) => [name, valuesOf(signals[name]).map((value) => (Number.isFinite(value) ? value : null))]),
    );
  }

  get importances(): { feature: string; importance: number }[] {
    const { names, importances } = this.#trees();
    return names
      .map((feature, field) => ({ feature, importance: importances[field] }))
      .sort((a, b) => b.importance - a.importance);
  }
}
