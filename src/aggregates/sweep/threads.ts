// Where a sweep's aggregators run: on the calling thread, or shared among others.

import { WorkerPool } from "../../compute/pool.ts";
import { type AggregateState, trimmed } from "../state.ts";
import { type Chunk, ChunkAggregator, type SweepStart } from "./chunk.ts";

// A build output, and this path finds it from src/ and dist/ alike.
const WORKER = new URL("../../../dist/aggregates/sweep/worker.js", import.meta.url);

/** Everything is in the order of the aggregators. */
export interface Aggregators {
  advance(chunks: readonly Chunk[]): number[] | Promise<number[]>;
  states(): AggregateState[] | Promise<AggregateState[]>;
  close?(): Promise<void>;
}

export function ownThread(starts: readonly SweepStart[]) {
  const aggregators = starts.map((start) => new ChunkAggregator(start));
  return {
    advance: (chunks: readonly Chunk[]) => aggregators.map((aggregator, place) => aggregator.advance(chunks[place])),
    states: () => aggregators.map(({ state }) => trimmed(state)),
  };
}

/** Aggregators are dealt out to the threads in turn. They share nothing, so the result is that of one thread. */
export function otherThreads(starts: readonly SweepStart[], threads: number): Aggregators {
  const count = Math.min(threads, starts.length);
  const dealt = <Part>(parts: readonly Part[]) =>
    Array.from({ length: count }, (_, thread) => parts.filter((__, place) => place % count === thread));
  const pool = new WorkerPool<Chunk[] | null, unknown[]>(WORKER, dealt(starts));

  async function gather<Result>(jobs: readonly (Chunk[] | null)[]): Promise<Result[]> {
    const results = await Promise.all(jobs.map((job, thread) => pool.run(thread, job)));
    return starts.map((_, place) => results[place % count][Math.floor(place / count)] as Result);
  }
  return {
    advance: (chunks) => gather(dealt(chunks)),
    states: () => gather(new Array(count).fill(null)),
    close: () => pool.terminate(),
  };
}
