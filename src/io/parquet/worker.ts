import { takeJobs } from "../../compute/pool.ts";
import { pages } from "./pages.ts";

takeJobs(() => pages.work);
