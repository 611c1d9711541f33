import { type Command, InvalidArgumentError } from "commander";
import { counted } from "../../base/words.ts";
import type { ImportanceOptions } from "../../index.ts";
import { decimal } from "../../report/summary.ts";
import { type ConfigFlag, pluginsFrom, withPluginsFlag } from "../config.ts";
import { list, number, withEventFlags, withHistoryFlag } from "../flags.ts";
import { library } from "../library.ts";
import { printJson, printLine, printTable, terminalRun } from "../terminal.ts";

function group(text: string, earlier: ImportanceOptions["groups"]): ImportanceOptions["groups"] {
  const [name, features] = text.split(/=(.*)/s);
  if (!name || !features) throw new InvalidArgumentError("Expected NAME=FEATURE,FEATURE.");
  return { ...earlier, [name]: list(features) };
}

export function addImportance(program: Command): void {
  const command = program
    .command("importance")
    .description("measure what a model loses when each feature, or group of them, is shuffled")
    .argument("<model>", "the folder of a click or two-stage model")
    .argument("<events...>", "later events, or labelled rows")
    .option("--groups <name=feature,...>", "features to shuffle together; give it again for another group", group)
    .option("--shuffles <count>", "default: 3", number)
    .option("--seed <number>", "default: 0", number);
  withEventFlags(withHistoryFlag(withPluginsFlag(command))).action(
    async (
      folder: string,
      events: string[],
      { json, config, ...options }: ImportanceOptions & ConfigFlag & { json?: boolean },
    ) => {
      const { load, importance } = await library();
      const found = await importance(await load(folder, await pluginsFrom(config)), events, {
        ...options,
        ...terminalRun,
      });
      if (json) return printJson(found);
      const { rows, metric, score, features, groups } = found;
      printLine(`On ${counted(rows, "row")}, the ${metric} is ${decimal(score)}. Shuffling makes it so much worse:`);
      printTable(features);
      if (groups.length > 0) printTable(groups.map((own) => ({ ...own, features: own.features.length })));
    },
  );
}
