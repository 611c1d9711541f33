import { join } from "node:path";
import type { Command } from "commander";
import type { TrainOptions } from "../../index.ts";
import { RANKER_NAMES } from "../../models/rankers.ts";
import { RATER_NAMES } from "../../models/raters.ts";
import { RETRIEVER_NAMES } from "../../models/retrievers.ts";
import { REPORT_FILE } from "../../recommender/folder.ts";
import { TWO_STAGE } from "../../recommender/lists/contents.ts";
import { TASKS } from "../../recommender/recommender.ts";
import { SEARCHES } from "../../tune/samplers.ts";
import { loadConfig } from "../config.ts";
import {
  type JoinFlags,
  number,
  pairs,
  tableOptions,
  withCutOffFlag,
  withEventFlags,
  withExampleFlags,
  withJoinFlags,
  withPretrainedFlags,
} from "../flags.ts";
import { library } from "../library.ts";
import { withRuleFlags } from "../rules.ts";
import { printReport } from "../scores.ts";
import { printJson, printLine, terminalRun } from "../terminal.ts";

const numberOrWord = (text: string): number | string =>
  text === "" || Number.isNaN(Number(text)) ? text : Number(text);

const MODELS = Object.entries({ lists: [TWO_STAGE, ...RETRIEVER_NAMES], clicks: RANKER_NAMES, ratings: RATER_NAMES })
  .map(([task, names]) => `for ${task}: ${names.join(", ")}`)
  .join("; ");

export function addTrain(program: Command): void {
  const command = program
    .command("train")
    .description("train a model on an event log or a labelled table")
    .argument("<events...>", "delimited text, JSON, a workbook or Parquet; globs work, and TYPE=FILE")
    .requiredOption("--out <folder>", "where to write the model")
    .option("--task <task>", `${TASKS.join(", ")} (default: click if there is a label column)`)
    .option("--model <name>", `${MODELS} (default: the best on validation data)`)
    .option("--options <name=value,...>", "options of that model, which tuning leaves alone", pairs(numberOrWord))
    .option(
      "--trials <count>",
      "settings to try beyond the defaults; 0 turns tuning off (default: up to 24, and 0 for clicks)",
      number,
    )
    .option("--sample <events>", "choose and measure on users with about so many events (default: 1000000)", number)
    .option("--search <method>", `${SEARCHES.join(", ")} (default: tpe)`)
    .option("--metric <name>", "what to choose and tune by (default: ndcg, logLoss or rmse)")
    .option("--repeats", "also recommend what a user already has")
    .option("--config <file>", "a plan: more features for the ranker or, for clicks, all of them")
    .option("--reuse <folder>", "keep an earlier model's choices and rules, and skip the search")
    .option("--store <folder|url>", "also train on the live events that `serve` has kept there")
    .option("--drop-rules", "with --reuse, leave the earlier rules behind")
    .option("--no-repeats", "with --reuse, turn the earlier --repeats off")
    .option("--keep-bots", "keep a user who has a large share of all events")
    .option("--force", "go on even if the data looks wrong, or it or the quality has collapsed");
  withEventFlags(withCutOffFlag(withPretrainedFlags(withJoinFlags(withExampleFlags(withRuleFlags(command)))))).action(
    async (
      events: string[],
      { json, config, ...flags }: TrainOptions & JoinFlags & { out: string; json?: boolean; config?: string },
    ) => {
      const features = config === undefined ? undefined : (await loadConfig(config)).features;
      const report = await (await library()).trainFolder(events, { ...tableOptions(flags), features, ...terminalRun });
      if (json) return printJson(report);
      printReport(report);
      printLine(`Saved in ${flags.out}. Open ${join(flags.out, REPORT_FILE)} for the report.`);
      if (report.task === "click" && report.features)
        printLine(`To see or edit its features: recsmith features print ${flags.out}`);
    },
  );
}
