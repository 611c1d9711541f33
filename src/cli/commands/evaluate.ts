import type { Command } from "commander";
import { type EvaluateOptions, evaluate, load } from "../../index.ts";
import { withEventFlags } from "../flags.ts";
import { printEvaluation } from "../scores.ts";
import { printJson, terminalRun } from "../terminal.ts";

export function addEvaluate(program: Command): void {
  const command = program
    .command("evaluate")
    .description("measure a model on events that it was not trained on")
    .argument("<model>", "a model folder")
    .argument("<events...>", "later events");
  withEventFlags(command).action(
    async (folder: string, events: string[], { json, ...options }: EvaluateOptions & { json?: boolean }) => {
      const recommender = await load(folder);
      const evaluation = await evaluate(recommender, events, { ...options, ...terminalRun });
      if (json) printJson(evaluation);
      else printEvaluation("Evaluation", recommender.report.model, evaluation);
    },
  );
}
