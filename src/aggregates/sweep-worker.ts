import { takeJobs } from "../compute/pool.ts";
import { buffersOf } from "./state.ts";
import { sweep } from "./sweep.ts";

takeJobs(
  () => sweep.work,
  (state) => (state ? buffersOf(state) : []),
);
