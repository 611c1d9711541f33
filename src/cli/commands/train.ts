import type { Command } from "commander";
import { type TrainOptions, train } from "../../index.ts";
import { RETRIEVER_NAMES } from "../../models/retrievers.ts";
import { number, pairs, withEventFlags } from "../flags.ts";
import { printReport } from "../scores.ts";
import { printJson, printLine, terminalRun } from "../terminal.ts";

function split(text: string): { by: string; size?: number } {
  const [by, size] = text.split(/:(.*)/);
  return { by, size: size === undefined ? undefined : number(size) };
}

const numberOrWord = (text: string): number | string =>
  text === "" || Number.isNaN(Number(text)) ? text : Number(text);

export function addTrain(program: Command): void {
  const command = program
    .command("train")
    .description("train a recommender on an event log")
    .argument("<events...>", "delimited text, JSON Lines or Parquet, gzipped or not; globs work")
    .requiredOption("--out <folder>", "where to write the model")
    .option("--model <name>", `${RETRIEVER_NAMES.join(", ")} (default: the best on validation data)`)
    .option("--options <name=value,...>", "options of that model", pairs(numberOrWord))
    .option("--repeats", "also recommend what a user already has")
    .option("--split <by[:size]>", "time, last or random, such as time:0.2 or last:3", split)
    .option("--seed <number>", "default: 0", number);
  withEventFlags(command).action(async (events: string[], { json, ...options }: TrainOptions & { json?: boolean }) => {
    const { report } = await train(events, { ...options, ...terminalRun });
    if (json) return printJson(report);
    printReport(report);
    printLine(`Saved in ${options.out}.`);
  });
}
