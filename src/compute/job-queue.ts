// The shared words through which a job reaches the threads. Each thread takes the next block until none is left.
// Blocks are fixed by the job alone and write to separate places, so which thread takes which changes nothing.

import type { Kernel } from "./kernels.ts";

interface Job {
  readonly kernel: number;
  /** It does the blocks from this one on, up to row `rows`. */
  readonly firstBlock: number;
  readonly rows: number;
  readonly blockSize: number;
  readonly args: readonly number[];
}

const [POSTED, OPEN, BUSY, NEXT_BLOCK, FAILED, KERNEL, ROWS, BLOCK_SIZE, ARG_COUNT] = [0, 1, 2, 3, 4, 5, 6, 7, 8];
const WORD_BYTES = 64;
const MOST_ARGS = 32;
/** Waking a thread takes longer than many a job, so it watches for about a tenth of a millisecond before it sleeps. */
const SPINS = 20_000;

/** Returns once the word is no longer `value`. */
function awaitChange(words: Int32Array, word: number, value: number): void {
  for (let spin = 0; Atomics.load(words, word) === value; spin++) if (spin > SPINS) Atomics.wait(words, word, value);
}

export class JobQueue {
  readonly buffer: SharedArrayBuffer;
  readonly #words: Int32Array;
  readonly #args: Float64Array;

  constructor(buffer = new SharedArrayBuffer(WORD_BYTES + MOST_ARGS * 8)) {
    this.buffer = buffer;
    this.#words = new Int32Array(buffer, 0, WORD_BYTES / 4);
    this.#args = new Float64Array(buffer, WORD_BYTES);
  }

  /**
   * Runs a job on the calling thread and on any other that comes while blocks are left. A thread that
   * the system has put aside is not waited for: it says that it is busy before it looks whether the job is still open.
   */
  lead(job: Job, kernels: readonly Kernel[]): void {
    const words = this.#words;
    words.set([job.firstBlock, 0, job.kernel, job.rows, job.blockSize, job.args.length], NEXT_BLOCK);
    this.#args.set(job.args);
    Atomics.store(words, OPEN, 1);
    Atomics.add(words, POSTED, 1);
    Atomics.notify(words, POSTED);
    try {
      this.#work(kernels, 0);
    } finally {
      Atomics.store(words, OPEN, 0);
      for (let busy = Atomics.load(words, BUSY); busy > 0; busy = Atomics.load(words, BUSY))
        awaitChange(words, BUSY, busy);
    }
    if (words[FAILED]) throw new Error("A kernel trapped in a worker thread.");
  }

  /** Joins jobs until the thread is terminated. */
  follow(kernels: readonly Kernel[], thread: number): never {
    const words = this.#words;
    for (let seen = 0; ; ) {
      awaitChange(words, POSTED, seen);
      seen = Atomics.load(words, POSTED);
      Atomics.add(words, BUSY, 1);
      try {
        if (Atomics.load(words, OPEN)) this.#work(kernels, thread);
      } catch {
        Atomics.store(words, FAILED, 1);
      }
      Atomics.sub(words, BUSY, 1);
      Atomics.notify(words, BUSY);
    }
  }

  #work(kernels: readonly Kernel[], thread: number): void {
    const words = this.#words;
    const kernel = kernels[words[KERNEL]];
    const rows = words[ROWS];
    const blockSize = words[BLOCK_SIZE];
    const args: number[] = [];
    for (let arg = 0; arg < words[ARG_COUNT]; arg++) args.push(this.#args[arg]);
    const take = () => Atomics.add(words, NEXT_BLOCK, 1) * blockSize;
    for (let from = take(); from < rows; from = take()) kernel(from, Math.min(from + blockSize, rows), thread, ...args);
  }
}
