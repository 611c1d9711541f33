// Many users' lists, shared among threads. Each has a copy of the model, so the lists are those of one thread.

import { machineMemory } from "../../../base/machine.ts";
import { checkpoint, type Run } from "../../../base/run.ts";
import { WorkerPool } from "../../../compute/pool.ts";
import type { ListContents } from "../../../pipeline/model.ts";
import type { ParsedListOptions } from "../../../pipeline/options.ts";
import type { Pipeline, Recommendation } from "../../../pipeline/pipeline.ts";
import type { Edit } from "../../../store/entries.ts";
import { type BatchUser, listMaker } from "./lists.ts";

// A build output, and this path finds it from src/ and dist/ alike.
const WORKER = new URL("../../../../dist/tasks/recommend/batch/worker.js", import.meta.url);
const USERS_A_JOB = 50;
/** About a second's work, which is what makes a thread worth starting. */
const LEAST_USERS = { retrieved: 10_000, ranked: 300 };

/** What a thread starts from. */
export interface BatchSetup {
  readonly contents: ListContents;
  readonly edits: readonly Edit[];
  readonly options: ParsedListOptions;
}

/** Each user's list in turn. */
export async function* makeLists(
  pipeline: Pipeline,
  setup: BatchSetup,
  users: readonly BatchUser[],
  run: Run,
): AsyncGenerator<Recommendation[]> {
  const make = listMaker(pipeline, setup.options);
  const jobAt = (turn: number) => users.slice(turn * USERS_A_JOB, (turn + 1) * USERS_A_JOB);
  const given = new Map<number, Promise<Recommendation[][] | undefined>>();
  let pool: WorkerPool<BatchUser[], Recommendation[][]> | undefined;
  let nextToGive = 1;

  function startPool() {
    const worthStarting = users.length / LEAST_USERS[pipeline.reranker ? "ranked" : "retrieved"];
    // A thread takes about as much as this whole process, now that a first job has built all that lists need.
    const fitting = machineMemory() / 2 / process.memoryUsage.rss();
    const threads = Math.floor(Math.min(run.threads, worthStarting, fitting));
    pool = new WorkerPool(
      WORKER,
      Array.from({ length: threads - 1 }, () => setup),
    );
  }

  // A caller who cancels may never ask for another list.
  const close = () => pool?.close();
  run.signal.addEventListener("abort", close);
  try {
    for (let turn = 0; turn * USERS_A_JOB < users.length; turn++) {
      if (turn === 1 && !run.signal.aborted) startPool();
      // Threads take turns, this one first. The others are kept two jobs ahead, so that they never wait for it.
      for (const threads = (pool?.size ?? 0) + 1; pool && nextToGive <= turn + 2 * threads; nextToGive++)
        if (nextToGive % threads > 0)
          given.set(
            nextToGive,
            pool.run((nextToGive % threads) - 1, jobAt(nextToGive)).catch(() => undefined),
          );
      const made = await given.get(turn);
      given.delete(turn);
      await checkpoint(run, { stage: "Recommending", done: turn * USERS_A_JOB, total: users.length });
      // A failed thread's jobs are done here. If the fault was in the request or the data, it is then met again.
      yield* made ?? jobAt(turn).map(make);
    }
  } finally {
    run.signal.removeEventListener("abort", close);
    await close();
  }
}
