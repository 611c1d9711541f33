// Training in many small steps, each a few dozen kernels.

import { setImmediate } from "node:timers/promises";
import type { Run } from "../base/run.ts";
import { preferCpu } from "../compute/device.ts";
import type { Device } from "../compute/workspace.ts";

/** A step of fewer multiplications takes a CPU little longer than its kernels take to reach a GPU. */
const GPU_STEP_WORK = 5e7;
const STEPS_BETWEEN_WAITS = 32;

/** The same run, which takes a GPU unasked only if steps of so many multiplications gain from it. */
export const forStepsOf = (work: number, run: Run): Run => (work < GPU_STEP_WORK ? preferCpu(run) : run);

/** Gives the function to await after each step. Now and then it lets a GPU catch up, and stops a run that is cancelled. */
export function pacer(device: Device, run: Run): () => Promise<void> {
  let steps = 0;
  return async () => {
    if (++steps % STEPS_BETWEEN_WAITS > 0) return;
    await device.download();
    await setImmediate();
    run.signal.throwIfAborted();
  };
}
