// Takes some of a batch's users.

import { takeJobs } from "../../../compute/pool.ts";
import { BUILT_IN } from "../../../models/registry.ts";
import { openPipeline } from "../../../pipeline/pipeline.ts";
import { stepsOf } from "./lists.ts";
import type { BatchJob, BatchSetup } from "./threads.ts";

takeJobs(({ contents, edits, options }: BatchSetup, isClosed) => {
  const steps = stepsOf(openPipeline(contents, BUILT_IN, edits), options);
  return ({ step, users }: BatchJob) => users.map((user) => (isClosed() ? [] : steps[step](user)));
});
