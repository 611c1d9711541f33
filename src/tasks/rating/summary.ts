import { keysOf } from "../../base/grouping.ts";
import { counted } from "../../base/words.ts";
import { decimal, type Summary, type Verdict } from "../../report/summary.ts";
import { assumptions, between, calibration, leaderboard, trials } from "../shared/sections.ts";
import type { RatingEvaluation, RatingReport } from "./contents.ts";

function verdictOf({ ratings, metrics, baseline, intervals }: RatingEvaluation): Verdict {
  if (!metrics || !baseline || !intervals)
    return {
      tone: "unsure",
      headline: "These predictions could not be measured",
      detail: "No user has enough ratings to hold one out.",
    };
  const detail = `Over ${counted(ratings, "rating")} in the test, a prediction is off by ${metrics.mae.toFixed(2)} on average, and the mean rating by ${baseline.mae.toFixed(2)}. The RMSE is ${decimal(metrics.rmse)} against ${decimal(baseline.rmse)}. With 95% confidence it is ${between(intervals.rmse)}.`;
  if (intervals.rmse[1] < baseline.rmse && ratings >= 30)
    return { tone: "good", headline: "These predictions are nearer than always giving the mean rating", detail };
  if (intervals.rmse[0] > baseline.rmse)
    return { tone: "bad", headline: "These predictions are worse than always giving the mean rating", detail };
  return { tone: "unsure", headline: "These predictions cannot be told from always giving the mean rating", detail };
}

export function ratingSummary(report: RatingReport): Summary {
  const { test, model, metric, validation } = report;
  const { ratings, coldRatings, metrics, baseline, intervals, errors = [] } = test;
  const isMeasured = metrics && baseline && intervals;
  const accuracy =
    isMeasured &&
    keysOf(metrics).map((name) => ({
      metric: name,
      [model]: metrics[name],
      "mean rating alone": baseline[name],
      [`95% interval of ${model}`]: between(intervals[name]),
    }));
  return {
    title: "ratings",
    model,
    trainedOn: `${counted(report.ratings, "rating")}, ${counted(report.users, "user")} and ${counted(report.items, "item")}`,
    sizes: { rating: report.ratings, user: report.users, item: report.items },
    verdict: verdictOf(test),
    ...(isMeasured && {
      headline: { RMSE: metrics.rmse, "Mean rating alone": baseline.rmse },
      lead: {
        metric: "RMSE",
        value: baseline.rmse - metrics.rmse,
        margin: (intervals.rmse[1] - intervals.rmse[0]) / 2,
      },
    }),
    evaluation: [
      {
        title: "Accuracy",
        intro: `On held-out data: ${counted(ratings, "rating")}, ${coldRatings.toLocaleString("en-US")} of them with a user or an item that the model does not know.`,
        figures: [
          { rows: accuracy ?? [] },
          {
            caption: "Errors",
            rows: errors.map(({ from, to, share }) => ({ from, to, "share of ratings": share })),
            chart: { type: "histogram", x: "prediction less rating", y: "share of ratings" },
            isDetail: true,
          },
          {
            ...calibration("Calibration: on the dashed line, predictions are right on average", test.calibration),
            isDetail: true,
          },
        ],
      },
    ],
    training: [
      { title: "The model", figures: [leaderboard(metric, validation, model), trials(metric, validation)] },
      assumptions(report),
    ],
  };
}
