import { keysOf } from "../../base/grouping.ts";
import { option } from "../../base/option-names.ts";
import { counted } from "../../base/words.ts";
import type { Interval } from "../../metrics/bootstrap.ts";
import { aucMargin } from "../../metrics/classification.ts";
import { REQUEST_DEPTH } from "../../metrics/requests.ts";
import { decimal, percent, type Summary, type Verdict } from "../../report/summary.ts";
import { asImported } from "../shared/imported.ts";
import { assumptions, between, calibration, featureImportance, leaderboard, trials } from "../shared/sections.ts";
import type { ClickEvaluation, ClickReport } from "./contents.ts";

function rankingVerdict({ requests = 0, metrics, baseline }: ClickEvaluation, lead: Interval): Verdict {
  const detail = `Within ${counted(requests, "request")} of the test, NDCG@${REQUEST_DEPTH} is ${decimal(metrics.ndcg ?? 0)}, where a random order gives ${decimal(baseline.ndcg ?? 0)}. With 95% confidence the lead is ${between(lead)}.`;
  if (lead[0] > 0)
    return { tone: "good", headline: "These predictions order a request's rows better than chance", detail };
  if (lead[1] < 0) return { tone: "bad", headline: "These predictions are worse than a random order", detail };
  return { tone: "unsure", headline: "These predictions cannot be told from a random order", detail };
}

/** A graded label's mean is no share. */
const level = ({ metrics }: ClickEvaluation, value: number, digits?: number): string =>
  metrics.rmse === undefined ? percent(value, digits) : decimal(value);

function verdictOf(test: ClickEvaluation): Verdict {
  const {
    examples,
    positives,
    baseRate,
    meanPrediction,
    ndcgLead,
    metrics: { auc, rmse },
  } = test;
  if (ndcgLead) return rankingVerdict(test, ndcgLead);
  if (auc === null)
    return {
      tone: "unsure",
      headline: "These predictions could not be measured",
      detail: "The test's examples have only one class.",
    };
  const margin = aucMargin(auc, positives, examples - positives);
  const detail = `Among ${counted(examples, "example")} in the test, a positive gets a higher prediction than a negative ${percent(auc)} of the time, where guessing gives 50%. With 95% confidence that AUC is ${between([Math.max(0, auc - margin), Math.min(1, auc + margin)])}. The mean prediction is ${level(test, meanPrediction)}, and ${rmse === undefined ? `${percent(baseRate)} were positive` : `the mean label ${decimal(baseRate)}`}.`;
  if (auc - margin > 0.5)
    return { tone: "good", headline: "These predictions tell positives from negatives better than chance", detail };
  if (auc + margin < 0.5) return { tone: "bad", headline: "These predictions are worse than guessing", detail };
  return { tone: "unsure", headline: "These predictions cannot be told from guessing", detail };
}

export function clickSummary(report: ClickReport): Summary {
  const { test, model, members, validation, tuning } = report;
  const { examples, positives, baseRate, meanPrediction, users, metrics, baseline, roc = [] } = test;
  const { auc, logLoss, ndcg = null, rmse } = metrics;
  const names = {
    ndcg: `ndcg@${REQUEST_DEPTH} (${counted(test.requests ?? 0, "request")})`,
    rmse: "rmse",
    logLoss: "log loss",
    auc: "auc",
    userAuc: `auc per user (${counted(users, "user")})`,
    calibrationError: "calibration error",
  };
  const accuracy = keysOf(names).flatMap((name) =>
    typeof metrics[name] === "number"
      ? { metric: names[name], [model]: metrics[name] ?? null, "base rate alone": baseline[name] ?? null }
      : [],
  );
  const blend = validation.map((entry) => ({
    model: entry.model,
    "log loss": entry.logLoss,
    auc: entry.auc,
    ...(entry.ndcg !== undefined && { ndcg: entry.ndcg }),
    weight: members.find((member) => member.model === entry.model)?.weight ?? null,
  }));
  const summary: Summary = {
    title: "clicks",
    model: model === "blend" ? "a blend" : model,
    trainedOn: `${counted(report.examples, "example")}, ${report.positives.toLocaleString("en-US")} of them positive`,
    sizes: { example: report.examples, "positive example": report.positives },
    verdict: verdictOf(test),
    headline: {
      ...(ndcg !== null && { [`NDCG@${REQUEST_DEPTH}`]: ndcg }),
      ...(rmse !== undefined && { RMSE: rmse }),
      ...(auc !== null && { AUC: auc }),
      "Log loss": logLoss,
      "Base rate alone": baseline.logLoss,
    },
    lead:
      auc === null
        ? undefined
        : { metric: "AUC", value: auc - 0.5, margin: aucMargin(auc, positives, examples - positives) },
    evaluation: [
      {
        title: "Accuracy",
        intro: `On held-out data: ${counted(examples, "example")}, with a base rate of ${level(test, baseRate, 2)} and a mean prediction of ${level(test, meanPrediction, 2)}.${auc === null ? " They have only one class, so there is no AUC." : ""}`,
        figures: [
          { rows: accuracy },
          calibration(
            rmse === undefined
              ? "Calibration (a prediction of 20% should come true 20% of the time)"
              : "Calibration (the mean label should equal the prediction)",
            test.calibration,
          ),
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
          {
            caption: "Position bias: the attention that a row gets, against the average",
            rows: (report.positionBias ?? []).map(({ from, attention }) => ({ "from position": `${from}`, attention })),
            isDetail: true,
          },
          featureImportance(report.importances),
          trials("score", tuning),
        ],
      },
      assumptions(report),
    ],
  };
  return report.imported ? asImported({ ...summary, sizes: {} }, report.imported, report, examples > 0) : summary;
}
