import { keysOf } from "../../base/grouping.ts";
import { option } from "../../base/option-names.ts";
import { counted } from "../../base/words.ts";
import { aucMargin } from "../../metrics/classification.ts";
import { percent, type Summary, type Verdict } from "../../report/summary.ts";
import { assumptions, between, calibration, featureImportance, leaderboard, trials } from "../shared/sections.ts";
import type { ClickEvaluation, ClickReport } from "./contents.ts";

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

export function clickSummary(report: ClickReport): Summary {
  const { test, model, members, validation, tuning } = report;
  const { examples, positives, baseRate, meanPrediction, users, metrics, baseline, roc = [] } = test;
  const { auc, logLoss } = metrics;
  const names = {
    logLoss: "log loss",
    auc: "auc",
    userAuc: `auc per user (${counted(users, "user")})`,
    calibrationError: "calibration error",
  };
  const accuracy = keysOf(names).flatMap((name) =>
    metrics[name] === null ? [] : { metric: names[name], [model]: metrics[name], "base rate alone": baseline[name] },
  );
  const blend = validation.map((entry) => ({
    model: entry.model,
    "log loss": entry.logLoss,
    auc: entry.auc,
    weight: members.find((member) => member.model === entry.model)?.weight ?? null,
  }));
  return {
    title: "clicks",
    model: model === "blend" ? "a blend" : model,
    trainedOn: `${counted(report.examples, "example")}, ${report.positives.toLocaleString("en-US")} of them positive`,
    sizes: { example: report.examples, "positive example": report.positives },
    verdict: verdictOf(test),
    headline: { ...(auc !== null && { AUC: auc }), "Log loss": logLoss, "Base rate alone": baseline.logLoss },
    lead:
      auc === null
        ? undefined
        : { metric: "AUC", value: auc - 0.5, margin: aucMargin(auc, positives, examples - positives) },
    evaluation: [
      {
        title: "Accuracy",
        intro: `On held-out data: ${counted(examples, "example")}, with a base rate of ${percent(baseRate, 2)} and a mean prediction of ${percent(meanPrediction, 2)}.${auc === null ? " They have only one class, so there is no AUC." : ""}`,
        figures: [
          { rows: accuracy },
          calibration("Calibration (a prediction of 20% should come true 20% of the time)", test.calibration),
          {
            caption: "ROC: the further above the dashed line, the better",
            rows: roc.map(([x, y]) => ({ "share of negatives": x, "share of positives": y })),
            chart: { type: "curve", x: "share of negatives", y: "share of positives" },
            isDetail: true,
          },
        ],
      },
    ],
    training: [
      {
        title: "The model",
        figures: [
          leaderboard("score", tuning, model),
          {
            caption: `Blended on validation data (change with ${option("model")})`,
            rows: blend.length > 1 ? blend : [],
          },
          featureImportance(report.importances),
          trials("score", tuning),
        ],
      },
      assumptions(report),
    ],
  };
}
