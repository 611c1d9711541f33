import { takeJobs } from "../../compute/pool.ts";
import { pages } from "./pages.ts";

takeJobs(
  () => pages.work,
  (columns) => columns.flatMap(({ parts }) => parts.map(({ buffer }) => buffer as ArrayBuffer)),
);
