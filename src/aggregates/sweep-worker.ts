import { takeJobs } from "../compute/pool.ts";
import { sweep } from "./sweep.ts";

takeJobs(() => sweep.work);
