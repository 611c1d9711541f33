// The one pool of worker threads. Its callers keep state in a thread, such as a copy of a model or a share of the
// aggregates, so a job names its thread. Pools such as Piscina give a job to whichever thread is free, and so do not fit.

import { parentPort, Worker, workerData } from "node:worker_threads";

interface Thread<Result> {
  readonly worker: Worker;
  readonly ended: Promise<unknown>;
  /** Its jobs that have no result yet, oldest first. */
  readonly waiting: { resolve(result: Result): void; reject(error: unknown): void }[];
  failure?: unknown;
}

export class WorkerPool<Job, Result> {
  readonly #threads: readonly Thread<Result>[];
  /** 1 once no more results are wanted. A message would wait behind the jobs that a thread already has. */
  readonly #closed = new Int32Array(new SharedArrayBuffer(4));

  /** Starts a thread for each of `setups`. The script must call `takeJobs`. */
  constructor(script: URL, setups: readonly unknown[]) {
    this.#threads = setups.map((setup) => {
      // Flags of the host program, such as a loader, are not meant for the script.
      const worker = new Worker(script, { workerData: { setup, closed: this.#closed }, execArgv: [] });
      const thread: Thread<Result> = { worker, waiting: [], ended: new Promise((done) => worker.once("exit", done)) };
      const fail = (error: unknown) => {
        thread.failure ??= error;
        for (const { reject } of thread.waiting.splice(0)) reject(thread.failure);
      };
      worker.on("error", fail).on("exit", () => fail(new Error("A worker thread has ended.")));
      worker.on("message", (result) => {
        thread.waiting.shift()?.resolve(result);
        // An idle thread must not keep the process alive, since its caller may have left without a word.
        if (thread.waiting.length === 0 && this.#closed[0] === 0) worker.unref();
      });
      return thread;
    });
  }

  get size(): number {
    return this.#threads.length;
  }

  /** A thread does its jobs in the order in which they were given. */
  run(thread: number, job: Job): Promise<Result> {
    const { worker, waiting, failure } = this.#threads[thread];
    if (failure) return Promise.reject(failure);
    worker.ref();
    worker.postMessage({ job });
    return new Promise((resolve, reject) => waiting.push({ resolve, reject }));
  }

  /** Lets each thread end by itself, so that it leaves no working file behind. */
  async close(): Promise<void> {
    Atomics.store(this.#closed, 0, 1);
    for (const { worker } of this.#threads) {
      worker.ref();
      worker.postMessage({});
    }
    await Promise.all(this.#threads.map(({ ended }) => ended));
  }

  async terminate(): Promise<void> {
    // A result that arrives meanwhile must not let the process end before the threads have.
    Atomics.store(this.#closed, 0, 1);
    await Promise.all(this.#threads.map(({ worker }) => worker.terminate()));
  }
}

/** In a pool's thread. `start` gives the function that does one job. A result is copied and never moved: once a thread has given a buffer away, V8 checks its every read of a typed array. */
export async function takeJobs<Setup, Job, Result>(
  start: (setup: Setup, isClosed: () => boolean) => ((job: Job) => Result) | Promise<(job: Job) => Result>,
): Promise<void> {
  const isClosed = () => Atomics.load(workerData.closed as Int32Array, 0) === 1;
  const work = await start(workerData.setup, isClosed);
  parentPort?.on("message", ({ job }) => {
    if (isClosed()) return parentPort?.close();
    const result = work(job);
    parentPort?.postMessage(result);
  });
}
