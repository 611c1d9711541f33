// Which device counts and sorts a table's columns.

import { weaklyCached } from "../../../base/lazy.ts";
import type { Run } from "../../../base/run.ts";
import { gpuPrimitives } from "../../../compute/columns/gpu-primitives.ts";
import { type ColumnPrimitives, cpuPrimitives } from "../../../compute/columns/primitives.ts";
import { SharedGpu } from "../../../compute/columns/shared-gpu.ts";
import type { Scanner } from "../../../engine/engine.ts";

/** A training run fits many plans, all on one engine. */
const gpuOf = weaklyCached((scanner: Scanner) => {
  const gpu = new SharedGpu();
  scanner.onClose(() => gpu.close());
  return gpu;
});

/**
 * "auto" stays on the CPU. Most of a job is reading, coding and writing, and the CPU counts a row in about the time that it
 * takes to copy it for the bus, so a job cannot be expected to gain.
 */
export const primitivesFor = (scanner: Scanner, run: Run): ColumnPrimitives =>
  run.device === "gpu" ? gpuPrimitives(gpuOf(scanner), run) : cpuPrimitives;
