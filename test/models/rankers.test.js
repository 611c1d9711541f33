// The contract of every ranker, and what the built-in ones do beyond it.

import { describe, expect, test } from "vitest";
import { auc, logLoss } from "../../src/metrics/classification.ts";
import { blendScores, fitBlend } from "../../src/models/ranking/blend.ts";
import { BUILT_IN } from "../../src/models/registry.ts";
import { contractOfRanker } from "../../src/testing/ranker.ts";
import { EVERY_TYPE, examplesOf, mixedRows } from "../support/examples.js";
import { makeRun, testAll } from "../support/harness.js";

const { rankers } = BUILT_IN;
const fields = EVERY_TYPE;
const data = (margin, rows = 3000) => ({
  fields,
  training: examplesOf(mixedRows(rows, margin, 1), fields),
  validation: examplesOf(mixedRows(1000, margin, 2), fields),
});
const additive = (number, first, _second, list, vector) =>
  (Number.isNaN(number) ? 2 : number / 1e4) + (first % 2 ? 1 : -1) + (list.includes(3) ? 2 : 0) + (vector[1] ?? 0);

describe.each(Object.entries(rankers))("%s", (name, ranker) => {
  const fit = async (given, settings = {}, run = {}) => {
    const options = ranker.options.parse(settings);
    const fitted = await ranker.fit(given, options, makeRun({ threads: 1, ...run }));
    return { fitted, options, score: (inputs) => ranker.load(fitted, options).score(inputs) };
  };

  testAll(contractOfRanker(ranker, { options: { iterations: 5 } }));

  test("comes near the true odds, from every type of field", async () => {
    const given = data(additive);
    const truth = Float64Array.from(mixedRows(1000, additive, 2), (row) => additive(...row));
    const { labels } = given.validation;
    expect(logLoss((await fit(given)).score(given.validation), labels)).toBeLessThan(logLoss(truth, labels) + 0.035);
  });

  test(name === "logistic" ? "cannot learn an interaction" : "learns an interaction", async () => {
    const given = data((_, first, second) => ((first + second) % 2 ? 3 : -3));
    const found = auc((await fit(given)).score(given.validation), given.validation.labels);
    if (name === "logistic") expect(found).toBeLessThan(0.56);
    else expect(found).toBeGreaterThan(0.9);
  });

  test("stops early on noise, and refitting for that long gives the same model", async () => {
    const given = data(() => 0, 600);
    const stopped = await fit(given);
    const [iterations] = stopped.fitted.iterations;
    expect(iterations).toBeLessThan(stopped.options.iterations / 2);
    const refitted = await fit({ fields, training: given.training }, { iterations });
    expect(refitted.score(given.validation)).toEqual(stopped.score(given.validation));
  });

  test("depends on the seed, and not on the threads", async () => {
    const { training } = data(additive, 20_000);
    const [one, three, other] = await Promise.all(
      [{}, { threads: 3 }, { seed: 1 }].map((run) => fit({ fields, training }, { iterations: 2 }, run)),
    );
    expect(three.fitted).toEqual(one.fitted);
    expect(other.fitted).not.toEqual(one.fitted);
  });

  test.each([1e4, 1e30])("a learning rate of %d diverges with a clear error", async (learningRate) => {
    const given = data(additive, 500);
    await expect(fit(given, { learningRate })).rejects.toThrow(/diverged.*learningRate/);
    await expect(fit({ fields, training: given.training }, { learningRate, iterations: 5 })).rejects.toThrow(
      /diverged/,
    );
  });
});

describe("a blend", () => {
  const rows = mixedRows(20_000, (number) => (number || 0) / 1e4 - 1);
  const { labels } = examplesOf(rows, fields);
  const truth = Float32Array.from(rows, ([number]) => (number || 0) / 1e4 - 1);

  test("calibrates an overconfident ranker, and leaves out a useless one", async () => {
    const scores = [truth.map((margin) => 2 * margin + 0.5), Float32Array.from(rows, (row) => row[1] - 4)];
    const blend = await fitBlend(scores, labels, true);
    expect(blend.weights).toEqual([expect.closeTo(0.5, 1), 0]);
    expect(logLoss(blendScores(blend, scores), labels)).toBeCloseTo(logLoss(truth, labels), 3);
  });

  test("hardly moves for a few rows, and never turns a ranker's order round", async () => {
    const few = await fitBlend([Float32Array.of(-4, -4, -3.9, -4.1)], Float32Array.of(1, 1, 0, 0), true);
    expect(few).toEqual({ bias: expect.closeTo(0, 1), weights: [expect.closeTo(1, 1)] });
    expect((await fitBlend([truth.map((margin) => -margin)], labels, true)).weights[0]).toBeGreaterThan(0);
  });
});
