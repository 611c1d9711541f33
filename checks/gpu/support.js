import { expect } from "vitest";
import { onDevice } from "../../src/compute/device.ts";
import { makeRun } from "../../test/support/harness.js";

/** Gigabytes of so many kilobytes. With little memory, the heap has several small pages, and inputs go in tiles. */
export const kilobytes = (count) => count / 2 ** 20;

/** What the same work gives on the CPU and on the GPU. */
export async function onBoth(work, options = {}) {
  const results = [];
  for (const device of ["cpu", "gpu"]) results.push(await onDevice(makeRun({ ...options, device }), work));
  return results;
}

/** No value differs by more than this share of the largest, and not all are zero. */
export function expectClose(actual, expected, tolerance = 1e-5) {
  expect(actual.length).toBe(expected.length);
  const largest = expected.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  const furthest = expected.reduce((most, value, at) => Math.max(most, Math.abs(value - actual[at])), 0);
  expect(largest).toBeGreaterThan(0);
  expect(furthest / largest).toBeLessThanOrEqual(tolerance);
}
