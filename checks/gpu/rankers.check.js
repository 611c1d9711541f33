import { describe, expect, onTestFinished, test, vi } from "vitest";
import { findAdapter } from "../../src/compute/gpu/adapter.ts";
import { Network } from "../../src/models/ranking/network/network.ts";
import { BUILT_IN } from "../../src/models/registry.ts";
import { EVERY_TYPE, examplesOf, mixedRows } from "../../test/support/examples.js";
import { makeRun } from "../../test/support/harness.js";
import { expectClose, kilobytes } from "./support.js";

const examples = (count, seed) =>
  examplesOf(
    mixedRows(count, (_, first, second) => first - second - 1, seed),
    EVERY_TYPE,
  );
const weighted = (all) => ({ ...all, weights: all.labels.map((_, row) => 1 + (row % 3)) });
const validation = examples(259, 1);

describe.each([
  // Its batches have more rows than a workgroup has lanes.
  ["logistic", { iterations: 1 }, { training: examples(4201, 0) }],
  ["fm", { factors: 70, iterations: 1 }, { training: examples(83, 0) }],
  ["wide-deep", { factors: 8, units: 70, iterations: 1 }, { training: weighted(examples(83, 0)) }],
  ["deepfm", { iterations: 2 }, { training: weighted(examples(83, 0)), validation }, kilobytes(1024)],
])("%s", (name, given, parts, gpuMemory) => {
  const ranker = BUILT_IN.rankers[name];
  const options = ranker.options.parse(given);
  const fit = (device) => ranker.fit({ fields: EVERY_TYPE, ...parts }, options, makeRun({ device, gpuMemory }));

  test("learns the CPU's weights, and the same on every run", async () => {
    const cpu = await fit("cpu");
    const gpu = await fit("gpu");
    expect(gpu.iterations).toEqual(cpu.iterations);
    for (const [key, weights] of Object.entries(cpu))
      if (key.startsWith("weights") && weights.length > 0) expectClose(gpu[key], weights, 1e-4);
    expect(await fit("gpu")).toEqual(gpu);
  });
});

test("auto takes a GPU only for large steps", async () => {
  const adapter = await findAdapter();
  const { isSoftware } = adapter;
  onTestFinished(() => Object.assign(adapter, { isSoftware }));
  adapter.isSoftware = false;
  const { deepfm } = BUILT_IN.rankers;
  const data = { fields: EVERY_TYPE, training: examples(4201, 0) };
  async function notesOf(given) {
    const run = makeRun({ device: "auto", signal: AbortSignal.abort() });
    await expect(deepfm.fit(data, deepfm.options.parse(given), run)).rejects.toThrow(/aborted/);
    return run.notes;
  }
  expect(await notesOf({})).toEqual([]);
  expect(await notesOf({ units: 1024 })).toEqual([expect.stringContaining("runs on the GPU")]);
});

test("a signal ends training within an epoch", async () => {
  const { logistic } = BUILT_IN.rankers;
  const controller = new AbortController();
  const steps = vi
    .spyOn(Network.prototype, "step")
    .mockImplementationOnce(() => setImmediate(() => controller.abort()));
  onTestFinished(() => steps.mockRestore());
  const run = makeRun({ device: "gpu", signal: controller.signal });
  const data = { fields: EVERY_TYPE, training: examples(512, 0) };
  await expect(logistic.fit(data, logistic.options.parse({}), run)).rejects.toThrow(/aborted/);
  expect(steps.mock.calls.length).toBeLessThan(64);
});
