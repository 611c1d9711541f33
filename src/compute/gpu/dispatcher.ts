// Kernel calls, recorded and then submitted many at a time. A call's arguments have a slot of their own in one uniform buffer.

import { madeOnce } from "../../base/lazy.ts";
import type { Heap } from "./heap.ts";
import { readShader, type Shader } from "./shader.ts";

const SLOT_BYTES = 256;
const SLOTS = 256;
const MOST_GROUPS = 65_535;
/** A call with fewer workgroups would leave a large card idle, so it gets several for the same rows, if it can use them. */
const ENOUGH_GROUPS = 1024;
const MOST_SHARING = 64;

const shaders = new Map<string, Shader>();

/** What depends on the heap's buffers. */
interface Binding {
  readonly pages: readonly GPUBuffer[];
  readonly layout: GPUBindGroupLayout;
  readonly group: GPUBindGroup;
}

export class Dispatcher {
  readonly #device: GPUDevice;
  readonly #slots: GPUBuffer;
  readonly #words = new Uint32Array((SLOTS * SLOT_BYTES) / 4);
  readonly #floats = new Float32Array(this.#words.buffer);
  readonly #layouts = new Map<number, GPUBindGroupLayout>();
  readonly #pipelines = new Map<string, GPUComputePipeline>();
  #binding: Binding | undefined;
  #recording: { encoder: GPUCommandEncoder; pass: GPUComputePassEncoder; calls: number } | undefined;

  constructor(device: GPUDevice) {
    this.#device = device;
    this.#slots = device.createBuffer({
      size: SLOTS * SLOT_BYTES,
      usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST,
    });
  }

  /** Over the rows from `start` up to `stop`. Addresses count words. */
  record(heap: Heap, name: string, start: number, stop: number, args: readonly number[]): void {
    const shader = madeOnce(shaders, name, () => readShader(name));
    const { pages, layout, group } = this.#bind(heap.pages);
    const pipeline = madeOnce(this.#pipelines, `${name} ${pages.length}`, () =>
      this.#device.createComputePipeline({
        layout: this.#device.createPipelineLayout({ bindGroupLayouts: [layout] }),
        compute: {
          module: this.#device.createShaderModule({ label: name, code: shader.code(pages.length, heap.pageBytes) }),
        },
      }),
    );
    for (let first = start; first < stop; first += MOST_GROUPS * shader.rowsInGroup) {
      const recording = this.#open();
      const offset = SLOT_BYTES * recording.calls++;
      this.#words.set([first, stop], offset / 4);
      for (const [place, arg] of args.entries())
        (shader.isFloat[place] ? this.#floats : this.#words)[offset / 4 + 2 + place] = arg;
      const groups = Math.min(MOST_GROUPS, Math.ceil((stop - first) / shader.rowsInGroup));
      recording.pass.setPipeline(pipeline);
      recording.pass.setBindGroup(0, group, [offset]);
      recording.pass.dispatchWorkgroups(
        groups,
        shader.sharesRows ? Math.min(MOST_SHARING, Math.ceil(ENOUGH_GROUPS / groups)) : 1,
      );
      if (recording.calls === SLOTS) this.submit();
    }
  }

  submit(): void {
    if (!this.#recording) return;
    const { encoder, pass, calls } = this.#recording;
    this.#recording = undefined;
    pass.end();
    this.#device.queue.writeBuffer(this.#slots, 0, this.#words, 0, (calls * SLOT_BYTES) / 4);
    this.#device.queue.submit([encoder.finish()]);
  }

  #open() {
    if (this.#recording) return this.#recording;
    const encoder = this.#device.createCommandEncoder();
    this.#recording = { encoder, pass: encoder.beginComputePass(), calls: 0 };
    return this.#recording;
  }

  #bind(pages: readonly GPUBuffer[]): Binding {
    if (this.#binding?.pages === pages) return this.#binding;
    const visibility = GPUShaderStage.COMPUTE;
    const layout = madeOnce(this.#layouts, pages.length, () =>
      this.#device.createBindGroupLayout({
        entries: [
          { binding: 0, visibility, buffer: { type: "uniform", hasDynamicOffset: true } },
          ...pages.map((_, page) => ({ binding: page + 1, visibility, buffer: { type: "storage" } }) as const),
        ],
      }),
    );
    const resources = [{ buffer: this.#slots, size: SLOT_BYTES }, ...pages.map((buffer) => ({ buffer }))];
    const entries = resources.map((resource, binding) => ({ binding, resource }));
    this.#binding = { pages, layout, group: this.#device.createBindGroup({ layout, entries }) };
    return this.#binding;
  }
}
