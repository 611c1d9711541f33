// Where a model's kernels run. Its logic is written once, against `Device`, and each kernel twice: in AssemblyScript and in WGSL.

import { option } from "../base/option-names.ts";
import type { Run } from "../base/run.ts";
import { findAdapter, GpuError } from "./gpu/adapter.ts";
import { Gpu } from "./gpu/gpu.ts";
import { type Device, Workspace } from "./workspace.ts";

/** Fewer multiplications than this take a few seconds on one core, and would not repay a GPU's start. */
export const GPU_WORK = 5e10;

/** The same run, for work that gains nothing from a GPU. It gets one only if the user insists. */
export const preferCpu = (run: Run): Run => (run.device === "auto" ? { ...run, device: "cpu" } : run);

/** Whether there is a real GPU that the run may use. Throws if it insists on one, and there is no adapter at all. */
export async function hasRealGpu(run: Run): Promise<boolean> {
  if (run.device === "cpu") return false;
  try {
    return !(await findAdapter()).isSoftware;
  } catch (error) {
    if (run.device === "auto" && error instanceof GpuError) return false;
    throw error;
  }
}

/** Does the work on the GPU if the run takes one, and otherwise on the CPU. If that was a choice and it fails, the CPU starts afresh. */
export async function onGpuOr<Result>(
  run: Run,
  onGpu: (gpu: Gpu) => Promise<Result>,
  onCpu: () => Promise<Result>,
): Promise<Result> {
  if (run.device !== "gpu" && !(await hasRealGpu(run))) return onCpu();
  const adapter = await findAdapter();
  const kind = adapter.isSoftware ? "a software adapter, which is slower than the CPU" : "the GPU";
  run.onNote(`Heavy work runs on ${kind}: ${adapter.name}. Change with ${option("device", "cpu")}.`);
  try {
    return await Workspace.with(run.threads, (host) => Gpu.with(adapter, host, run.gpuMemory, onGpu));
  } catch (error) {
    if (run.device === "gpu" || !(error instanceof GpuError)) throw error;
    run.onNote(`${error.reason} That step ran on the CPU instead.`);
    return onCpu();
  }
}

/** Lends the device that the run asks for. `work` may be started twice, so it must change nothing outside the device. */
export const onDevice = <Result>(run: Run, work: (device: Device) => Promise<Result>): Promise<Result> =>
  onGpuOr(run, work, () => Workspace.with(run.threads, work));
