// The features of a server's latest requests, counted in the bins of training. Only the counts are kept.

import { lazy } from "../base/lazy.ts";
import type { Row } from "../expr/tree.ts";
import { describeIndex } from "../features/outputs.ts";
import { layoutOf, type PlanState } from "../features/state.ts";
import { binLabels, binOf, noCounts } from "../metrics/distribution.ts";
import { byDrift, type Drift, driftOf } from "../metrics/drift.ts";
import type { Inputs } from "../models/ranking/examples.ts";
import { toFloat32 } from "../models/ranking/examples.ts";
import type { Pipeline } from "../pipeline/pipeline.ts";
import type { FeatureDistribution } from "../tasks/shared/distributions.ts";

export interface FeatureCounts {
  readonly requests: number;
  /** By feature and bin. */
  readonly counts: readonly (readonly number[])[];
}

/** The counts are of the running block of so many requests and of the one before, so that old traffic does not hide a change. */
const BLOCK = 5000;

export const addedUp = (parts: readonly FeatureCounts[]): FeatureCounts =>
  parts.reduce((sum, part) => ({
    requests: sum.requests + part.requests,
    counts: sum.counts.map((own, feature) => own.map((count, bin) => count + part.counts[feature][bin])),
  }));

/** A request counts with one of its rows, drawn at random. That takes the same time for any request, and keeps the rows independent. */
export class ServedFeatures {
  readonly #trained: readonly FeatureDistribution[];
  /** Each feature's place among those that the model is given. */
  readonly #fields: readonly number[];
  readonly #descriptions: () => readonly { name: string; labels: readonly string[] }[];
  #earlier: FeatureCounts;
  #running: { requests: number; counts: number[][] };

  constructor(trained: readonly FeatureDistribution[], plan: PlanState | undefined, pipeline: Pipeline | undefined) {
    const ranker = pipeline?.reranker?.rankerFeatures;
    const given = ranker?.ids ?? (plan ? layoutOf(plan).map(({ column }) => column.name) : []);
    this.#trained = trained.filter(({ name }) => given.includes(name));
    this.#fields = this.#trained.map(({ name }) => given.indexOf(name));
    this.#descriptions = lazy(() =>
      this.#trained.map(({ name, bins }, feature) => ({
        name: ranker?.labels[this.#fields[feature]] ?? name,
        labels: binLabels(bins, (index) => (plan ? describeIndex(plan.exprs[name], Number(index)) : `${index}`)),
      })),
    );
    this.#earlier = this.#newBlock();
    this.#running = this.#newBlock();
  }

  /** Takes the ranker's inputs for one request. */
  readonly addCandidates = ({ length, columns }: Inputs): void => {
    const row = Math.floor(Math.random() * length);
    if (length > 0) this.#add((feature) => columns[this.#fields[feature]].values[row]);
  };

  /** Takes the plan's outputs for one request. Training's values were 32-bit floats, so these must be too. */
  addRows(rows: readonly Row[]): void {
    const row = rows[Math.floor(Math.random() * rows.length)];
    if (!row) return;
    this.#add((feature) => {
      const { name, bins } = this.#trained[feature];
      const value = Number(row[name] ?? Number.NaN);
      return "edges" in bins ? Math.fround(toFloat32(value)) : value;
    });
  }

  get counts(): FeatureCounts {
    return addedUp([this.#earlier, this.#running]);
  }

  /** For the counts of any number of servers of this model. The largest first. */
  drift({ requests, counts }: FeatureCounts): Drift[] {
    if (requests === 0) return [];
    return this.#descriptions()
      .map(({ name, labels }, feature) => driftOf(name, labels, this.#trained[feature].counts, counts[feature]))
      .sort(byDrift);
  }

  #add(valueAt: (feature: number) => number): void {
    if (this.#running.requests === BLOCK) {
      this.#earlier = this.#running;
      this.#running = this.#newBlock();
    }
    const { counts } = this.#running;
    for (let feature = 0; feature < counts.length; feature++)
      counts[feature][binOf(this.#trained[feature].bins, valueAt(feature))]++;
    this.#running.requests++;
  }

  #newBlock(): { requests: number; counts: number[][] } {
    return { requests: 0, counts: this.#trained.map(({ bins }) => noCounts(bins)) };
  }
}
