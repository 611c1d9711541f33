import binary from "#kernels";
import { RecsmithError } from "../base/errors.ts";
import { packageFile } from "../base/installed.ts";
import { checkpoint, type Run } from "../base/run.ts";
import { JobQueue } from "./job-queue.ts";
import { instantiate, type KernelArguments } from "./kernels.ts";
import { WorkerPool } from "./pool.ts";

const WORKER = "dist/compute/worker.js";

const PAGE = 65_536;
const MOST_PAGES = 65_536;
export const WORKSPACE_BYTES = MOST_PAGES * PAGE;
/** A cache line, so that arrays written by different threads never share one. */
const ALIGNMENT = 64;
const STEPS = 64;

let compiled: WebAssembly.Module | undefined;
function kernelModule(): WebAssembly.Module {
  compiled ??= new WebAssembly.Module(Buffer.from(binary, "base64"));
  return compiled;
}

function reserveMemory(): WebAssembly.Memory {
  try {
    return new WebAssembly.Memory({ initial: 1, maximum: MOST_PAGES, shared: true });
  } catch (cause) {
    throw new RecsmithError(
      "WebAssembly could not reserve its memory, which takes 10 GB of addresses however little is used. Lift the limit on virtual memory (ulimit -v), or set NODE_OPTIONS=--disable-wasm-trap-handler.",
      { cause },
    );
  }
}

function tooLarge(bytes: number, limit: string): RecsmithError {
  return new RecsmithError(
    `This model needs over ${(bytes / 2 ** 30).toFixed(1)} GB, and ${limit}. Use a smaller model or fewer events.`,
  );
}

export type ArrayType<Made> = {
  new (buffer: ArrayBuffer, offset: number, length: number): Made;
  readonly BYTES_PER_ELEMENT: number;
};

/** The parts of a kernel's arrays that the rows from `from` up to `to` read, and that no kernel writes. */
export type InputsOf = (from: number, to: number) => ArrayBufferView[];

/** Where kernels run: a workspace, or a GPU beside one. JavaScript and a GPU see each other's writes only after `upload` and `download`. */
export type Device = Pick<
  Workspace,
  "host" | "threads" | "allocate" | "copy" | "run" | "runInSteps" | "runInTiles" | "upload" | "download"
>;

/** One WebAssembly memory, handed out as an arena, and the threads that run kernels on it. By itself it has one thread. */
export class Workspace {
  readonly #memory = reserveMemory();
  readonly #instance = instantiate(kernelModule(), this.#memory);
  readonly #jobQueue = new JobQueue();
  #threads = 1;
  #used = this.#instance.heapBase;

  /** Lends a workspace with this many threads, the caller's among them, and ends the others afterwards. */
  static async with<Result>(
    threads: number,
    work: (workspace: Workspace) => Result | Promise<Result>,
  ): Promise<Result> {
    const workspace = new Workspace();
    const shared = { module: kernelModule(), memory: workspace.#memory, queue: workspace.#jobQueue.buffer };
    const others = Array.from({ length: threads - 1 }, (_, place) => ({ ...shared, thread: place + 1 }));
    const pool = new WorkerPool<void, void>(packageFile(WORKER), others);
    try {
      await Promise.all(others.map((_, place) => pool.run(place)));
      workspace.#threads = threads;
      return await work(workspace);
    } finally {
      await pool.terminate();
    }
  }

  get threads(): number {
    return this.#threads;
  }

  /** Runs kernels on the CPU, on the device's arrays as JavaScript sees them. */
  get host(): Workspace {
    return this;
  }

  /** Zeros, followed by at least one vector of zeros, so that a kernel's last load may run past the end. */
  allocate<Made extends ArrayBufferView>(Type: ArrayType<Made>, length: number): Made {
    const start = Math.ceil(this.#used / ALIGNMENT) * ALIGNMENT;
    const end = start + length * Type.BYTES_PER_ELEMENT + 16;
    const pages = Math.ceil(end / PAGE);
    if (pages >= MOST_PAGES) throw tooLarge(end, "WebAssembly has 4");
    // A shared memory grows in place, so earlier arrays stay valid.
    const missing = pages - this.#memory.buffer.byteLength / PAGE;
    try {
      if (missing > 0) this.#memory.grow(missing);
    } catch {
      throw tooLarge(end, "the system gives this process less");
    }
    this.#used = end;
    return new Type(this.#memory.buffer, start, length);
  }

  copy<Made extends Float32Array | Int32Array | Int16Array>(values: Made): Made {
    const copy = this.allocate(values.constructor as unknown as ArrayType<Made>, values.length);
    copy.set(values);
    return copy;
  }

  /** Runs a kernel over rows 0 to `rows`, in blocks shared among the threads. Returns when it is done. */
  run<Name extends keyof KernelArguments>(
    name: Name,
    rows: number,
    blockSize: number,
    ...given: KernelArguments[Name]
  ): void {
    this.#lead(name, 0, rows, blockSize, given);
  }

  /** As `run`, for a job that may take long: it pauses to report progress, and stops if the run is cancelled. */
  async runInSteps<Name extends keyof KernelArguments>(
    run: Run,
    name: Name,
    rows: number,
    blockSize: number,
    ...given: KernelArguments[Name]
  ): Promise<void> {
    const blocks = Math.max(4 * this.threads, Math.ceil(rows / blockSize / STEPS));
    for (let first = 0; first * blockSize < rows; first += blocks) {
      await checkpoint(run, { stage: "fitting", done: first * blockSize, total: rows });
      this.#lead(name, first, Math.min(rows, (first + blocks) * blockSize), blockSize, given);
    }
  }

  /** As `run`, for inputs that may be too large for a GPU to hold all at once. */
  async runInTiles<Name extends keyof KernelArguments>(
    name: Name,
    rows: number,
    blockSize: number,
    _inputsOf: InputsOf,
    ...given: KernelArguments[Name]
  ): Promise<void> {
    this.run(name, rows, blockSize, ...given);
  }

  /** Shows kernels what JavaScript has written since they first took these arrays. A workspace has only one copy. */
  upload(..._arrays: ArrayBufferView[]): void {}

  /** Waits for all kernels, throws if one has failed, and shows JavaScript what they wrote to these arrays. */
  async download(..._arrays: ArrayBufferView[]): Promise<void> {}

  #lead(
    name: string,
    firstBlock: number,
    rows: number,
    blockSize: number,
    given: readonly (number | ArrayBufferView)[],
  ): void {
    const { places, kernels } = this.#instance;
    const kernel = places.get(name) as number;
    const args = given.map((arg) => (typeof arg === "number" ? arg : arg.byteOffset));
    if (rows > blockSize && this.#threads > 1)
      this.#jobQueue.lead({ kernel, firstBlock, rows, blockSize, args }, kernels);
    else
      for (let from = firstBlock * blockSize; from < rows; from += blockSize)
        kernels[kernel](from, Math.min(from + blockSize, rows), 0, ...args);
  }
}
