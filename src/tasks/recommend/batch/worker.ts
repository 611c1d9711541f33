// Takes some of a batch's users.

import { takeJobs } from "../../../compute/pool.ts";
import { registryWith } from "../../../models/plugins/plugins.ts";
import { openPipeline } from "../../../pipeline/pipeline.ts";
import { loadConfig } from "../../config-file.ts";
import { stepsOf } from "./lists.ts";
import type { BatchJob, BatchSetup } from "./threads.ts";

takeJobs(async ({ contents, edits, options, configFile }: BatchSetup, isClosed) => {
  const { plugins } = configFile === undefined ? {} : await loadConfig(configFile);
  const steps = stepsOf(openPipeline(contents, registryWith(plugins), edits), options);
  return ({ step, users }: BatchJob) => users.map((user) => (isClosed() ? [] : steps[step](user)));
});
