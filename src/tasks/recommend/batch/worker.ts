// Makes some of a batch's lists.

import { takeJobs } from "../../../compute/pool.ts";
import { BUILT_IN } from "../../../models/registry.ts";
import { openPipeline } from "../../../pipeline/pipeline.ts";
import { type BatchUser, listMaker } from "./lists.ts";
import type { BatchSetup } from "./threads.ts";

takeJobs(({ contents, edits, options }: BatchSetup, isClosed) => {
  const make = listMaker(openPipeline(contents, BUILT_IN, edits), options);
  return (users: BatchUser[]) => users.map((user) => (isClosed() ? [] : make(user)));
});
