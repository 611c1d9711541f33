import type { Command } from "commander";
import type { StatsOptions } from "../../online/lists/stats.ts";
import { type ConfigFlag, pluginsFrom, withPluginsFlag } from "../config.ts";
import { storeFlag } from "../flags.ts";
import { printJson, printLine, printTable } from "../terminal.ts";

export function addStats(program: Command): void {
  withPluginsFlag(program.command("stats"))
    .description("what the served lists have earned, by shelf and variant, and how experiments stand")
    .argument("<model>", "the folder that is served")
    .addOption(storeFlag())
    .option("--from <time>", "only the lists from this time on")
    .option("--to <time>", "only those before this time")
    .option("--every <hour|day>", "a row for each UTC hour or day")
    .option("--json", "print one JSON value")
    .action(async (folder: string, { json, config, ...options }: StatsOptions & ConfigFlag & { json?: boolean }) => {
      const found = await (await import("../../online/lists/stats.ts")).listStats(folder, {
        ...options,
        ...(await pluginsFrom(config)),
      });
      if (json) return printJson(found);
      if (found.rows.length === 0) printLine("No list has been logged.");
      else
        printTable(
          (found.series ?? found.rows).map(({ clickRate, ...row }) => ({ ...row, "clicks a list": clickRate })),
        );
      for (const { from, to, variants, comparisons, warning } of found.experiments) {
        printLine("");
        printLine(`An experiment from ${from} to ${to}, with all that its users did after their first list:`);
        printTable(variants);
        for (const line of [...(warning ? [warning] : []), ...comparisons.map(({ verdict }) => verdict)])
          printLine(line);
      }
    });
}
