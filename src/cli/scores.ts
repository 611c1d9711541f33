import { counted } from "../base/words.ts";
import type { Evaluation, TrainingReport } from "../index.ts";
import { RANKING_METRICS } from "../metrics/ranking.ts";
import { print, printTable } from "./terminal.ts";

export function printEvaluation(
  title: string,
  model: string,
  { k, users, coldUsers, metrics, baseline }: Evaluation,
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

export function printReport({ model, users, items, events, validation, test }: TrainingReport): void {
  print(`Trained ${model} on ${counted(events, "event")}, ${counted(users, "user")} and ${counted(items, "item")}.`);
  if (validation[0]?.metrics) {
    const scores = validation.map((entry) => `${entry.model} ${entry.metrics?.ndcg.toFixed(4)}`);
    print(
      `Chosen by ndcg@${test.k} on validation (${counted(validation[0].users, "user")}): ${scores.join(", ")}. Change with --model.`,
    );
  }
  if (validation[0]?.users === 0)
    print(`No user could be evaluated on validation data, so ${model} was taken by default.`);
  printEvaluation("Held-out test", model, test);
}
