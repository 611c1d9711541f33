// The second stage: a blend of the sources, and one of the click task's rankers on top of it, score the candidates.

import { type Arrays, unnest } from "../../base/arrays.ts";
import { meanOf, sigmoid } from "../../metrics/classification.ts";
import type { RowScorer } from "../../models/model.ts";
import type { Inputs } from "../../models/ranking/examples.ts";
import { Accumulator } from "../../models/retrieval/scores/accumulator.ts";
import type { Scores } from "../../models/retrieval/scores/scores.ts";
import { topPositive } from "../../models/retrieval/scores/top.ts";
import type { ModelContext } from "../context.ts";
import { MOST_REASONS, type Reason } from "../explain.ts";
import type { Ranking } from "../model.ts";
import type { ListRequest } from "../request.ts";
import { Candidates } from "../retrieve/candidates.ts";
import type { LiveAggregates } from "./aggregates.ts";
import { type BlendWeights, blended, tamed } from "./blend.ts";
import type { FeatureColumns } from "./features.ts";
import { inputsOf, RankerFeatures } from "./features.ts";

/** For the features of a request of the usual size. */
const ROOM = 1 << 15;

export class Reranker {
  readonly candidates: Candidates;
  readonly rankerFeatures: RankerFeatures;
  readonly #model: ModelContext;
  readonly #blend: BlendWeights;
  readonly #scorer: () => RowScorer;
  readonly #room = new Float32Array(ROOM);
  readonly #chances = new Accumulator();

  constructor(model: ModelContext, ranking: Ranking, aggregates: LiveAggregates) {
    const arrays = model.dataset.contents.ranker as Arrays;
    const ranker = model.registry.rankers[ranking.model];
    this.candidates = new Candidates(model, ranking);
    this.rankerFeatures = new RankerFeatures(model, aggregates);
    this.#model = model;
    this.#blend = arrays.blend as BlendWeights;
    this.#scorer = () => model.once("scorer", () => ranker.load(unnest(arrays, "scorer"), ranking.options));
  }

  /** Each candidate's score, from its features. */
  chances(inputs: Inputs): Float32Array {
    const starts = blended(this.#blend, inputs);
    return this.#scorer()
      .score(inputs)
      .map((margin, row) => sigmoid(starts[row] + margin));
  }

  /** Every item's score, from 0 to 1. The rest come after all the candidates, in the order of the first source. */
  scores(request: ListRequest): Scores {
    const { items, retrieved } = this.candidates.gather(request);
    const [lead] = retrieved;
    const inputs = this.#inputsOf(request, items, this.#room);
    request.onCandidates?.(inputs);
    const chances = this.chances(inputs);
    const least = chances.reduce((sofar, chance) => Math.min(sofar, chance), 1);
    const byRanker = this.#chances.clear(this.#model.dataset.itemCount);
    for (const [row, item] of items.entries()) byRanker.add(item, chances[row]);
    function behind(own: number): number {
      const standing = lead.standardize(own);
      return own && Math.fround(least * (0.5 + (0.49 * standing) / (1 + Math.abs(standing))));
    }
    const all = () => lead.scores.all().map((own, item) => byRanker.of(item) || behind(own));
    return {
      of: (item) => byRanker.of(item) || behind(lead.scores.of(item)),
      all,
      best(n, blocked, ties) {
        const best = byRanker.best(n, blocked, ties);
        const taken = { has: (item: number) => byRanker.of(item) > 0 || blocked.has(item) };
        const longer = best.length < n ? [...best, ...lead.scores.best(n - best.length, taken, ties)] : best;
        return longer.length === n ? longer : topPositive(all(), n, blocked, ties);
      },
    };
  }

  /** For each item, the features that moved its score most, of those that differ between items. None for an item that was no candidate. */
  reasons(request: ListRequest, items: readonly number[]): Reason[][] {
    const candidates = this.candidates.gather(request).items;
    const all = this.#inputsOf(request, candidates);
    const inputs = this.#inputsOf(request, items);
    const blend = this.#blend;
    // In the blend, a feature's effect is against its mean over the candidates.
    const leads = inputs.columns.map(({ values }, field) => {
      const mean = blend[field] && meanOf(tamed(all.columns[field].values));
      return tamed(values).map((value) => blend[field] * (value - mean));
    });
    const contributions = this.#scorer().contributions?.(inputs);
    const rounded = (value: number) => Number(value.toPrecision(3));
    return items.map((item, row) =>
      this.rankerFeatures.labels
        .map((feature, field) => ({
          feature,
          value: inputs.columns[field].values[row],
          effect: rounded((contributions?.[row][field] ?? 0) + leads[field][row]),
        }))
        .filter(
          ({ effect }, field) => !this.rankerFeatures.isShared(field) && effect !== 0 && candidates.includes(item),
        )
        .sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect))
        .slice(0, MOST_REASONS)
        .map(({ value, ...reason }) => ({ ...reason, value: Number.isNaN(value) ? null : rounded(value) })),
    );
  }

  /** By label, what the ranker is given for each of the items. Null is missing. */
  features(request: ListRequest, items: readonly number[]): Record<string, (number | null)[]> {
    const columns = this.#columnsOf(request, items);
    const valuesOf = (field: number) => Array.from(columns[field], (value) => (Number.isNaN(value) ? null : value));
    return Object.fromEntries(this.rankerFeatures.labels.map((label, field) => [label, valuesOf(field)]));
  }

  /** Empty for a ranker that does not tell. */
  get importances(): { feature: string; importance: number }[] {
    const { importances = [] } = this.#scorer();
    return importances
      .map((importance, field) => ({ feature: this.rankerFeatures.labels[field], importance }))
      .sort((a, b) => b.importance - a.importance);
  }

  #columnsOf(request: ListRequest, items: readonly number[]): FeatureColumns {
    return this.rankerFeatures.of(request, this.candidates.gather(request).retrieved, items);
  }

  #inputsOf(request: ListRequest, items: readonly number[], room?: Float32Array): Inputs {
    return inputsOf(this.#columnsOf(request, items), items.length, room);
  }
}
