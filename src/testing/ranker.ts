import assert from "node:assert/strict";
import type { Settings } from "../base/space.ts";
import { auc } from "../metrics/classification.ts";
import type { Ranker } from "../models/model.ts";
import type { Examples } from "../models/ranking/examples.ts";
import { asStored, type Contract, endsOf, runOn } from "./contract.ts";
import { examplesOf, EVERY_TYPE as fields, mixedRows } from "./examples.ts";

/** Only the first field, a number, says anything of the label. */
const rowsOf = (count: number, seed: number) => mixedRows(count, (number) => (number || 0) / 3e3, seed);

export function contractOfRanker(ranker: Ranker, { options: given = {} }: { readonly options?: Settings }): Contract {
  const training = examplesOf(rowsOf(1000, 1), fields);
  async function fit(examples: Examples, settings: Settings = {}, threads = 1) {
    const options = ranker.options.parse({ ...given, ...settings });
    const fitted = await ranker.fit({ fields, training: examples }, options, runOn(threads));
    return { fitted, options, scorer: ranker.load(fitted, options) };
  }

  return {
    async "learns that a higher number makes a positive likelier"() {
      const unseen = examplesOf(rowsOf(500, 2), fields);
      const area = auc((await fit(training)).scorer.score(unseen), unseen.labels) ?? 0;
      assert.ok(area > 0.8, `Its AUC is ${area}.`);
    },

    async "fits the same arrays on any number of threads"() {
      assert.deepEqual((await fit(training, {}, 3)).fitted, (await fit(training)).fitted);
    },

    async "scores alike once stored, and a row alone as among others"() {
      const { fitted, options, scorer } = await fit(training);
      const rows = rowsOf(1100, 3);
      const stored = ranker.load(asStored(fitted), options);
      assert.deepEqual(
        rows.map((row) => stored.score(examplesOf([row], fields))[0]),
        [...scorer.score(examplesOf(rows, fields))],
      );
    },

    async "gives finite scores for extreme, empty and unmet values"() {
      const rows = [0, 1, 0].map((label) => [label ? 3e38 : Number.NaN, 0, 0, [], [], 0, label]);
      const { scorer } = await fit(examplesOf(rows, fields));
      const odd = [[-3e38, 5, 3, [7, 7], [3e38, -3e38, 3e38], 4, 0], ...rows];
      assert.ok(scorer.score(examplesOf(odd, fields)).every(Number.isFinite));
    },

    async "can be fitted at both ends of its declared space"() {
      for (const settings of endsOf(ranker.space({ fields, training })))
        assert.ok((await fit(training, settings)).scorer.score(training).every(Number.isFinite));
    },
  };
}
