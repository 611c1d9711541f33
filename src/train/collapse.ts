// A nightly run must not replace a good model with one of a broken export.

import { RecsmithError } from "../base/errors.ts";
import { aucMargin } from "../metrics/classification.ts";
import type { TrainingReport } from "../recommender/recommender.ts";
import { measureAlike } from "./reuse.ts";

/** Less than this share of what there was is a collapse. */
const LEAST_SHARE = 0.5;

function sizesOf(report: TrainingReport): Record<string, number> {
  if (report.task === "click") return { examples: report.examples, "positive examples": report.positives };
  const { users, items } = report;
  if (report.task === "rating") return { ratings: report.ratings, users, items };
  return { events: report.events, users, items, "items in the catalogue": report.catalogued ?? Number.NaN };
}

/** How far the model was ahead of its baseline on the test, and how far chance alone could move that. */
function leadOf({ test }: TrainingReport): { measure: string; lead: number; margin: number } | undefined {
  if (!test.metrics || !test.baseline) return undefined;
  if (test.task === "click") {
    const { auc } = test.metrics;
    return auc === null
      ? undefined
      : { measure: "AUC", lead: auc - 0.5, margin: aucMargin(auc, test.positives, test.examples - test.positives) };
  }
  const [low, high] = (test.task === "rating" ? test.intervals?.rmse : test.gain) ?? [0, 0];
  const margin = (high - low) / 2;
  return test.task === "rating"
    ? { measure: "RMSE", lead: test.baseline.rmse - test.metrics.rmse, margin }
    : { measure: "NDCG", lead: test.metrics.ndcg - test.baseline.ndcg, margin };
}

export function checkNotCollapsed(folder: string, earlier: TrainingReport, report: TrainingReport): void {
  if (earlier.task !== report.task) return;
  const refuse = (what: string) => {
    throw new RecsmithError(
      `The model in ${folder} was left as it is, because ${what}. Check the export, or replace it anyway with --force.`,
    );
  };
  const [had, has] = [earlier, report].map(sizesOf);
  for (const [name, count] of Object.entries(has))
    if (count < LEAST_SHARE * had[name])
      refuse(
        `the data has collapsed: ${count.toLocaleString("en-US")} ${name}, where it had ${had[name].toLocaleString("en-US")}`,
      );

  const [before, now] = [earlier, report].map(leadOf);
  if (!before || before.lead <= before.margin || !measureAlike(earlier.told, report.told)) return;
  if (!now) refuse("nothing could be measured of the new one");
  else if (now.lead < LEAST_SHARE * before.lead && before.lead - now.lead > Math.hypot(before.margin, now.margin))
    refuse(
      `the quality has collapsed: the lead in ${now.measure} over the baseline is ${now.lead.toFixed(4)}, where it was ${before.lead.toFixed(4)}`,
    );
}
