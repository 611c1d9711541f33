import { describe, expect, test } from "vitest";
import { range } from "../../src/base/grouping.ts";
import { normal, seededRandom } from "../../src/base/random.ts";
import { Workspace } from "../../src/compute/workspace.ts";
import { scaleFields } from "../../src/models/ranking/network/encoding.ts";
import { Network } from "../../src/models/ranking/network/network.ts";
import { logistic } from "../../src/models/ranking/network/rankers.ts";
import { EVERY_TYPE, examplesOf, mixedRows } from "../support/examples.js";
import { makeRun } from "../support/harness.js";

const examples = examplesOf(
  mixedRows(7, () => 0),
  EVERY_TYPE,
);
const total = (values) => values.reduce((sum, value) => sum + value, 0);
const dot = (a, b) => total(a.map((value, place) => value * b[place]));

/** One row's margin in doubles, with every pair and product written out. */
function naiveMargin({ layout }, { size, pairs, hidden }, [wide, table, ...matrices], rows, row) {
  let units = Array.from({ length: layout.width }, (_, at) =>
    at < layout.denseWidth ? rows.dense[row * layout.denseWidth + at] : 0,
  );
  let margin = 0;
  for (let entry = rows.offsets[row]; entry < rows.offsets[row + 1]; entry++) {
    const index = rows.indices[entry];
    const weight = rows.weights[entry];
    margin += weight * wide[index];
    for (let at = 0; at < size && index < layout.columns.length; at++)
      units[layout.columns[index] + at] += weight * table[index * size + at];
  }
  const vectors = [...new Set(layout.columns)].map((start) => units.slice(start, start + size));
  if (pairs) margin += total(vectors.flatMap((one, place) => vectors.slice(place + 1).map((other) => dot(one, other))));
  units = units.slice(0, layout.deepWidth);
  for (const [depth, matrix] of matrices.entries()) {
    const width = hidden[depth] ?? 8;
    const sums = Array.from({ length: width }, (_, out) =>
      total(units.map((unit, at) => unit * matrix[at * width + out])),
    );
    if (depth === hidden.length) return margin + sums[0];
    units = sums.map((sum, out) => (out === 0 ? 1 : Math.max(sum, 0)));
  }
  return margin;
}

describe.each([
  ["logistic", { size: 0, pairs: false, hidden: [], pooling: "mean" }],
  ["fm", { size: 8, pairs: true, hidden: [], pooling: "sum" }],
  ["wide-deep", { size: 8, pairs: false, hidden: [16, 8], pooling: "sum" }],
  ["deepfm", { size: 8, pairs: true, hidden: [16, 8], pooling: "mean" }],
])("%s", (_, shape) => {
  function setUp() {
    const workspace = new Workspace();
    const network = new Network(workspace, scaleFields(EVERY_TYPE, examples), shape);
    const random = seededRandom(3);
    for (const { weights } of network.parameters) weights.set(weights.map(() => 0.3 * normal(random)));
    // The loss is Σ slope × margin, so these are its gradients by the margins.
    const slopes = Array.from({ length: examples.length }, () => normal(random));
    return { network, slopes, rows: network.encode(examples), batch: workspace.copy(range(examples.length)) };
  }

  test("margins equal a naive twin's, and gradients its finite differences", () => {
    const { network, rows, batch, slopes } = setUp();
    const doubles = network.parameters.map(({ weights }) => Array.from(weights));
    const naive = () => Array.from(batch, (row) => naiveMargin(network, shape, doubles, rows, row));
    const { margins, backward } = network.forward(rows, batch);
    expect([...margins]).toEqual(naive().map((margin) => expect.closeTo(margin, 4)));
    margins.set(slopes);
    backward();
    for (const [place, weights] of doubles.entries()) {
      const numeric = weights.map((weight, at) => {
        const lossAt = (shift) => {
          weights[at] = weight + shift;
          return dot(naive(), slopes);
        };
        const slope = (lossAt(1e-6) - lossAt(-1e-6)) / 2e-6;
        weights[at] = weight;
        return expect.closeTo(slope, 4);
      });
      expect([...network.parameters[place].gradients]).toEqual(numeric);
    }
  });

  test("with dropout, the gradient is still that of the margins", () => {
    const { network, rows, batch, slopes } = setUp();
    const forward = () => network.forward(rows, batch, 0.4, seededRandom(9));
    const { margins, backward } = forward();
    margins.set(slopes);
    backward();
    for (const { weights, gradients } of network.parameters.filter((one) => one.weights.length > 0)) {
      const start = weights.slice();
      const length = Math.hypot(...gradients);
      const lossAt = (step) => {
        weights.set(start.map((weight, at) => weight + (step * gradients[at]) / length));
        return dot([...forward().margins], slopes);
      };
      expect((lossAt(1e-3) - lossAt(-1e-3)) / 2e-3 / length).toBeCloseTo(1, 1);
      weights.set(start);
    }
  });
});

test.each([
  ["sum", [1, 1, 1]],
  ["mean", [1 / 3, 1 / 3, 1 / 3]],
])("%s pooling weighs a list's values", (pooling, weights) => {
  const fields = [{ type: "list", size: 4 }];
  const network = new Network(new Workspace(), fields, { size: 0, pairs: false, hidden: [], pooling });
  const rows = network.encode(examplesOf([[[3, 1, 3], 0]], fields));
  expect([...rows.indices]).toEqual([4, 3, 1, 3]);
  expect([...rows.weights]).toEqual([1, ...weights].map(Math.fround));
});

test("logistic reaches the minimum of its penalized loss", async () => {
  const fields = [{ type: "category", size: 30 }];
  const random = seededRandom(4);
  const rows = Array.from({ length: 1500 }, () => Math.floor(random() ** 2 * 30)).map((key) => [
    key,
    Number(random() < (key % 3) / 3 + 0.1),
  ]);
  const options = logistic.options.parse({ penalty: 5, iterations: 300 });
  const fitted = await logistic.fit({ fields, training: examplesOf(rows, fields) }, options, makeRun({ threads: 1 }));
  const weights = fitted["weights.0"];
  for (let key = 0; key < 30; key++) {
    const errors = rows
      .filter(([own]) => own === key)
      .map(([, label]) => 1 / (1 + Math.exp(-weights[key] - weights[30])) - label);
    expect(Math.abs(total(errors) + 5 * weights[key]) / (errors.length + 5)).toBeLessThan(0.015);
  }
});
