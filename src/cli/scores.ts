import { counted } from "../base/words.ts";
import type { Evaluation, TrainingReport } from "../index.ts";
import type { Interval } from "../metrics/bootstrap.ts";
import { LIST_METRICS } from "../recommender/lists/metrics.ts";
import { RATING_METRICS } from "../recommender/rating/contents.ts";
import { type Standing, tunedOptions } from "../tune/contest.ts";
import { print, printLine, printTable } from "./terminal.ts";

export function printEvaluation(title: string, model: string, evaluation: Evaluation): void {
  if (evaluation.task === "click") printClickEvaluation(title, model, evaluation);
  else if (evaluation.task === "rating") printRatingEvaluation(title, model, evaluation);
  else printListEvaluation(title, model, evaluation);
}

export function printReport(report: TrainingReport): void {
  if (report.task === "click") printClickChoice(report);
  else {
    const rows = report.task === "rating" ? counted(report.ratings, "rating") : counted(report.events, "event");
    print(`Trained ${report.model} on ${rows}, ${counted(report.users, "user")} and ${counted(report.items, "item")}.`);
    printLeaderboard(report.metric, report.validation);
  }
  printEvaluation("Held-out test", report.model, report.test);
}

function printLeaderboard(metric: string, standings: readonly Standing<string>[]): void {
  if (standings.length === 0) return;
  print("On validation data (change with --model, --trials and --metric):");
  const rows = standings.map((standing) => ({
    model: standing.model,
    [metric]: standing.score,
    untuned: standing.trials[0].score,
    trials: standing.trials.length - 1,
    "tuned options": tunedOptions(standing).join(","),
  }));
  printTable(
    rows.some(({ trials }) => trials > 0) ? rows : standings.map(({ model, score }) => ({ model, [metric]: score })),
  );
}

const span = (interval: Interval | undefined): string => interval?.map((end) => end.toFixed(4)).join(" to ") ?? "";

function printListEvaluation(title: string, model: string, evaluation: Evaluation<"recommend">): void {
  const { k, users, coldUsers, metrics, baseline, intervals, gain, byActivity } = evaluation;
  const cold = coldUsers > 0 ? ` (${counted(coldUsers, "new user")} left out)` : "";
  print(`${title}: ${counted(users, "user")} evaluated${cold}.`);
  if (!metrics || !baseline || !intervals || !gain) {
    print("Nothing could be measured: no user has both earlier events and a new held-out like. Try --split random.");
    return;
  }
  printTable(
    LIST_METRICS.map((name) => ({
      metric: `${name}@${k}`,
      [model]: metrics[name],
      "popularity baseline": baseline[name],
      [`95% interval of ${model}`]: span(name === "coverage" ? undefined : intervals[name]),
    })),
  );
  print(`The lead in ndcg@${k} over the baseline is ${span(gain)}, at 95%. By how many likes the user has:`);
  printTable(
    byActivity.map((group) => ({
      likes: [...new Set(group.likes)].join(" to "),
      users: group.users,
      [model]: group.metrics.ndcg,
      "popularity baseline": group.baseline.ndcg,
    })),
  );
}

function printRatingEvaluation(
  title: string,
  model: string,
  { ratings, coldRatings, metrics, baseline, intervals }: Evaluation<"rating">,
): void {
  print(
    `${title}: ${counted(ratings, "rating")}, ${coldRatings.toLocaleString("en-US")} of them with a user or an item that the model does not know.`,
  );
  if (!metrics || !baseline || !intervals)
    print("Nothing could be measured: no user has enough ratings to hold one out.");
  else
    printTable(
      RATING_METRICS.map((name) => ({
        metric: name,
        [model]: metrics[name],
        "mean rating alone": baseline[name],
        [`95% interval of ${model}`]: span(intervals[name]),
      })),
    );
}

const percent = (share: number): string => `${(100 * share).toFixed(2)}%`;
const SHOWN_FEATURES = 5;

function printClickChoice({
  model,
  members,
  examples,
  positives,
  validation,
  tuning,
  importances,
}: TrainingReport<"click">): void {
  print(
    `Trained ${model === "blend" ? "a blend" : model} on ${counted(examples, "example")}, ${positives.toLocaleString("en-US")} of them positive.`,
  );
  printLeaderboard("score", tuning);
  if (validation.length > 1) {
    print("Blended on validation data (change with --model):");
    const weightOf = (name: string) => members.find((member) => member.model === name)?.weight ?? null;
    printTable(
      validation.map((entry) => ({
        model: entry.model,
        "log loss": entry.logLoss,
        auc: entry.auc,
        weight: weightOf(entry.model),
      })),
    );
  }
  const leading = importances.slice(0, SHOWN_FEATURES).filter(({ importance }) => importance > 0);
  if (leading.length > 0)
    printLine(
      `The trees gain most from: ${leading.map(({ feature, importance }) => `${feature} (${percent(importance)})`).join(", ")}.`,
    );
}

function printClickEvaluation(title: string, model: string, evaluation: Evaluation<"click">): void {
  const { examples, baseRate, meanPrediction, users, metrics, baseline, calibration } = evaluation;
  print(
    `${title}: ${counted(examples, "example")}, with a base rate of ${percent(baseRate)} and a mean prediction of ${percent(meanPrediction)}.`,
  );
  const names = {
    logLoss: "log loss",
    auc: "auc",
    userAuc: `auc per user (${counted(users, "user")})`,
    calibrationError: "calibration error",
  };
  const known = (Object.keys(names) as (keyof typeof names)[]).filter((name) => metrics[name] !== null);
  printTable(known.map((name) => ({ metric: names[name], [model]: metrics[name], "base rate alone": baseline[name] })));
  if (metrics.auc === null) print("These examples have only one class, so there is no AUC.");
  print("Calibration, from the lowest predictions to the highest:");
  printTable(calibration);
}
