import type { Command } from "commander";
import { counted } from "../../base/words.ts";
import type { ImportOptions } from "../../index.ts";
import { type ConfigFlag, pluginsFrom, withPluginsFlag } from "../config.ts";
import { list, pairs } from "../flags.ts";
import { library } from "../library.ts";
import { printJson, printLine, terminalRun } from "../terminal.ts";

export function addImport(program: Command): void {
  withPluginsFlag(program.command("import"))
    .description("make a click model, or a second stage, of a LightGBM or XGBoost model")
    .argument("<file>", "from save_model: LightGBM's text, or XGBoost's JSON")
    .requiredOption("--out <folder>", "where to write the model")
    .option("--base <folder>", "the fitted plan or the two-stage model whose features it learnt from")
    .option("--columns <role=column,...>", "for a click model: label, and known", pairs(String))
    .option("--categories <column,...>", 'those of dtype "category" in pandas, if the file leaves that open', list)
    .option("--json", "print one JSON value")
    .action(async (file: string, { json, config, ...options }: ImportOptions & ConfigFlag & { json?: boolean }) => {
      const { report } = await (await library()).importModel(file, {
        ...options,
        ...(await pluginsFrom(config)),
        ...terminalRun,
      });
      if (json || !report.imported) return printJson(report);
      const { library: from, trees, features } = report.imported;
      const role = report.task === "click" ? "a click model" : "the second stage";
      printLine(`Imported ${counted(trees, "tree")} on ${counted(features, "feature")} from ${from}, as ${role}.`);
      printLine(`Saved in ${options.out}. To measure it: recsmith evaluate ${options.out} FILE`);
    });
}
