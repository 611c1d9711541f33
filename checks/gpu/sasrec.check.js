import { expect, test } from "vitest";
import { sasrec } from "../../src/models/retrieval/sasrec/sasrec.ts";
import { makeRun } from "../../test/support/harness.js";
import { batchGradient, raggedData } from "../../test/support/sequences.js";
import { expectClose, kilobytes, onBoth } from "./support.js";

test.each([
  [
    "short windows, in several pages",
    raggedData(20, 9),
    { size: 16, layers: 2, heads: 2, length: 9 },
    128,
    kilobytes(1024),
  ],
  [
    "windows and rows wider than a workgroup",
    raggedData(72, 71, { repeats: true }),
    { size: 72, layers: 1, heads: 3, length: 70 },
    2560,
  ],
])("a batch's gradients are the CPU's, with dropout, for %s", async (_, data, shape, batch, gpuMemory) => {
  const settings = { batch, negatives: 72, dropout: 0.2, hiddenGaps: 0.1 };
  const [cpu, gpu] = await onBoth((device) => batchGradient(device, data, shape, settings), { gpuMemory });
  expectClose(gpu.gradient, cpu.gradient, 1e-4);
});

test("a whole fit, with its validation, is the CPU's, and repeats exactly", async () => {
  const options = sasrec.options.parse({ factors: 16, layers: 1, length: 3, negatives: 16, iterations: 2 });
  const fit = (device) => sasrec.fit(raggedData(450, 6), options, makeRun({ device }));
  const cpu = await fit("cpu");
  const gpu = await fit("gpu");
  for (const name of ["weights", "contexts", "factors", "iterations"]) expectClose(gpu[name], cpu[name], 1e-2);
  expect(await fit("gpu")).toEqual(gpu);
});
