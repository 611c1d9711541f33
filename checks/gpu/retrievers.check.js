import { describe, expect, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { negateInverse } from "../../src/compute/inverse.ts";
import { Matrix } from "../../src/compute/matrix.ts";
import { buildSparse, compressed, copySparse } from "../../src/compute/sparse.ts";
import { historyOf } from "../../src/dataset/histories.ts";
import { interactionMatrix } from "../../src/dataset/interactions.ts";
import { BUILT_IN } from "../../src/models/registry.ts";
import { eigenbasis } from "../../src/models/retrieval/eigenbasis.ts";
import { AttributeTable, packAttributes } from "../../src/pipeline/attribute-table.ts";
import { makeRun } from "../../test/support/harness.js";
import { historiesOf, randomRows, scoresOf } from "../../test/support/interactions.js";
import { expectClose, kilobytes, onBoth } from "./support.js";

describe("kernels", () => {
  test.each([
    [5, false],
    [70, true],
    [300, false],
  ])("rows of %i factors are solved as on the CPU, with targets: %s", async (factors, hasTargets) => {
    const lengths = [0, 1, 31, 32, 33, 0, 150];
    const [cpu, gpu] = await onBoth(async (device) => {
      const random = seededRandom(1);
      const sparse = buildSparse(lengths.length, 250, (row, add) => {
        for (let entry = 0; entry < lengths[row]; entry++) add(entry + row, 3 * random());
      });
      const [fixed, solved] = [160, lengths.length].map((rows) =>
        new Matrix(device, rows, factors).fill(() => random() - 0.5),
      );
      const diagonal = device.copy(new Float32Array(fixed.width).map(() => 5 + random()));
      const targets = hasTargets ? device.copy(sparse.values.map(random)) : 0;
      const scratch = device.allocate(Float32Array, device.threads * 4 * fixed.width);
      const known = [...compressed(copySparse(device, sparse)), targets, fixed.data, diagonal];
      device.run("solveRows", solved.rows, 4, ...known, solved.data, solved.width, 3, 1.25, scratch);
      await device.download(solved.data);
      return solved.toArray();
    });
    expectClose(gpu, cpu);
  });

  test("a rotation of more columns than a tile leaves the columns orthogonal, and as long as on the CPU", async () => {
    const [cpu, gpu] = await onBoth(async (device) => {
      const random = seededRandom(2);
      const matrix = new Matrix(device, 301, 70).fill(() => random() - 0.5);
      const squares = await eigenbasis(device, 70)(matrix);
      await device.download(matrix.data);
      return { squares, rows: Array.from({ length: matrix.rows }, (_, row) => matrix.row(row).slice()) };
    });
    const pairs = cpu.squares.flatMap((_, one) => cpu.squares.map((_, other) => [one, other]));
    expectClose(gpu.squares, cpu.squares);
    expectClose(
      pairs.map(([one, other]) => gpu.rows.reduce((sum, row) => sum + row[one] * row[other], 0)),
      pairs.map(([one, other]) => (one === other ? cpu.squares[one] : 0)),
    );
  });

  test("an inverse of several panels and pages is the CPU's, in both triangles", async () => {
    const width = 200;
    const [cpu, gpu] = await onBoth(
      async (device) => {
        const matrix = new Float32Array(width * width).map(
          (_, at) => 1 / (1 + Math.abs((at % width) - Math.floor(at / width))),
        );
        const own = device.copy(matrix);
        await negateInverse(device, own, width, makeRun());
        return own.slice();
      },
      { gpuMemory: kilobytes(512) },
    );
    expectClose(gpu, cpu);
  });
});

/** The first user has nothing, the second nearly everything, and nobody has the last item. */
function logOf(users, items, least = 0) {
  const run = (first, length) => Array.from({ length }, (_, place) => (first + place) % (items - 1));
  const rows = randomRows(users, items - 1).map((row, user) => [...new Set([...row, ...run(7 * user, least)])]);
  const histories = historiesOf([[], run(0, items - 1), ...rows], items);
  const featuresOf = (ids) => {
    const columns = [{ name: "kind", meaning: "category", cells: ids.map((id) => `k${id % 5}`) }];
    return new AttributeTable(packAttributes({ ids, columns })).features;
  };
  const features = { items: featuresOf(histories.items), users: featuresOf(histories.users) };
  return { histories, data: { ...interactionMatrix(histories), features } };
}

describe.each([
  ["als", "whole", { factors: 10, iterations: 2 }, logOf(61, 43)],
  ["als", "in tiles", { factors: 5, iterations: 1 }, logOf(101, 131, 90), kilobytes(64)],
  ["ease", "by items", {}, logOf(301, 139), kilobytes(512)],
  ["ease", "by users", {}, logOf(37, 150)],
  ["kernel", "whole", {}, logOf(107, 50)],
  ["slist", "whole", {}, logOf(200, 139)],
  ["two-tower", "in pages", { factors: 70, iterations: 2 }, logOf(111, 53), kilobytes(1024)],
])("%s, %s", (name, _, given, { histories, data }, gpuMemory) => {
  const retriever = BUILT_IN.retrievers[name];
  const options = retriever.options.parse(given);
  const fit = (run) => retriever.fit(data, options, makeRun({ gpuMemory, ...run }));
  function scores(fitted) {
    const scorer = retriever.load(fitted, options, data.features.items);
    const all = [2, 9, 30].flatMap((user) => [...scoresOf(scorer, historyOf(histories, user))]);
    // The two towers' scores are odds, of which the largest would hide the rest.
    return name === "two-tower" ? all.map((odds) => odds && Math.log(odds)) : all;
  }

  test("scores as the CPU's model does, and is the same on every run", async () => {
    const notes = [];
    const fitted = await fit({ device: "gpu", onNote: (note) => notes.push(note) });
    expect(notes).toEqual([expect.stringContaining("Heavy work runs on")]);
    expectClose(scores(fitted), scores(await fit()), 1e-3);
    expect(await fit({ device: "gpu" })).toEqual(fitted);
  });
});
