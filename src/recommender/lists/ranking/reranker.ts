// The second stage: boosted trees score the candidates.

import { type Arrays, unnest } from "../../../base/arrays.ts";
import { lazy } from "../../../base/lazy.ts";
import { sigmoid } from "../../../metrics/classification.ts";
import { type Forest, loadForest } from "../../../models/gbdt/forest.ts";
import type { CatalogueScorer } from "../../../models/model.ts";
import type { Ranking } from "../contents.ts";
import { MOST_REASONS, type Reason } from "../explain.ts";
import type { World } from "../world.ts";
import { type Asked, Candidates, inputsOf } from "./candidates.ts";

/** Trees give many items one score. This much of the first source's decides among them. */
const TIE_BREAK = 1e-4;

export class Reranker {
  readonly candidates: Candidates;
  readonly #arrays: Arrays;
  /** While examples are being made, there are candidates but no trees yet. */
  readonly #trees = lazy(() => ({
    names: this.#arrays.features as readonly string[],
    ...loadForest(unnest<Forest>(this.#arrays, "forest")),
  }));

  constructor(world: World, ranking: Ranking, lead: CatalogueScorer) {
    this.candidates = new Candidates(world, ranking, lead);
    this.#arrays = world.contents.ranker as Arrays;
  }

  /** Every item's score, from 0 to 1. The rest come after all the candidates, in the order of the first source. */
  scores(asked: Asked): Float32Array {
    const { items, opinions, signalsFor } = this.candidates.gather(asked);
    const [{ names, score }, [lead]] = [this.#trees(), opinions];
    const chances = score(inputsOf(signalsFor(items), names, items)).map((margin, row) =>
      sigmoid(margin + TIE_BREAK * lead.standardized(items[row])),
    );
    const least = chances.reduce((sofar, chance) => Math.min(sofar, chance), 1);
    const scores = new Float32Array(lead.scores.length);
    for (let item = 0; item < scores.length; item++) {
      const standing = lead.standardized(item);
      if (lead.scores[item] !== 0) scores[item] = least * (0.5 + (0.49 * standing) / (1 + Math.abs(standing)));
    }
    for (const [row, item] of items.entries()) scores[item] = chances[row];
    return scores;
  }

  /** For each item, the features that moved its score most, of those that differ between items. None for an item that was no candidate. */
  reasons(asked: Asked, items: readonly number[]): Reason[][] {
    const [gathered, { names, contributions }] = [this.candidates.gather(asked), this.#trees()];
    const signals = gathered.signalsFor(items);
    const inputs = inputsOf(signals, names, items);
    const rounded = (value: number) => Number(value.toPrecision(3));
    return contributions(inputs).map((effects, row) =>
      names
        .map((feature, field) => ({
          feature,
          value: inputs.columns[field].values[row],
          effect: rounded(effects[field]),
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

  get importances(): { feature: string; importance: number }[] {
    const { names, importances } = this.#trees();
    return names
      .map((feature, field) => ({ feature, importance: importances[field] }))
      .sort((a, b) => b.importance - a.importance);
  }
}
