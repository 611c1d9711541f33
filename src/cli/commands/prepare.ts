import type { Command } from "commander";
import type { PrepareListsOptions, PrepareOptions } from "../../index.ts";
import { withEventFlags, withExampleFlags } from "../flags.ts";
import { library } from "../library.ts";
import { printJson, printTable, terminalRun } from "../terminal.ts";

export function addPrepare(program: Command): void {
  const command = program
    .command("prepare")
    .description("split a log as train does, into Parquet files for a model of your own")
    .argument("<events...>", "files, folders, globs, - for standard input, or postgres://HOST/DATABASE; also TYPE=FILE")
    .requiredOption("--out <folder>", "where to write train.parquet, validation.parquet and test.parquet")
    .option("--task <task>", "click for labelled examples (default), or recommend for events and utility matrices")
    .option("--keep-events", "for clicks: also write the rows that are no examples, with a null label")
    .option("--repeats", "for lists: a random split holds out single events, and not all of a pair's")
    .option("--keep-bots", "for lists: keep a user who has a large share of all events")
    .option("--store <folder|url>", "for lists: also take the live events that `serve` has kept there")
    .option("--force", "for lists: go on even if the data looks wrong");
  withEventFlags(withExampleFlags(command)).action(
    async (events: string[], { json, ...options }: (PrepareOptions | PrepareListsOptions) & { json?: boolean }) => {
      const prepared = await (await library()).prepare(events, { ...options, ...terminalRun });
      if (json) return printJson(prepared);
      printTable(Object.values(prepared.parts));
      if ("matrices" in prepared) printTable(Object.values(prepared.matrices));
    },
  );
}
