import fc from "fast-check";
import { expect, test } from "vitest";
import { PairCoder } from "../../src/base/pair-coder.ts";
import { RadixSorter } from "../../src/base/radix-sort.ts";
import { cpuPrimitives } from "../../src/compute/columns/primitives.ts";
import { vocabularyFrom } from "../../src/features/execute/columns/vocabulary.ts";

const many = (values) => fc.array(values, { maxLength: 3000, size: "max" });

test("the radix sort is a stable sort", () => {
  const near = fc.nat(5000).map((step) => 1.7e12 + step);
  const numbers = fc.oneof(
    many(near),
    many(
      fc.oneof(
        near,
        near.map((time) => -time),
        fc.double({ noNaN: true }).map((value) => value + 0),
      ),
    ),
  );
  fc.assert(
    fc.property(numbers, (given) => {
      const expected = [...given.keys()].sort((a, b) => given[a] - given[b] || a - b);
      const [values, alone] = [Float64Array.from(given), Float64Array.from(given)];
      const order = Int32Array.from(given.keys());
      new RadixSorter().sort(values, order);
      new RadixSorter().sort(alone);
      expect([[...order], [...values], alone]).toEqual([expected, expected.map((place) => given[place]), values]);
    }),
    { numRuns: 30 },
  );
});

test("pairs are numbered as they are first met", () =>
  fc.assert(
    fc.property(many(fc.tuple(fc.integer({ min: -20, max: 20 }), fc.oneof(fc.nat(3), fc.integer()))), (pairs) => {
      const codes = new Int32Array(pairs.length);
      const [lows, highs] = [0, 1].map((half) => Int32Array.from(pairs, (pair) => pair[half]));
      new PairCoder().code(lows, highs, 1, codes);
      const distinct = new Map([...new Set(pairs.map(String))].map((pair, code) => [pair, code]));
      expect([...codes]).toEqual(pairs.map((pair) => distinct.get(String(pair))));
    }),
    { numRuns: 20 },
  ));

test("a vocabulary breaks ties as UTF-8 does, however long the texts' common start", async () => {
  const ends = fc.oneof(fc.nat(9999).map(String), fc.constantFrom("", "\0", "\uffff", "😀", "é"));
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom("", "customer-0000"),
      fc.oneof(many(ends), many(fc.nat(9999))),
      async (start, given) => {
        const keys = [...new Set(given.map((end) => start + end))];
        const { rank } = await vocabularyFrom(
          cpuPrimitives,
          { keys, counts: new Float64Array(keys.length).fill(1) },
          { minCount: 1 },
        );
        const byRank = [...keys.keys()].sort((a, b) => rank[a] - rank[b]).map((place) => keys[place]);
        expect(byRank).toEqual(keys.toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b))));
      },
    ),
    { numRuns: 12 },
  );
});
