// The kernels beside plain twins, in double precision.

import { Matrix as Dense, solve } from "ml-matrix";
import { describe, expect, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { Matrix } from "../../src/compute/matrix.ts";
import { Workspace } from "../../src/compute/workspace.ts";
import { als } from "../../src/models/retrieval/als.ts";
import { eigenbasis } from "../../src/models/retrieval/eigenbasis.ts";
import { factorize } from "../../src/models/retrieval/factorize.ts";
import { makeRun } from "../support/harness.js";
import { scoresOf } from "../support/interactions.js";

const dense = (values, columns) => Dense.from1DArray(values.length / columns, columns, Array.from(values));
const farthest = (a, b) => Dense.sub(a, b).abs().max();

/** Rows of every length from 0, so that each remainder of four is met. */
function randomBoosts(users, items) {
  const random = seededRandom(1);
  const rows = Array.from({ length: users }, (_, user) =>
    Array.from({ length: items }, (_, item) => item)
      .sort(() => random() - 0.5)
      .slice(0, user % 14)
      .sort((a, b) => a - b),
  );
  const offsets = new Int32Array(users + 1);
  for (const [user, row] of rows.entries()) offsets[user + 1] = offsets[user] + row.length;
  const indices = Int32Array.from(rows.flat());
  return { offsets, indices, values: Float32Array.from(indices, () => 1 + 5 * random()) };
}

function boostTable({ offsets, indices, values }, items) {
  const table = Dense.zeros(offsets.length - 1, items);
  for (let user = 0; user < table.rows; user++)
    for (let at = offsets[user]; at < offsets[user + 1]; at++) table.set(user, indices[at], values[at]);
  return table;
}

/** Each row's normal equations, solved exactly. */
function solveSide(boosts, fixed, regularization) {
  return new Dense(
    boosts.to2DArray().map((row) => {
      const weighted = fixed.transpose().mulRowVector(row.map((boost) => 1 + boost));
      const system = weighted.mmul(fixed).add(Dense.eye(fixed.columns).mul(regularization));
      return solve(system, weighted.mmul(Dense.columnVector(row.map(Math.sign)))).to1DArray();
    }),
  );
}

function loss(boosts, users, items, regularization) {
  const errors = users.mmul(items.transpose()).sub(Dense.sign(boosts));
  return errors.mul(errors).mul(Dense.add(boosts, 1)).sum() + regularization * (users.norm() ** 2 + items.norm() ** 2);
}

describe.each([1, 5, 16, 27])("with %i factors", (factors) => {
  const itemCount = 43;
  const boosts = randomBoosts(150, itemCount);
  const table = boostTable(boosts, itemCount);

  test("the rotation makes the Gramian diagonal and keeps every dot product", () =>
    Workspace.with(2, async (workspace) => {
      const random = seededRandom(2);
      const [fixed, other] = [1301, 7].map((rows) =>
        Matrix.from(
          workspace,
          Float32Array.from({ length: rows * factors }, () => random() - 0.4),
          factors,
        ),
      );
      const products = () => dense(fixed.toArray(), factors).mmul(dense(other.toArray(), factors).transpose());
      const before = products();
      const diagonal = await eigenbasis(workspace, factors)(fixed, other);
      const turned = dense(fixed.toArray(), factors);
      expect(farthest(turned.transpose().mmul(turned), Dense.diag(diagonal))).toBeLessThan(1e-3);
      expect(farthest(products(), before)).toBeLessThan(1e-5);
    }));

  test("training reaches a loss that exact solves barely improve", async () => {
    const solved = await factorize(boosts, itemCount, { factors, regularization: 2, iterations: 60 }, makeRun());
    const items = dense(solved.items, factors);
    const exactUsers = solveSide(table, items, 2);
    const exact = loss(table, exactUsers, solveSide(table.transpose(), exactUsers, 2), 2);
    expect(loss(table, dense(solved.users, factors), items, 2) / exact).toBeCloseTo(1, 3);
  });

  test("a history's scores are those of its exact solution, and likeness is the cosine", async () => {
    const options = { factors, shrinkage: 0.1, confidence: 3, iterations: 5, emphasis: 1 };
    const regularization =
      0.4 * (Math.sqrt(boosts.indices.length / 150) + Math.sqrt(boosts.indices.length / itemCount));
    const fitted = await als.fit(
      { offsets: boosts.offsets, items: boosts.indices, weights: boosts.values.map(() => 1), itemCount },
      options,
      makeRun(),
    );
    const items = dense(fitted.factors, factors);
    const scorer = als.load(fitted, options);
    const history = {
      item: Int32Array.of(3, 40, 7, 9, 12),
      eventWeight: Float32Array.of(1, 1, 2, 1, 1),
      quantity: Float32Array.of(1, 3, 1, 1, 1),
    };
    const row = Dense.zeros(1, itemCount);
    for (const [item, weight] of Object.entries({ 3: 1, 40: 2, 7: 2, 9: 1, 12: 1 }))
      row.set(0, Number(item), 3 * weight);
    expect(
      farthest(
        dense(scoresOf(scorer, history), itemCount),
        solveSide(row, items, regularization).mmul(items.transpose()),
      ),
    ).toBeLessThan(1e-4);

    const unit = new Dense(items.to2DArray().map((vector) => vector.map((value) => value / Math.hypot(...vector))));
    expect(
      farthest(dense(scorer.similarTo([3]).all(), itemCount), unit.getRowVector(3).mmul(unit.transpose())),
    ).toBeLessThan(1e-5);
  });
});

test("a model too large for WebAssembly is refused in words", () => {
  expect(() => new Workspace().allocate(Float32Array, 2 ** 30)).toThrow(/needs over 4.0 GB/);
});
