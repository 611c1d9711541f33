import type { Command } from "commander";
import { counted, listed } from "../../base/words.ts";
import type { EmbedOptions } from "../../index.ts";
import { columnsFlag, number, withKindsFlag, withPretrainedFlags, withSqlFlag, withTextFlags } from "../flags.ts";
import { library } from "../library.ts";
import { printJson, printLine, terminalRun } from "../terminal.ts";

export function addEmbed(program: Command): void {
  const command = program
    .command("embed")
    .description("turn a catalogue's text or images into vectors, by a pretrained model")
    .argument("<table>", "one row for each item")
    .requiredOption("--out <file>", "write .parquet, .jsonl or .csv")
    .option("--columns <items=column>", "the ids' column", columnsFlag)
    .option("--threads <count>", "default: every core", number)
    .option("--json", "print one JSON value");
  withSqlFlag(withTextFlags(withKindsFlag(withPretrainedFlags(command)))).action(
    async (table: string, { json, ...options }: EmbedOptions & { json?: boolean }) => {
      const { rows, columns } = await (await library()).embed(table, { ...options, ...terminalRun });
      if (json) printJson({ out: options.out, rows, columns });
      else printLine(`Wrote ${counted(rows, "row")} to ${options.out}, with ${listed(columns)}.`);
    },
  );
}
