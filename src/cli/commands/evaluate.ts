import type { Command } from "commander";
import { UsageError } from "../../base/errors.ts";
import { keysOf } from "../../base/grouping.ts";
import type { EvaluateListsOptions, EvaluateOptions } from "../../index.ts";
import { givenListsSummary } from "../../tasks/recommend/summary.ts";
import { summaryOf } from "../../tasks/table.ts";
import { type ConfigFlag, pluginsFrom, withPluginsFlag } from "../config.ts";
import { asFlag, columnsFlag, list, withCutOffFlag, withEventFlags, withHistoryFlag } from "../flags.ts";
import { library } from "../library.ts";
import { printSections } from "../summary.ts";
import { printJson, terminalRun } from "../terminal.ts";

type Flags = EvaluateOptions & EvaluateListsOptions & { readonly lists?: string; readonly json?: boolean };

export function addEvaluate(program: Command): void {
  const command = program
    .command("evaluate")
    .description("measure a model, or anyone's lists, on rows that it was not trained on")
    .usage(
      "[options] <model> <events...>\n       recsmith evaluate [options] --lists <file> --train <file> <events...>",
    )
    .argument("<paths...>", "a model folder, unless --train is given; and then later events, or labelled rows")
    .option("--replay", "also score lists event by event, as a server would have given them")
    .option("--lists <file>", "score these users and items, with a rank or a score, and compare the model's with them")
    .option("--list-columns <role=column,...>", "the user, item, and rank or score of --lists", columnsFlag)
    .option("--train <file>", "in place of a model, the events that --lists were made from")
    .option("--repeats", "with --train: what a user already has is a hit too")
    .option("--force", "with --train: go on even if its users or times look wrong")
    .option("--seen <type,...>", "with --train: the types of event after which an item is no hit", list);
  withEventFlags(withCutOffFlag(withHistoryFlag(withPluginsFlag(command)))).action(
    async (paths: string[], { json, lists, config, ...options }: Flags & ConfigFlag) => {
      const { train, listColumns, repeats, seen, force } = options;
      const forLists = keysOf({ train, listColumns, repeats, seen, force }).find((name) => options[name] !== undefined);
      if (lists === undefined && forLists) throw new UsageError(`${asFlag(forLists)} goes only with --lists.`);
      const [folder, ...events] = train === undefined ? paths : [undefined, ...paths];
      if (events.length === 0)
        throw new UsageError(`Give a model folder${lists ? " or --train FILE" : ""}, and then the later events.`);

      const { load, evaluate, evaluateLists } = await library();
      const plugins = await pluginsFrom(config);
      if (lists !== undefined) {
        const against = folder === undefined ? undefined : await load(folder, plugins);
        const evaluation = await evaluateLists(lists, events as string[], {
          ...options,
          ...(!against && plugins),
          against,
          ...terminalRun,
        });
        return json ? printJson(evaluation) : printSections(givenListsSummary(evaluation));
      }
      const recommender = await load(folder as string, plugins);
      const evaluation = await evaluate(recommender, events as string[], { ...options, ...terminalRun });
      if (json) printJson(evaluation);
      else printSections(summaryOf({ ...recommender.report, test: evaluation }).evaluation);
    },
  );
}
