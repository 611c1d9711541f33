// WebGPU, through the optional package `webgpu`. It is loaded only when there is work for it.

import { messageOf, RecsmithError } from "../../base/errors.ts";
import { lazy } from "../../base/lazy.ts";
import { option } from "../../base/option-names.ts";

/** The GPU is missing, full or lost. The same work can still be done on the CPU. */
export class GpuError extends RecsmithError {
  readonly reason: string;

  constructor(reason: string, remedy = `Use ${option("device", "cpu")}.`) {
    super(`${reason} ${remedy}`);
    this.reason = reason;
  }
}

export interface Adapter {
  readonly name: string;
  readonly isSoftware: boolean;
  /** A new device, with buffers as large as the adapter allows. */
  open(): Promise<GPUDevice>;
}

const PACKAGE = "webgpu";

/** Dawn ends when this is collected, whatever still uses it, so it is kept for good. */
const loadDawn = lazy(async (): Promise<GPU> => {
  const { create, globals } = await import(/* webpackIgnore: true */ PACKAGE).catch((error) => {
    throw new GpuError(
      error?.code === "ERR_MODULE_NOT_FOUND"
        ? `A GPU needs the package ${PACKAGE}.`
        : `The package ${PACKAGE} did not load: ${messageOf(error)}.`,
      `Run: npm install ${PACKAGE}`,
    );
  });
  Object.assign(globalThis, globals);
  return create([]);
});

async function requestAdapter(): Promise<GPUAdapter> {
  const adapter = await (await loadDawn()).requestAdapter({ powerPreference: "high-performance" });
  if (adapter) return adapter;
  throw new GpuError(
    "No GPU was found.",
    `Install its driver, and on Linux the Vulkan loader too (libvulkan1 on Debian), or use ${option("device", "cpu")}.`,
  );
}

export const findAdapter = lazy(async (): Promise<Adapter> => {
  const { info } = await requestAdapter();
  return {
    name: info.device || info.description,
    isSoftware: info.isFallbackAdapter,
    async open() {
      // An adapter gives one device only.
      const adapter = await requestAdapter();
      const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
      return adapter
        .requestDevice({ requiredLimits: { maxBufferSize, maxStorageBufferBindingSize } })
        .catch((error) => {
          throw new GpuError(`The GPU could not be opened: ${messageOf(error)}.`);
        });
    },
  };
});
