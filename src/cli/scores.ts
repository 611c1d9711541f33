import { counted } from "../base/words.ts";
import type { Evaluation, TrainingReport } from "../index.ts";
import { RANKING_METRICS } from "../metrics/ranking.ts";
import { print, printLine, printTable } from "./terminal.ts";

export function printEvaluation(title: string, model: string, evaluation: Evaluation): void {
  if (evaluation.task === "click") printClickEvaluation(title, model, evaluation);
  else printListEvaluation(title, model, evaluation);
}

export function printReport(report: TrainingReport): void {
  if (report.task === "click") printClickChoice(report);
  else printListChoice(report);
  printEvaluation("Held-out test", report.model, report.test);
}

function printListEvaluation(
  title: string,
  model: string,
  { k, users, coldUsers, metrics, baseline }: Evaluation<"recommend">,
): void {
  const cold = coldUsers > 0 ? ` (${counted(coldUsers, "new user")} left out)` : "";
  print(`${title}: ${counted(users, "user")} evaluated${cold}.`);
  if (!metrics || !baseline) {
    print("Nothing could be measured: no user has both earlier events and a new held-out like. Try --split random.");
    return;
  }
  printTable(
    RANKING_METRICS.map((name) => ({
      metric: `${name}@${k}`,
      [model]: metrics[name],
      "popularity baseline": baseline[name],
    })),
  );
}

function printListChoice({ model, users, items, events, validation, test }: TrainingReport<"recommend">): void {
  print(`Trained ${model} on ${counted(events, "event")}, ${counted(users, "user")} and ${counted(items, "item")}.`);
  if (validation[0]?.metrics) {
    const scores = validation.map((entry) => `${entry.model} ${entry.metrics?.ndcg.toFixed(4)}`);
    print(
      `Chosen by ndcg@${test.k} on validation (${counted(validation[0].users, "user")}): ${scores.join(", ")}. Change with --model.`,
    );
  }
  if (validation[0]?.users === 0)
    print(`No user could be evaluated on validation data, so ${model} was taken by default.`);
}

const percent = (share: number): string => `${(100 * share).toFixed(2)}%`;
const SHOWN_FEATURES = 5;

function printClickChoice({
  model,
  members,
  examples,
  positives,
  validation,
  importances,
}: TrainingReport<"click">): void {
  print(
    `Trained ${model === "blend" ? "a blend" : model} on ${counted(examples, "example")}, ${positives.toLocaleString("en-US")} of them positive.`,
  );
  if (validation.length > 1) {
    print("On validation data (change with --model):");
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
