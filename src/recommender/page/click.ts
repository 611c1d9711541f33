import { counted } from "../../base/words.ts";
import { aucMargin } from "../../metrics/classification.ts";
import { againstDiagonal } from "../../report/charts.ts";
import {
  captioned,
  decimal,
  opening,
  page,
  percent,
  section,
  sideBySide,
  table,
  type Verdict,
  whole,
} from "../../report/parts.ts";
import type { ClickEvaluation, ClickReport } from "../click/contents.ts";
import { assumptions, between, importance, leaderboard, tuning } from "./common.ts";

function verdictOf({ examples, positives, baseRate, meanPrediction, metrics: { auc } }: ClickEvaluation): Verdict {
  if (auc === null)
    return {
      tone: "unsure",
      headline: "These predictions could not be measured",
      detail: "The test's examples have only one class.",
    };
  const margin = aucMargin(auc, positives, examples - positives);
  const detail = `Among ${counted(examples, "example")} in the test, a positive gets a higher prediction than a negative ${percent(auc)} of the time, where guessing gives 50%. With 95% confidence that AUC is ${between([Math.max(0, auc - margin), Math.min(1, auc + margin)])}. The mean prediction is ${percent(meanPrediction)}, and ${percent(baseRate)} were positive.`;
  if (auc - margin > 0.5)
    return { tone: "good", headline: "These predictions tell positives from negatives better than chance", detail };
  if (auc + margin < 0.5) return { tone: "bad", headline: "These predictions are worse than guessing", detail };
  return { tone: "unsure", headline: "These predictions cannot be told from guessing", detail };
}

const NAMES = {
  logLoss: "log loss (lower is better)",
  auc: "AUC",
  userAuc: "AUC within each user",
  calibrationError: "calibration error",
};

export function clickPage(report: ClickReport): string {
  const { test, model, validation } = report;
  const { metrics, baseline, calibration, roc } = test;
  const names = (Object.keys(NAMES) as (keyof typeof NAMES)[]).filter((name) => metrics[name] !== null);
  const standings = validation.map((entry) => ({ model: entry.model, score: entry.logLoss }));
  const choice = [leaderboard("log loss", standings, model), importance(report.importances)];
  return page(
    "recsmith: clicks",
    opening(`recsmith report · click model, ${model}`, verdictOf(test), {
      ...(metrics.auc !== null && { AUC: metrics.auc.toFixed(3) }),
      "Log loss": metrics.logLoss.toFixed(3),
      "Base rate alone": baseline.logLoss.toFixed(3),
      Examples: whole(report.examples),
      Positive: whole(report.positives),
    }),
    section(
      "Accuracy",
      "On held-out examples that no choice and no fit had seen.",
      table(
        names.map((name) => ({
          metric: NAMES[name],
          "this model": decimal(metrics[name]),
          "base rate alone": decimal(baseline[name]),
        })),
      ),
      sideBySide(
        captioned(
          "Calibration: on the dashed line, a prediction of 20% comes true 20% of the time",
          againstDiagonal(
            { about: "Calibration", x: "predicted", y: "observed" },
            calibration.map((bin) => [bin.predicted, bin.observed]),
            true,
          ),
        ),
        roc &&
          captioned(
            "ROC: the further above the dashed line, the better",
            againstDiagonal({ about: "ROC curve", x: "share of negatives", y: "share of positives" }, roc, false),
          ),
      ),
    ),
    choice.some(Boolean) && section("The model", "", sideBySide(...choice)),
    tuning("score", report.tuning),
    assumptions(report),
  );
}
