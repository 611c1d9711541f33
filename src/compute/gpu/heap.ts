// The GPU's memory as one range of addresses, as WebAssembly's is. It lies in a few buffers of equal size, the pages, so an
// array may be larger than any buffer. The last page grows by doubling.

import { option } from "../../base/option-names.ts";
import { roundUp } from "../matrix.ts";
import { GpuError } from "./adapter.ts";

/** Every adapter lets a shader have so many buffers. */
const MOST_PAGES = 8;
const LARGEST_PAGE = 2 ** 30;
const SMALLEST_BUFFER = 2 ** 20;
const ALIGNMENT = 256;
/** A copy needs as much memory again while it is under way. */
const LARGEST_COPY = 2 ** 26;

export class Heap {
  readonly pageBytes: number;
  readonly #device: GPUDevice;
  readonly #capacity: number;
  /** Whether it was the user who set the capacity. */
  readonly #isBounded: boolean;
  readonly #beforeChange: () => void;
  #pages: readonly GPUBuffer[] = [];
  /** The address 0 stands for an array that is not given. */
  #used = ALIGNMENT;

  /** `beforeChange` must submit all work that has been recorded. */
  constructor(device: GPUDevice, mostBytes: number, beforeChange: () => void) {
    const largest = Math.min(device.limits.maxStorageBufferBindingSize, LARGEST_PAGE, mostBytes / (MOST_PAGES / 2));
    this.pageBytes = 2 ** Math.floor(Math.log2(largest));
    this.#capacity = Math.min(mostBytes, MOST_PAGES * this.pageBytes);
    this.#isBounded = this.#capacity === mostBytes;
    this.#device = device;
    this.#beforeChange = beforeChange;
  }

  /** A new list whenever one of them changes. */
  get pages(): readonly GPUBuffer[] {
    return this.#pages;
  }

  allocate(bytes: number): number {
    const address = this.#used;
    this.#used += roundUp(bytes, ALIGNMENT);
    if (this.#used > this.#capacity)
      throw new GpuError(
        `The GPU has too little memory: this step needs more than the ${megabytes(this.#capacity)} that it may take.`,
        `${this.#isBounded ? `Raise ${option("gpuMemory")}` : "Train a smaller model"}, or use ${option("device", "cpu")}.`,
      );
    for (const { page, offset, length } of this.#pieces(address, this.#used - address))
      if ((this.#pages[page]?.size ?? 0) < offset + length) this.#grow(page, offset + length);
    return address;
  }

  write(address: number, bytes: Uint8Array): void {
    this.#beforeChange();
    // Dawn crashes on memory that threads share, so it gets a copy.
    for (const { page, offset, length, done } of this.#pieces(address, bytes.length))
      this.#device.queue.writeBuffer(this.#pages[page], offset, bytes.slice(done, done + length));
  }

  async read(address: number, into: Uint8Array): Promise<void> {
    const device = this.#device;
    this.#beforeChange();
    for (const { page, offset, length, done } of this.#pieces(address, into.length)) {
      const copy = device.createBuffer({ size: length, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
      this.#copy(this.#pages[page], offset, copy, length);
      await copy.mapAsync(GPUMapMode.READ);
      into.set(new Uint8Array(copy.getMappedRange()), done);
      copy.destroy();
    }
  }

  #grow(page: number, bytes: number): void {
    this.#beforeChange();
    const grown = this.#device.createBuffer({
      size: Math.min(this.pageBytes, Math.max(SMALLEST_BUFFER, 2 ** Math.ceil(Math.log2(bytes)))),
      usage: GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST,
    });
    const old = this.#pages.at(page);
    if (old) this.#copy(old, 0, grown, old.size);
    old?.destroy();
    this.#pages = this.#pages.toSpliced(page, 1, grown);
  }

  #copy(from: GPUBuffer, offset: number, to: GPUBuffer, length: number): void {
    const encoder = this.#device.createCommandEncoder();
    encoder.copyBufferToBuffer(from, offset, to, 0, length);
    this.#device.queue.submit([encoder.finish()]);
  }

  *#pieces(address: number, bytes: number): Generator<Record<"page" | "offset" | "length" | "done", number>> {
    for (let done = 0; done < bytes; ) {
      const offset = (address + done) % this.pageBytes;
      const length = Math.min(bytes - done, this.pageBytes - offset, LARGEST_COPY);
      yield { page: Math.floor((address + done) / this.pageBytes), offset, length, done };
      done += length;
    }
  }
}

const megabytes = (bytes: number): string => `${Number((bytes / 2 ** 20).toPrecision(4))} MB`;
