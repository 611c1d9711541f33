// Many users' lists, shared among threads. Each has a copy of the model, so the lists are those of one thread.

import { packageFile } from "../../../base/installed.ts";
import { machineMemory } from "../../../base/machine.ts";
import { checkpoint, type Run } from "../../../base/run.ts";
import { WorkerPool } from "../../../compute/pool.ts";
import type { ListContents } from "../../../pipeline/model.ts";
import type { ParsedListOptions } from "../../../pipeline/options.ts";
import type { Pipeline } from "../../../pipeline/pipeline.ts";
import type { Edit } from "../../../store/entries.ts";
import { type BatchUser, type StepResults, type Steps, stepsOf } from "./lists.ts";

const WORKER = packageFile("dist/tasks/recommend/batch/worker.js");
const USERS_A_JOB = 50;
/** About a second's work, which is what makes a thread worth starting. */
const LEAST_USERS = { retrieved: 10_000, ranked: 300 };

/** What a thread starts from. */
export interface BatchSetup {
  readonly contents: ListContents;
  readonly edits: readonly Edit[];
  readonly options: ParsedListOptions;
  /** There if the model needs its plugins. */
  readonly configFile?: string;
}

export interface BatchJob {
  readonly step: keyof Steps;
  readonly users: readonly BatchUser[];
}

export class BatchThreads {
  readonly #steps: Steps;
  readonly #setup: BatchSetup;
  readonly #run: Run;
  readonly #users: number;
  readonly #worthStarting: number;
  #pool: WorkerPool<BatchJob, unknown[]> | undefined;
  #listed = 0;

  /** For a batch of so many users. */
  constructor(pipeline: Pipeline, setup: BatchSetup, users: number, run: Run) {
    this.#steps = stepsOf(pipeline, setup.options);
    this.#setup = setup;
    this.#run = run;
    this.#users = users;
    this.#worthStarting = users / LEAST_USERS[pipeline.reranker ? "ranked" : "retrieved"];
    // A caller who cancels may never ask for another list.
    run.signal.addEventListener("abort", this.close);
  }

  /** Each user's result in turn. */
  async *take<Step extends keyof Steps>(step: Step, users: readonly BatchUser[]): AsyncGenerator<StepResults[Step]> {
    const jobAt = (turn: number) => users.slice(turn * USERS_A_JOB, (turn + 1) * USERS_A_JOB);
    const given = new Map<number, Promise<unknown[] | undefined>>();
    for (let turn = 0, nextToGive = 1; turn * USERS_A_JOB < users.length; turn++) {
      if (turn === 1 && !this.#run.signal.aborted) this.#pool ??= this.#startPool();
      const pool = this.#pool;
      // Threads take turns, this one first. The others are kept two jobs ahead, so that they never wait for it.
      for (const threads = (pool?.size ?? 0) + 1; pool && nextToGive <= turn + 2 * threads; nextToGive++)
        if (nextToGive % threads > 0)
          given.set(
            nextToGive,
            pool.run((nextToGive % threads) - 1, { step, users: jobAt(nextToGive) }).catch(() => undefined),
          );
      const made = (await given.get(turn)) as StepResults[Step][] | undefined;
      given.delete(turn);
      await checkpoint(this.#run, { stage: "Recommending", done: this.#listed, total: this.#users });
      // A failed thread's jobs are done here. If the fault was in the request or the data, it is then met again.
      const results = made ?? jobAt(turn).map(this.#steps[step]);
      if (step === "list") this.#listed += results.length;
      yield* results;
    }
  }

  readonly close = async (): Promise<void> => {
    this.#run.signal.removeEventListener("abort", this.close);
    await this.#pool?.close();
  };

  #startPool(): WorkerPool<BatchJob, unknown[]> {
    // A thread takes about as much as this whole process, now that a first job has built all that lists need.
    const fitting = machineMemory() / 2 / process.memoryUsage.rss();
    const threads = Math.floor(Math.min(this.#run.threads, this.#worthStarting, fitting));
    return new WorkerPool(
      WORKER,
      Array.from({ length: threads - 1 }, () => this.#setup),
    );
  }
}
