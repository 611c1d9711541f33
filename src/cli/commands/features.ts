import type { Command } from "commander";
import { counted } from "../../base/words.ts";
import { type FitOptions, type FittedPlan, loadFeatures, type TransformOptions } from "../../index.ts";
import { loadConfig } from "../config.ts";
import { number, pairs, withCommonFlags } from "../flags.ts";
import { printJson, printLine, printTable, terminalRun } from "../terminal.ts";

interface TableFlags {
  readonly items?: string;
  readonly users?: string;
  readonly table?: Record<string, string>;
  readonly json?: boolean;
}

function withTableFlags(command: Command): Command {
  return withCommonFlags(command)
    .option("--columns <input=column,...>", "where inputs are, by name or position from 1", pairs(String))
    .option("--items <file>", 'the table that the plan joins as "items"')
    .option("--users <file>", 'the table that the plan joins as "users"')
    .option("--table <name=file,...>", "any other table that it joins", pairs(String));
}

function tableOptions<Flags extends TableFlags>({ items, users, table, json: _, ...options }: Flags) {
  return { ...options, ...terminalRun, tables: { ...(items && { items }), ...(users && { users }), ...table } };
}

function printSchema({ schema }: FittedPlan): void {
  printTable(
    schema.map(({ name, kind, cardinality, offset, embeddingSize }) => ({
      output: name,
      kind,
      cardinality: cardinality ?? "",
      offset: offset ?? "",
      embedding: embeddingSize ?? "",
    })),
  );
}

export function addFeatures(program: Command): void {
  const features = program.command("features").description("fit a feature plan, or apply a fitted one");

  withTableFlags(features.command("fit").description("work out a plan's statistics and histories"))
    .argument("<files...>", "the training table")
    .requiredOption("--out <folder>", "where to write the fitted plan")
    .option("--config <file>", "the file that defines the plan", "recsmith.config.ts")
    .option("--transformed <file>", "also write the training table's features")
    .option("--seed <number>", "seeds the folds (default: 0)", number)
    .action(async (files: string[], { config, ...flags }: TableFlags & FitOptions & { config: string }) => {
      const fitted = await (await loadConfig(config)).features.fit(files, tableOptions(flags));
      if (flags.json) return printJson({ out: flags.out, columns: fitted.schema });
      printSchema(fitted);
      printLine(`Saved in ${flags.out}.${flags.transformed ? ` Wrote ${flags.transformed}.` : ""}`);
    });

  withTableFlags(features.command("apply").description("write the features of a table"))
    .argument("<folder>", "a fitted plan")
    .argument("<files...>", "the table")
    .requiredOption("--out <file>", "write .parquet, .csv or .jsonl, and NAME.schema.json beside it")
    .option("--history <files...>", "other rows that the histories should see")
    .option("--new-rows", "take the rows as new even if they look like the training table")
    .action(
      async (folder: string, files: string[], { out, ...flags }: TableFlags & TransformOptions & { out: string }) => {
        const fitted = await loadFeatures(folder);
        const rows = await fitted.transform(files, tableOptions(flags)).toFile(out);
        if (flags.json) printJson({ out, rows, columns: fitted.schema });
        else printLine(`Wrote ${counted(rows, "row")} of ${counted(fitted.schema.length, "column")} to ${out}.`);
      },
    );
}
