// A GPU as a device. Each array lies in a workspace, and gets a twin in the GPU's heap when a kernel first takes it.

import { messageOf } from "../../base/errors.ts";
import { option } from "../../base/option-names.ts";
import { checkpoint, type Run } from "../../base/run.ts";
import { countAtMost } from "../../base/sorted.ts";
import type { KernelArguments } from "../kernels.ts";
import { roundUp } from "../matrix.ts";
import type { ArrayType, Device, InputsOf, Workspace } from "../workspace.ts";
import { type Adapter, GpuError } from "./adapter.ts";
import { Dispatcher } from "./dispatcher.ts";
import { Heap } from "./heap.ts";

interface Allocation {
  readonly bytes: Uint8Array;
  /** Of its twin's first byte. While only a tile of it is on the GPU, this may lie outside the heap. */
  address?: number;
}

type Argument = number | ArrayBufferView;

const STEPS = 16;
/** A driver resets a GPU whose work takes seconds, so one call gets about so many bytes of the inputs that go in tiles. */
const CALL_BYTES = 2 ** 26;

/** The whole words that hold an array. */
function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  const start = byteOffset - (byteOffset % 4);
  return new Uint8Array(buffer, start, roundUp(byteOffset + byteLength, 4) - start);
}

export class Gpu implements Device {
  readonly host: Workspace;
  /** Shaders take no scratch memory of a thread's own. */
  readonly threads = 1;
  readonly #device: GPUDevice;
  readonly #dispatcher: Dispatcher;
  readonly #heap: Heap;
  readonly #allocations: Allocation[] = [];
  readonly #starts: number[] = [];
  #tileAddress: number | undefined;
  #loss: string | undefined;

  /** Lends it, and frees all its memory afterwards. */
  static async with<Result>(
    adapter: Adapter,
    host: Workspace,
    gigabytes: number | undefined,
    work: (gpu: Gpu) => Promise<Result>,
  ): Promise<Result> {
    const device = await adapter.open();
    try {
      return await work(new Gpu(device, host, (gigabytes ?? Number.POSITIVE_INFINITY) * 2 ** 30));
    } finally {
      device.destroy();
    }
  }

  private constructor(device: GPUDevice, host: Workspace, mostBytes: number) {
    this.host = host;
    this.#device = device;
    this.#watchErrors();
    this.#dispatcher = new Dispatcher(device);
    this.#heap = new Heap(device, mostBytes, () => this.#dispatcher.submit());
    device.lost.then(({ message }) => {
      this.#loss = message;
    });
  }

  /** How much of the data that goes through in tiles should be on the GPU at once. */
  get tileBytes(): number {
    return this.#heap.pageBytes;
  }

  allocate<Made extends ArrayBufferView>(Type: ArrayType<Made>, length: number): Made {
    return this.#track(this.host.allocate(Type, length));
  }

  copy<Made extends Float32Array | Int32Array | Int16Array>(values: Made): Made {
    return this.#track(this.host.copy(values));
  }

  run<Name extends keyof KernelArguments>(name: Name, rows: number, _: number, ...given: KernelArguments[Name]): void {
    this.#record(name, 0, rows, given);
  }

  /** As `run`, for a shader that is no kernel's twin. */
  runShader(name: string, rows: number, ...given: Argument[]): void {
    this.#record(name, 0, rows, given);
  }

  async runInSteps<Name extends keyof KernelArguments>(
    run: Run,
    name: Name,
    rows: number,
    blockSize: number,
    ...given: KernelArguments[Name]
  ): Promise<void> {
    const step = roundUp(rows / STEPS, blockSize);
    for (let done = 0; done < rows; done += step) {
      await checkpoint(run, { stage: "fitting", done, total: rows });
      this.#record(name, done, Math.min(rows, done + step), given);
      await this.download();
    }
  }

  async runInTiles<Name extends keyof KernelArguments>(
    name: Name,
    rows: number,
    _: number,
    inputsOf: InputsOf,
    ...given: KernelArguments[Name]
  ): Promise<void> {
    const bytesIn = (from: number, to: number) =>
      inputsOf(from, to).reduce((sum, input) => sum + bytesOf(input).length, 0);
    const most = Math.min(this.tileBytes, CALL_BYTES);
    if (bytesIn(0, rows) <= most) return this.#record(name, 0, rows, given);
    const isWhole = bytesIn(0, rows) <= this.tileBytes;
    for (let from = 0; from < rows; ) {
      let to = from + 1;
      if (bytesIn(from, to) > this.tileBytes)
        throw new GpuError("The GPU has too little memory for one row of the data.");
      for (let more = 2 ** Math.floor(Math.log2(rows)); more >= 1; more /= 2)
        if (to + more <= rows && bytesIn(from, to + more) <= most) to += more;
      const record = () => this.#record(name, from, to, given);
      if (isWhole) record();
      else {
        this.#tileAddress ??= this.#heap.allocate(this.tileBytes);
        this.#withTile(inputsOf(from, to), this.#tileAddress, record);
      }
      await this.download();
      from = to;
    }
  }

  upload(...arrays: ArrayBufferView[]): void {
    for (const bytes of arrays.map(bytesOf)) {
      const address = this.#addressOf(bytes);
      if (address !== undefined) this.#heap.write(address, bytes);
    }
  }

  async download(...arrays: ArrayBufferView[]): Promise<void> {
    this.#dispatcher.submit();
    let failure: string | undefined;
    try {
      for (const bytes of arrays.map(bytesOf)) {
        const address = this.#addressOf(bytes);
        if (address !== undefined) await this.#heap.read(address, bytes);
      }
      await this.#device.queue.onSubmittedWorkDone();
    } catch (error) {
      failure = messageOf(error);
    }
    await this.#check(failure);
  }

  /** WebGPU throws nothing: work after a fault is skipped, and the fault has to be asked for. */
  #watchErrors(): void {
    for (const kind of ["validation", "internal", "out-of-memory"] as const) this.#device.pushErrorScope(kind);
  }

  async #check(failure: string | undefined): Promise<void> {
    const [full, internal, invalid] = await Promise.all([0, 1, 2].map(() => this.#device.popErrorScope()));
    this.#watchErrors();
    if (full)
      throw new GpuError(
        "The GPU has run out of memory.",
        `Free some, use a smaller model, or use ${option("device", "cpu")}.`,
      );
    if (this.#loss !== undefined) throw new GpuError(`The GPU was lost (${this.#loss}).`);
    const fault = internal?.message ?? invalid?.message ?? failure;
    if (fault !== undefined) throw new GpuError(`The GPU failed (${fault}).`);
  }

  #track<Made extends ArrayBufferView>(array: Made): Made {
    this.#allocations.push({ bytes: bytesOf(array) });
    this.#starts.push(array.byteOffset);
    return array;
  }

  #allocationOf({ byteOffset, byteLength }: ArrayBufferView): Allocation {
    const allocation = this.#allocations[countAtMost(this.#starts, byteOffset) - 1];
    if (!(byteOffset + byteLength <= allocation?.bytes.byteOffset + allocation?.bytes.length))
      throw new Error("A shader was given an array that is not its device's.");
    return allocation;
  }

  #addressOf(array: ArrayBufferView): number | undefined {
    const { address, bytes } = this.#allocationOf(array);
    return address === undefined ? undefined : address + array.byteOffset - bytes.byteOffset;
  }

  #record(name: string, start: number, stop: number, given: readonly Argument[]): void {
    const args = given.map((arg) => {
      if (typeof arg === "number") return arg;
      const allocation = this.#allocationOf(arg);
      if (allocation.address === undefined) {
        allocation.address = this.#heap.allocate(allocation.bytes.length + 4);
        this.#heap.write(allocation.address, allocation.bytes);
      }
      return (this.#addressOf(arg) as number) / 4;
    });
    this.#dispatcher.record(this.#heap, name, start, stop, args);
  }

  /** A shader's sums wrap around, so it finds a tile's entries from an address before the heap as it would in a whole array. */
  #withTile(inputs: readonly ArrayBufferView[], address: number, record: () => void): void {
    const allocations = inputs.map((input) => this.#allocationOf(input));
    const before = allocations.map((allocation) => allocation.address);
    let free = address;
    for (const [place, bytes] of inputs.map(bytesOf).entries()) {
      this.#heap.write(free, bytes);
      allocations[place].address = free - (bytes.byteOffset - allocations[place].bytes.byteOffset);
      free += bytes.length;
    }
    record();
    for (const [place, allocation] of allocations.entries()) allocation.address = before[place];
  }
}
