import type { Command } from "commander";
import type { EvaluateOptions } from "../../index.ts";
import { summaryOf } from "../../tasks/table.ts";
import { type ConfigFlag, pluginsFrom, withPluginsFlag } from "../config.ts";
import { withCutOffFlag, withEventFlags, withHistoryFlag } from "../flags.ts";
import { library } from "../library.ts";
import { printSections } from "../summary.ts";
import { printJson, terminalRun } from "../terminal.ts";

export function addEvaluate(program: Command): void {
  const command = program
    .command("evaluate")
    .description("measure a model on rows that it was not trained on")
    .argument("<model>", "a model folder")
    .argument("<events...>", "later events, or labelled rows")
    .option("--replay", "also score lists event by event, as a server would have given them");
  withEventFlags(withCutOffFlag(withHistoryFlag(withPluginsFlag(command)))).action(
    async (
      folder: string,
      events: string[],
      { json, config, ...options }: EvaluateOptions & ConfigFlag & { json?: boolean },
    ) => {
      const { load, evaluate } = await library();
      const recommender = await load(folder, await pluginsFrom(config));
      const evaluation = await evaluate(recommender, events, { ...options, ...terminalRun });
      if (json) printJson(evaluation);
      else printSections(summaryOf({ ...recommender.report, test: evaluation }).evaluation);
    },
  );
}
