import type { Command } from "commander";
import { UsageError } from "../../base/errors.ts";
import { counted } from "../../base/words.ts";
import type { CandidateOptions, Recommender, VectorOptions } from "../../index.ts";
import { type ConfigFlag, pluginsFrom, withPluginsFlag } from "../config.ts";
import { number, withEventFlags } from "../flags.ts";
import { library } from "../library.ts";
import { printJson, printLine, terminalRun } from "../terminal.ts";

interface ExportFlags extends CandidateOptions, VectorOptions, ConfigFlag {
  readonly vectors?: string;
  readonly candidates?: string;
  readonly json?: boolean;
}

async function writeVectors(model: Recommender<"recommend">, out: string, options: VectorOptions) {
  const vectors = (await library()).exportVectors(model, options);
  const { source, dimensions } = vectors;
  const rows = await vectors.toFile(out);
  const text = `Wrote ${counted(rows, "vector")} of ${counted(dimensions, "number")}, from ${source}, to ${out}.`;
  return { figures: { out, rows, source, dimensions }, text };
}

async function writeCandidates(model: Recommender<"recommend">, out: string, options: CandidateOptions) {
  const exported = await (await library()).exportCandidates(model, out, options);
  const { rows, requests, features } = exported;
  const text = `Wrote ${counted(rows, "candidate")} of ${counted(requests, "request")}, with ${counted(features.length, "feature")}, to ${out}.`;
  return { figures: { out, ...exported }, text };
}

export function addExport(program: Command): void {
  const command = program
    .command("export")
    .description("write out a model's vectors or its ranker's examples, for other tools")
    .argument("<model>", "a model folder")
    .option("--vectors <file>", "the items' and the users' vectors, as .parquet, .arrow, .csv or .jsonl")
    .option("--source <name>", "with --vectors: the source of a two-stage model (default: the first that has any)")
    .option("--candidates <file>", "the ranker's training table, in the same formats")
    .option("--later <events...>", "make the candidates from events that the model was not trained on")
    .option("--seed <number>", "default: 0", number);
  withEventFlags(withPluginsFlag(command)).action(
    async (folder: string, { vectors, candidates, config, json, ...flags }: ExportFlags) => {
      const out = vectors ?? candidates;
      if (out === undefined || (vectors && candidates))
        throw new UsageError("Give either --vectors FILE or --candidates FILE.");
      const model = await (await library()).load<"recommend">(folder, await pluginsFrom(config));
      const write = vectors === undefined ? writeCandidates : writeVectors;
      const { figures, text } = await write(model, out, { ...flags, ...terminalRun });
      return json ? printJson(figures) : printLine(text);
    },
  );
}
