import { counted } from "../../base/words.ts";
import { againstDiagonal, histogram } from "../../report/charts.ts";
import {
  captioned,
  decimal,
  opening,
  page,
  section,
  sideBySide,
  table,
  type Verdict,
  whole,
} from "../../report/parts.ts";
import { RATING_METRICS, type RatingEvaluation, type RatingReport } from "../rating/contents.ts";
import { assumptions, between, leaderboard, tuning } from "./common.ts";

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

export function ratingPage(report: RatingReport): string {
  const { test, model, metric, validation } = report;
  const { metrics, baseline, intervals, errors, calibration } = test;
  return page(
    "recsmith: ratings",
    opening(`recsmith report · rating model, ${model}`, verdictOf(test), {
      ...(metrics && baseline && { RMSE: metrics.rmse.toFixed(3), "Mean rating alone": baseline.rmse.toFixed(3) }),
      Ratings: whole(report.ratings),
      Users: whole(report.users),
      Items: whole(report.items),
    }),
    section(
      "Accuracy",
      `On held-out ratings that no choice and no fit had seen. In ${whole(test.coldRatings)} of them the model knew nothing of the user or the item.`,
      metrics &&
        table(
          RATING_METRICS.map((name) => ({
            metric: name,
            "this model": decimal(metrics[name]),
            "95% interval": between(intervals?.[name]),
            "mean rating alone": decimal(baseline?.[name]),
          })),
        ),
      sideBySide(
        errors &&
          captioned(
            "Errors",
            histogram({ about: "Errors", x: "prediction less rating", y: "share of ratings" }, errors),
          ),
        calibration &&
          captioned(
            "Calibration: on the dashed line, predictions are right on average",
            againstDiagonal(
              { about: "Calibration", x: "predicted", y: "rated" },
              calibration.map((bin) => [bin.predicted, bin.observed]),
              true,
            ),
          ),
      ),
      leaderboard(metric, validation, model),
    ),
    tuning(metric, validation),
    assumptions(report),
  );
}
