// Runs some of a sweep's aggregators. Each job is their chunks, in shared memory, or null to ask for their states.

import { takeJobs } from "../../compute/pool.ts";
import { buffersOf } from "../state.ts";
import type { Chunk, SweepStart } from "./chunk.ts";
import { ownThread } from "./threads.ts";

takeJobs(
  (starts: SweepStart[]) => {
    const { advance, states } = ownThread(starts);
    return (chunks: Chunk[] | null) => (chunks ? advance(chunks) : states());
  },
  (results) => results.flatMap((result) => (typeof result === "number" ? [] : buffersOf(result))),
);
