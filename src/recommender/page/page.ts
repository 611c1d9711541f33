// report.html. Its charts take long to load, so this is imported only when a model is saved.

import type { ClickReport } from "../click/contents.ts";
import type { ListReport } from "../lists/contents.ts";
import type { RatingReport } from "../rating/contents.ts";
import { clickPage } from "./click.ts";
import { listPage } from "./lists.ts";
import { ratingPage } from "./rating.ts";

export function reportPage(report: ListReport | ClickReport | RatingReport): string {
  if (report.task === "click") return clickPage(report);
  return report.task === "rating" ? ratingPage(report) : listPage(report);
}
