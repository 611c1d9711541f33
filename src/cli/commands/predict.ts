import type { Command } from "commander";
import { counted } from "../../base/words.ts";
import type { PredictOptions } from "../../index.ts";
import { type ConfigFlag, pluginsFrom, withPluginsFlag } from "../config.ts";
import { columnsFlag, withCommonFlags, withHistoryFlag } from "../flags.ts";
import { library } from "../library.ts";
import { printJson, printLine, printLongTable, terminalRun } from "../terminal.ts";

export function addPredict(program: Command): void {
  const command = program
    .command("predict")
    .description("give each row of a table its prediction")
    .argument("<model>", "a model folder")
    .argument("<files...>", "the rows")
    .option("--out <file>", "write .csv, .jsonl, .parquet or .arrow")
    .option("--columns <name=column,...>", "where a role or a column is, if not as in training", columnsFlag);
  withCommonFlags(withHistoryFlag(withPluginsFlag(command))).action(
    async (
      folder: string,
      files: string[],
      { out, json, config, ...options }: PredictOptions & ConfigFlag & { out?: string; json?: boolean },
    ) => {
      const { load, predict } = await library();
      const predictions = predict(await load(folder, await pluginsFrom(config)), files, { ...options, ...terminalRun });
      if (out === undefined) return (json ? printJson : printLongTable)(await predictions.toRows());
      const rows = await predictions.toFile(out);
      if (json) printJson({ out, rows });
      else printLine(`Wrote ${counted(rows, "row")} to ${out}.`);
    },
  );
}
