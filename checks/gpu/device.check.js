import { afterEach, describe, expect, test, vi } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { onDevice } from "../../src/compute/device.ts";
import { findAdapter } from "../../src/compute/gpu/adapter.ts";
import { Matrix } from "../../src/compute/matrix.ts";
import { buildSparse, compressed, copySparse } from "../../src/compute/sparse.ts";
import { makeRun } from "../../test/support/harness.js";
import { expectClose, kilobytes, onBoth } from "./support.js";

const product = (rows, inner, columns) => async (device) => {
  const random = seededRandom(1);
  const left = new Matrix(device, rows, inner).fill(random);
  const right = new Matrix(device, inner, columns).fill(random);
  const out = new Matrix(device, rows, columns);
  device.run("multiply", out.groups, 8, left.data, left.width, 1, inner, right.data, right.width, out.data, out.width);
  await device.download(out.data);
  return out.toArray();
};

test.each([
  [1, 1, 1],
  [67, 13, 130],
  [5, 300, 9],
])("a product of %i × %i × %i is the CPU's", async (...sizes) => {
  const [cpu, gpu] = await onBoth(product(...sizes));
  expectClose(gpu, cpu);
});

test("an array may be larger than a buffer", async () => {
  const [cpu, gpu] = await onBoth(product(203, 20, 150), { gpuMemory: kilobytes(256) });
  expectClose(gpu, cpu);
});

test("inputs larger than the whole memory go through in tiles, and a call may have more rows than one dispatch", async () => {
  const sparseProduct = (rows, longest) => async (device) => {
    const random = seededRandom(2);
    const matrix = buildSparse(rows, rows * longest, (row, add) => {
      for (let entry = 0; entry < row % longest; entry++) add(Math.floor(random() * 50), random());
    });
    const sparse = copySparse(device, matrix);
    const { offsets, indices, values } = sparse;
    const dense = new Matrix(device, 50, 3).fill(random);
    const out = new Matrix(device, rows, 3);
    const inputsOf = (from, to) => [indices, values].map((all) => all.subarray(offsets[from], offsets[to]));
    await device.runInTiles("multiplySparse", rows, 8, inputsOf, ...compressed(sparse), dense.data, 8, out.data);
    await device.download(out.data);
    return out.toArray();
  };
  for (const [cpu, gpu] of [
    await onBoth(sparseProduct(1001, 300), { gpuMemory: kilobytes(128) }),
    await onBoth(sparseProduct(70_001, 3)),
  ])
    expectClose(gpu, cpu);
});

describe("choosing a device", async () => {
  const adapter = await findAdapter();
  const { isSoftware, open } = adapter;
  afterEach(() => Object.assign(adapter, { isSoftware, open }));
  const work = product(100, 100, 100);
  const expected = await onDevice(makeRun(), work);
  async function underAuto(options) {
    const run = makeRun({ device: "auto", ...options });
    expect(await onDevice(run, work)).toEqual(expected);
    return run.notes;
  }

  test("auto leaves a software adapter alone, and takes a real one with a note", async () => {
    adapter.isSoftware = true;
    expect(await underAuto()).toEqual([]);
    adapter.isSoftware = false;
    const run = makeRun({ device: "auto" });
    expect(await onDevice(run, async (device) => device === device.host)).toBe(false);
    expect(run.notes).toEqual([expect.stringContaining(`runs on the GPU: ${adapter.name}`)]);
  });

  test("too little memory is an error under gpu, and under auto the CPU goes on", async () => {
    adapter.isSoftware = false;
    const gpuMemory = kilobytes(64);
    await expect(onDevice(makeRun({ device: "gpu", gpuMemory }), work)).rejects.toThrow(/too little memory.*"cpu"/);
    expect((await underAuto({ gpuMemory }))[1]).toMatch(/too little memory.* on the CPU instead/);
  });

  test("so is a device that is lost in the middle of the work", async () => {
    adapter.isSoftware = false;
    adapter.open = async () => {
      const device = await open();
      vi.spyOn(device, "createShaderModule").mockImplementationOnce((descriptor) => {
        device.destroy();
        return device.createShaderModule(descriptor);
      });
      return device;
    };
    await expect(onDevice(makeRun({ device: "gpu" }), work)).rejects.toThrow(/The GPU was lost/);
    expect((await underAuto())[1]).toMatch(/was lost.* on the CPU instead/);
  });
});
