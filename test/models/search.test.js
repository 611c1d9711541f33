// Every shortcut to the best items, beside sorting all the scores.

import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { normal, seededRandom } from "../../src/base/random.ts";
import { Matrix } from "../../src/compute/matrix.ts";
import { Workspace } from "../../src/compute/workspace.ts";
import { NO_EVENTS } from "../../src/dataset/histories.ts";
import { ItemFactors } from "../../src/models/retrieval/factors/factors.ts";
import { buildGraph, openGraph } from "../../src/models/retrieval/factors/graph.ts";
import { byLength, searcher } from "../../src/models/retrieval/factors/search.ts";
import { Accumulator } from "../../src/models/retrieval/scores/accumulator.ts";
import { fixedScores, momentsOf, ranked } from "../../src/models/retrieval/scores/scores.ts";
import { packLookalikes, withNewItems } from "../../src/pipeline/retrieve/new-items.ts";
import { makeRun } from "../support/harness.js";

const sorted = (values, n, blocked, ties) =>
  [...values.keys()]
    .filter((item) => !blocked.has(item))
    .sort((a, b) => values[b] - values[a] || ties[b] - ties[a] || a - b)
    .slice(0, n);

/** Every tenth row repeats the one before, and every thirteenth is zero. */
function vectors(rows, columns, skew, random) {
  const values = new Float32Array(rows * columns);
  for (let row = 0; row < rows; row++) {
    const length = row % 13 === 12 ? 0 : Math.exp(skew * normal(random));
    for (let at = row * columns; at < (row + 1) * columns; at++)
      values[at] = row % 10 === 9 ? values[at - columns] : length * normal(random);
  }
  return values;
}

const someOf = (count, share, random) => new Set([...Array(count).keys()].filter(() => random() < share));

describe.each([
  ["lengths that differ widely", 19, 3],
  ["equal lengths", 40, 0],
  ["one factor", 1, 1],
])("factors with %s", (_, columns, skew) => {
  const rows = 8301;
  const random = seededRandom(columns);
  const factors = new ItemFactors({ factors: vectors(rows, columns, skew, random) }, columns);
  const popular = fixedScores(Float32Array.from({ length: rows }, () => Math.floor(3 * random())));
  function scoresFor(length) {
    factors.vector.set(Float32Array.from({ length: columns }, () => length * normal(random)));
    return factors.scores(new Accumulator());
  }

  test.each([
    [10, 0, 1],
    [150, 0.5, 1e-6],
    [10, 0.999, 1e6],
    [6000, 0.1, 1],
    [10, 0, 0],
  ])("give the best %i with %d blocked, for a vector of length %d", (n, share, length) => {
    const scores = scoresFor(length);
    const blocked = someOf(rows, share, random);
    const values = factors.products().slice();
    scoresFor(1);
    const best = ranked(scores, n, blocked, popular);
    expect(best).toEqual(sorted(values, n, blocked, popular.all()));
    expect(best.map(scores.of)).toEqual(best.map((item) => values[item]));
    const { sum, squares } = scores.moments();
    const expected = momentsOf(values);
    expect(Math.abs(squares - expected.squares)).toBeLessThanOrEqual(1e-3 * squares);
    expect(Math.abs(sum - expected.sum)).toBeLessThanOrEqual(1e-3 * Math.sqrt(squares));
  });
});

test("a graph finds nearly all that a scan does, is the same each time, and gives way to a scan under a narrow filter", async () => {
  const workspace = new Workspace();
  const random = seededRandom(1);
  const rows = 4000;
  const items = Matrix.from(workspace, vectors(rows, 12, 0.1, random), 12);
  const build = () => buildGraph(items, byLength(workspace, items).order.subarray(200), makeRun());
  const stored = await build();
  expect(Buffer.from((await build()).buffer).equals(Buffer.from(stored.buffer))).toBe(true);

  const [vector, scores] = [items.width, rows].map((length) => workspace.allocate(Float32Array, length));
  const graph = { ...openGraph(stored, items.width, rows - 200), cost: 0 };
  const ties = new Float32Array(rows);
  const [exact, approximate, blind] = [
    undefined,
    graph,
    { ...graph, nearest: (_, count) => Array(count).fill(12) },
  ].map((own) => searcher(workspace, items, vector, scores, own));
  function recallOf(search, share) {
    vector.set(Float32Array.from({ length: 12 }, () => normal(random)));
    const blocked = someOf(rows, share, random);
    const [best, found] = [exact, search].map((one) => one(50, blocked, ties));
    expect(found.filter((item) => blocked.has(item))).toEqual([]);
    return best.filter((item) => found.includes(item)).length / best.length;
  }
  for (const share of [0, 0.3, 0.9]) expect(recallOf(approximate, share)).toBeGreaterThan(0.95);
  expect(recallOf(blind, 0)).toBeLessThan(0.6);
  expect(recallOf(blind, 0.99)).toBe(1);

  vi.stubEnv("TMPDIR", "/no/such/folder");
  onTestFinished(() => vi.unstubAllEnvs());
  const unloadable = { ...openGraph(stored, items.width, rows - 200), cost: 0 };
  expect(recallOf(searcher(workspace, items, vector, scores, unloadable), 0)).toBe(1);
});

test("sparse scores, and new items that stand for others, come in the order of all the scores", () => {
  const accumulator = new Accumulator();
  const LOGGED = 30;
  const item = fc.nat(LOGGED - 1);
  const amounts = fc.uniqueArray(fc.tuple(item, fc.integer({ min: -3, max: 9 })), { selector: ([own]) => own });
  const lookalike = fc.tuple(item, fc.constantFrom(0.25, 0.5, 1));
  const lookalikes = fc.array(fc.uniqueArray(lookalike, { selector: ([own]) => own, maxLength: 3 }), {
    size: "medium",
  });
  const blocking = fc.array(fc.nat(60), { size: "medium" });
  fc.assert(
    fc.property(amounts, lookalikes, blocking, fc.integer({ min: 1, max: 12 }), (given, found, closed, n) => {
      function score(_, into) {
        into.clear(LOGGED);
        for (const [own, quantity] of given) into.add(own, quantity);
        return into;
      }
      const scores = withNewItems({ score }, LOGGED, packLookalikes(found)).score(NO_EVENTS, accumulator);
      const values = scores.all().slice();
      const blocked = new Set(closed);
      const ties = values.map((_, own) => (own < LOGGED ? own % 3 : 0));
      expect(values.subarray(0, LOGGED)).toEqual(
        new Float32Array(LOGGED).map((_, own) => new Map(given).get(own) ?? 0),
      );
      expect(scores.moments().squares).toBeCloseTo(momentsOf(values).squares, 6);
      expect(ranked(scores, n, blocked, fixedScores(ties))).toEqual(sorted(values, n, blocked, ties));
    }),
  );
});
