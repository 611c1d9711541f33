import type { Command } from "commander";
import type { DriftOptions, InspectOptions } from "../../index.ts";
import { driftPage } from "../../inspect/drift-page.ts";
import { inspectionPage } from "../../inspect/page.ts";
import { pageText } from "../../report/text.ts";
import { list, withEventFlags } from "../flags.ts";
import { library } from "../library.ts";
import { print, printJson, printLine, terminalRun } from "../terminal.ts";

export function addInspect(program: Command): void {
  const command = program
    .command("inspect")
    .description("describe a log or a table and say what to run next, or show its drift from another")
    .argument("<files...>", "delimited text, JSON, a workbook or Parquet; TYPE=FILE for one file of each event type")
    .option(
      "--by <column,...>",
      "the label's rate by a column, or a cross of several; may be given again",
      (text, earlier: string[][] = []) => [...earlier, list(text)],
    )
    .option("--against <files...>", "show each column's drift from this reference table")
    .option("--against-sql <query>", "as --sql, for the reference")
    .option("--out <file.html>", "with --against, also write the drift as a page");
  withEventFlags(command).action(
    async (files: string[], { json, ...options }: (InspectOptions | DriftOptions) & { json?: boolean }) => {
      const found = await (await library()).inspect(files, { ...options, ...terminalRun });
      if (json) return printJson(found);
      print(pageText("next" in found ? inspectionPage(found) : driftPage(found)));
      if ("out" in options) printLine(`Wrote ${options.out}.`);
    },
  );
}
