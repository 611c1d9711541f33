import type { Command } from "commander";
import { RecsmithError, UsageError } from "../../base/errors.ts";
import { counted } from "../../base/words.ts";
import { schemaRows } from "../../features/describe.ts";
import type { FitOptions, TransformOptions } from "../../index.ts";
import { type ConfigFlag, loadConfig, pluginsFrom, withPluginsFlag } from "../config.ts";
import {
  type JoinFlags,
  number,
  pairs,
  tableOptions,
  withCommonFlags,
  withDeviceFlags,
  withEngineFlag,
  withHistoryFlag,
  withJoinFlags,
} from "../flags.ts";
import { library } from "../library.ts";
import { print, printJson, printLine, printLongTable, printTable, terminalRun } from "../terminal.ts";

type TableFlags = JoinFlags & { readonly json?: boolean };

const withTableFlags = (command: Command): Command =>
  withDeviceFlags(withEngineFlag(withJoinFlags(withCommonFlags(command)))).option(
    "--columns <input=column,...>",
    "where inputs are, by name or position from 1",
    pairs(String),
  );

const optionsOf = <Flags extends TableFlags>({ json: _, ...flags }: Flags) => ({
  ...tableOptions(flags),
  ...terminalRun,
});

export function addFeatures(program: Command): void {
  const features = program
    .command("features")
    .description("fit a feature plan, apply a fitted one, or print a model's");

  withTableFlags(features.command("fit").description("work out a plan's statistics and histories"))
    .argument("<files...>", "the training table")
    .requiredOption("--out <folder>", "where to write the fitted plan")
    .option("--config <file>", "the file that defines the plan", "recsmith.config.ts")
    .option("--transformed <file>", "also write the training table's features")
    .option("--store <folder|url>", "also read a server's live events")
    .option("--seed <number>", "seeds the folds (default: 0)", number)
    .action(async (files: string[], { config, ...flags }: TableFlags & FitOptions & { config: string }) => {
      const { features: plan, plugins } = await loadConfig(config);
      if (!plan)
        throw new UsageError(
          `${config} has only a ranker or shelves, which are for train and serve. Give it features.`,
        );
      const fitted = await plan.fit(files, { ...optionsOf(flags), plugins });
      if (flags.json) return printJson({ out: flags.out, columns: fitted.schema });
      printTable(schemaRows(fitted.schema));
      printLine(`Saved in ${flags.out}.${flags.transformed ? ` Wrote ${flags.transformed}.` : ""}`);
    });

  withTableFlags(withHistoryFlag(features.command("apply").description("write the features of a table")))
    .argument("<folder>", "a fitted plan")
    .argument("<files...>", "the table")
    .requiredOption("--out <file>", "write .parquet, .arrow, .csv or .jsonl, and NAME.schema.json beside it")
    .option("--new-rows", "take the rows as new even if they look like the training table")
    .action(
      async (folder: string, files: string[], { out, ...flags }: TableFlags & TransformOptions & { out: string }) => {
        const fitted = await (await library()).loadFeatures(folder);
        const rows = await fitted.transform(files, optionsOf(flags)).toFile(out);
        if (flags.json) printJson({ out, rows, columns: fitted.schema });
        else printLine(`Wrote ${counted(rows, "row")} of ${counted(fitted.schema.length, "column")} to ${out}.`);
      },
    );

  features
    .command("vocabulary")
    .description("list the values that an output's indices stand for, or the words of a vector")
    .argument("<folder>", "a fitted plan")
    .argument("<output>", "the output's name")
    .option("--json", "print one JSON value")
    .action(async (folder: string, output: string, { json }: { json?: boolean }) => {
      const fitted = await (await library()).loadFeatures(folder);
      const entries = fitted.schema.some(({ name, kind }) => name === output && kind === "number[]")
        ? fitted.terms(output).map((value, index) => ({ index, value }))
        : fitted.vocabulary(output).map(({ index, value, count, reserved }) => ({ index, value, count, reserved }));
      return json ? printJson(entries) : printLongTable(entries);
    });

  withPluginsFlag(features.command("print"))
    .description(
      "print a click or two-stage model's automatic features as a config file, to edit and give to train --config",
    )
    .argument("<model>", "a model folder")
    .action(async (folder: string, { config }: ConfigFlag) => {
      const { report } = await (await library()).load(folder, await pluginsFrom(config));
      if (!("features" in report && report.features))
        throw new RecsmithError(`The model in ${folder} has no automatic features.`);
      print(report.features.trimEnd());
    });
}
