// Independent jobs, on other threads if there are enough of them to repay the start.

import { packageFile } from "../base/installed.ts";
import { WorkerPool } from "./pool.ts";

/** `script` takes its jobs to `work`, which does them in the calling thread if there are no others. */
export interface Threaded<Job, Result> {
  /** From the package's root. */
  readonly script: string;
  work(job: Job): Result;
}

export class Threads<Job, Result> {
  readonly #work: (job: Job) => Result;
  readonly #pool: WorkerPool<Job, Result>;
  /** How many jobs each thread has. */
  readonly #loads: number[];

  constructor({ script, work }: Threaded<Job, Result>, count: number) {
    this.#work = work;
    this.#loads = new Array(count).fill(0);
    this.#pool = new WorkerPool(packageFile(script), this.#loads);
  }

  get size(): number {
    return this.#loads.length;
  }

  async run(job: Job): Promise<Result> {
    const loads = this.#loads;
    if (loads.length === 0) return this.#work(job);
    const thread = loads.indexOf(Math.min(...loads));
    loads[thread]++;
    return this.#pool.run(thread, job).finally(() => loads[thread]--);
  }

  close(): Promise<void> {
    return this.#pool.terminate();
  }
}
