import fc from "fast-check";
import { expect, test } from "vitest";
import { normal, seededRandom } from "../../src/base/random.ts";
import { binLabels, binOf, distributionOf, numberBins } from "../../src/metrics/distribution.ts";
import { driftOf, hasDrifted } from "../../src/metrics/drift.ts";

const draws = (length, draw) => Float64Array.from({ length }, draw);

function between(reference, current) {
  const bins = numberBins(reference);
  return driftOf("x", binLabels(bins), distributionOf(bins, reference).counts, distributionOf(bins, current).counts);
}

test("the index is that of a worked example", () => {
  // 0.2 ln(0.7 / 0.5) + 0.2 ln(0.5 / 0.3)
  const { psi, level, bins } = driftOf("x", ["a", "b", "c"], [5e5, 5e5, 0], [7e5, 3e5, 0]);
  expect([psi, level]).toEqual([expect.closeTo(0.16946, 5), "moderate"]);
  expect(bins).toEqual([
    { label: "a", reference: 0.5, current: 0.7 },
    { label: "b", reference: 0.5, current: 0.3 },
  ]);
});

test("a few rows of the same distribution are seldom called drift, and a shift of one deviation is", () => {
  const random = seededRandom(1);
  const reference = draws(5000, () => normal(random));
  const bins = numberBins(reference);
  const { counts } = distributionOf(bins, reference);
  const alarms = (rows, shift) =>
    draws(500, () => {
      const current = distributionOf(
        bins,
        draws(rows, () => normal(random) + shift),
      );
      return hasDrifted(driftOf("x", binLabels(bins), counts, current.counts));
    }).reduce((sum, alarm) => sum + alarm);
  for (const rows of [1, 5, 30, 200]) expect(alarms(rows, 0)).toBeLessThan(5);
  expect(alarms(200, 1)).toBe(500);
});

test.each([4, 6, Number.NaN])("a constant that becomes %d has drifted", (value) => {
  const constant = draws(100, () => 5);
  expect(
    between(
      constant,
      constant.map(() => value),
    ).level,
  ).toBe("large");
});

test("every value lies in the bin that its label says", () => {
  const holds = (label, value) => {
    const [, low, high, end] = /^\((.+), (.+)([)\]])$/.exec(label) ?? [];
    if (low) return value > Number(low) && (end === "]" ? value <= Number(high) : value < Number(high));
    const edge = Number(label.replace(/^[<≤>]/, ""));
    return (
      { "<": value < edge, "≤": value <= edge, ">": value > edge, "(": label === "(any)" }[label[0]] ?? value === edge
    );
  };
  const values = fc.array(fc.oneof(fc.integer({ min: 0, max: 3 }), fc.integer({ min: -500, max: 500 })), {
    size: "large",
  });
  fc.assert(
    fc.property(values, (sample) => {
      const bins = numberBins(Float64Array.from(sample));
      const labels = binLabels(bins);
      return [...sample, -1e9, 1e9, 0.5].every((value) => holds(labels[binOf(bins, value)], value));
    }),
  );
});
