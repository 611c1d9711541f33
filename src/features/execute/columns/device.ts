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
 * "auto" stays on the CPU. The primitives are at most a sixth of a job, which is mostly reading, coding and writing. Copying
 * rows for the bus takes a quarter to three quarters of that share again, and a device has to be started.
 */
export const primitivesFor = (scanner: Scanner, run: Run): ColumnPrimitives =>
  run.device === "gpu" ? gpuPrimitives(gpuOf(scanner), run) : cpuPrimitives;
