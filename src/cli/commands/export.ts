import type { Command } from "commander";
import { counted } from "../../base/words.ts";
import type { CandidateOptions } from "../../index.ts";
import { number, withEventFlags } from "../flags.ts";
import { library } from "../library.ts";
import { printJson, printLine, terminalRun } from "../terminal.ts";

type ExportFlags = CandidateOptions & { readonly candidates: string; readonly json?: boolean };

export function addExport(program: Command): void {
  const command = program
    .command("export")
    .description("write out what a model is made from, for other tools")
    .argument("<model>", "a model folder")
    .requiredOption("--candidates <file>", "the ranker's training table, as .parquet, .csv or .jsonl")
    .option("--later <events...>", "make the candidates from events that the model was not trained on")
    .option("--seed <number>", "default: 0", number);
  withEventFlags(command).action(async (folder: string, { candidates, json, ...options }: ExportFlags) => {
    const { load, exportCandidates } = await library();
    const exported = await exportCandidates(await load(folder), candidates, { ...options, ...terminalRun });
    if (json) return printJson({ out: candidates, ...exported });
    const { rows, requests, features } = exported;
    printLine(
      `Wrote ${counted(rows, "candidate")} of ${counted(requests, "request")}, with ${counted(features.length, "feature")}, to ${candidates}.`,
    );
  });
}
