// Where the first stage of the finished model is fitted: in this process, or by the engine (`distributed.ts`).

import type { Writable } from "../../../base/arrays.ts";
import type { Run } from "../../../base/run.ts";
import type { RecommendContents } from "../report.ts";
import type { ListTraining, PreparedEvents } from "./context.ts";
import { type Design, fitFirstStage } from "./fit.ts";
import type { UserSampler } from "./sample.ts";

export interface Backend {
  /** The part of some events that comes into memory. */
  readonly inMemory: UserSampler;
  fit(context: ListTraining, prepared: PreparedEvents, design: Design, run: Run): Promise<RecommendContents>;
  /** There if that part is not all. Gives every user's events as files, and their numbers. */
  spill?(run: Run): Promise<{ arrays: Writable; users: number; events: number }>;
}

export const LOCAL: Backend = { inMemory: (rows) => rows, fit: fitFirstStage };
