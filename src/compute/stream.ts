import type { Run } from "../base/run.ts";
import { onGpuOr } from "./device.ts";
import type { Gpu } from "./gpu/gpu.ts";

/**
 * Yields what the work does, if the run takes a GPU. Where `onGpuOr` would turn to the CPU, it just ends. The GPU is given
 * back when the caller leaves off, and when the run is cancelled, since that caller may never ask again.
 */
export async function* yieldFromGpu<Item>(run: Run, work: (gpu: Gpu) => AsyncIterable<Item>): AsyncGenerator<Item> {
  let cancel = () => {};
  const { readable, writable } = new TransformStream<Item, Item>({
    start(controller) {
      cancel = () => controller.error(run.signal.reason);
    },
  });
  const writer = writable.getWriter();
  async function write(gpu: Gpu): Promise<void> {
    for await (const item of work(gpu)) await writer.write(item);
  }
  run.signal.addEventListener("abort", cancel);
  const ended = onGpuOr(run, write, async () => {})
    .then(() => writer.close())
    .catch((error) => writer.abort(error));
  try {
    yield* readable;
  } finally {
    run.signal.removeEventListener("abort", cancel);
    await ended;
  }
}
