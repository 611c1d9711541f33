import { join } from "node:path";
import type { Command } from "commander";
import { REPORT_FILE } from "../../artifact/folder.ts";
import type { TrainOptions } from "../../index.ts";
import { BUILT_IN } from "../../models/registry.ts";
import { summaryOf, TASK_NAMES, TASKS } from "../../tasks/table.ts";
import { SEARCHES } from "../../tune/samplers.ts";
import { loadConfig } from "../config.ts";
import {
  type JoinFlags,
  list,
  number,
  oneOrMore,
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
import { byModel, dimension, setting } from "../settings.ts";
import { printSummary } from "../summary.ts";
import { printJson, printLine, terminalRun } from "../terminal.ts";

const MODELS = TASK_NAMES.map((task) => `for ${task}: ${Object.keys(TASKS[task].models(BUILT_IN)).join(", ")}`).join(
  "; ",
);

/** The library checks all that a flag's type would say. */
interface TrainFlags extends JoinFlags {
  readonly out: string;
  readonly json?: boolean;
  readonly config?: string;
  readonly model?: string[];
  readonly options?: Record<string, unknown>;
  readonly space?: Record<string, unknown>;
}

export function addTrain(program: Command): void {
  const command = program
    .command("train")
    .description("train a model on an event log or a labelled table")
    .argument("<events...>", "files, folders, globs, - for standard input, or postgres://HOST/DATABASE; also TYPE=FILE")
    .requiredOption("--out <folder>", "where to write the model")
    .option("--task <task>", `${TASK_NAMES.join(", ")} (default: click if there is a label column)`)
    .option("--model <name,...>", `${MODELS} (default: the best on validation data)`, list)
    .option("--sources <name,...>", "the retrievers of a two-stage model, in place of the automatic ones", list)
    .option(
      "--options <name=value,...>",
      "options that tuning leaves alone; with several models, MODEL.NAME=VALUE",
      pairs(setting),
    )
    .option(
      "--space <name=range,...>",
      "what tuning varies, as in factors=8..256:log or similarity=cosine|bm25",
      pairs(dimension),
    )
    .option("--folds <count>", "validate on so many periods before the test (default: 1)", number)
    .option("--vectors <file>", "item ids with vectors from elsewhere, for the retriever of that name")
    .option("--effort <level>", "for lists: quick, normal or thorough (default: normal)")
    .option(
      "--trials <count>",
      "settings to try beyond the defaults; 0 turns tuning off (default: up to 24, and 0 for clicks)",
      number,
    )
    .option("--sample <events>", "choose and measure on users with about so many events (default: 1000000)", number)
    .option("--search <method>", `${SEARCHES.join(", ")} (default: tpe)`)
    .option("--metric <name>", "what to choose and tune by (default: ndcg, logLoss or rmse)")
    .option("--repeats", "also recommend what a user already has")
    .option("--seen <type,type>", "the events after which an item is not recommended to that user", (text) =>
      text.split(","),
    )
    .option("--config <file>", "plugins, and features: more for the ranker, or its own; for clicks, all of them")
    .option("--reuse <folder>", "keep an earlier model's choices and rules, and skip the search")
    .option("--store <folder|url>", "also train on the live events that `serve` has kept there")
    .option("--drop-rules", "with --reuse, leave the earlier rules behind")
    .option("--no-repeats", "with --reuse, turn the earlier --repeats off")
    .option("--keep-bots", "keep a user who has a large share of all events")
    .option("--force", "go on even if the data looks wrong, or it or the quality has collapsed");
  withEventFlags(withCutOffFlag(withPretrainedFlags(withJoinFlags(withExampleFlags(withRuleFlags(command)))))).action(
    async (events: string[], { json, config, model, options, space, ...flags }: TrainFlags) => {
      const { features, ranker, shelves, plugins } = config === undefined ? {} : await loadConfig(config);
      const report = await (await library()).trainFolder(events, {
        ...tableOptions(flags),
        features,
        ranker,
        shelves,
        plugins,
        model: model && oneOrMore(model),
        options: options && byModel(options),
        space: space && byModel(space),
        ...terminalRun,
      } as TrainOptions & { out: string });
      if (json) return printJson(report);
      printSummary(summaryOf(report));
      printLine(`Saved in ${flags.out}. Open ${join(flags.out, REPORT_FILE)} for the report.`);
      if ("features" in report && report.features)
        printLine(
          `To see or edit its features: recsmith features print ${flags.out}${plugins ? ` --config ${config}` : ""}`,
        );
    },
  );
}
