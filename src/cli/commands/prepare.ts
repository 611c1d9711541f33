import type { Command } from "commander";
import type { PrepareOptions } from "../../index.ts";
import { withEventFlags, withExampleFlags } from "../flags.ts";
import { library } from "../library.ts";
import { printJson, printTable, terminalRun } from "../terminal.ts";

export function addPrepare(program: Command): void {
  const command = program
    .command("prepare")
    .description("label a log and split it into Parquet files, for a model of your own")
    .argument("<events...>", "files, folders, globs, - for standard input, or postgres://HOST/DATABASE; also TYPE=FILE")
    .requiredOption("--out <folder>", "where to write train.parquet, validation.parquet and test.parquet")
    .option("--keep-events", "also write the rows that are no examples, with a null label");
  withEventFlags(withExampleFlags(command)).action(
    async (events: string[], { json, ...options }: PrepareOptions & { json?: boolean }) => {
      const prepared = await (await library()).prepare(events, { ...options, ...terminalRun });
      if (json) printJson(prepared);
      else printTable(Object.values(prepared.parts));
    },
  );
}
