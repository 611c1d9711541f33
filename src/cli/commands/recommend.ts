import { Command, Option } from "commander";
import { UsageError } from "../../base/errors.ts";
import { counted, quoted } from "../../base/words.ts";
import { checkOutputPath } from "../../features/outputs.ts";
import type { BatchOptions, Recommendation, RecommendRequest, SimilarRequest } from "../../index.ts";
import { knownId } from "../../io/value.ts";
import { describeExplanation } from "../../pipeline/explain.ts";
import { load, pipelineOf } from "../../tasks/recommender.ts";
import { type ConfigFlag, pluginsFrom, withPluginsFlag } from "../config.ts";
import { columnsFlag, list, number, pairs, withDeviceFlags } from "../flags.ts";
import { library } from "../library.ts";
import { withRuleFlags } from "../rules.ts";
import { printJson, printLine, printLongTable, say, terminalRun } from "../terminal.ts";

interface Delivery {
  readonly out?: string;
  readonly json?: boolean;
}

function withListFlags(command: Command): Command {
  return withPluginsFlag(withRuleFlags(command))
    .argument("<model>", "a model folder")
    .option("-n <count>", "the length of a list (default: 10)", number)
    .option("--out <file>", "write .csv, .jsonl, .parquet or .arrow")
    .option("--json", "print one JSON value");
}

async function deliver(
  lists: AsyncIterable<Recommendation[]> | Recommendation[][],
  { out, json }: Delivery,
  ifEmpty = "No item is left to recommend.",
): Promise<void> {
  if (out !== undefined) {
    const rows = await (await library()).writeLists(lists, out, terminalRun);
    return json ? printJson({ out, rows }) : printLine(`Wrote ${counted(rows, "row")} to ${out}.`);
  }
  const gathered: Recommendation[][] = [];
  for await (const one of lists) gathered.push(one);
  const rows = gathered.flat();
  if (json) return printJson(rows);
  if (rows.length === 0) return say(ifEmpty);
  if (rows[0].because) return rows.forEach(printExplained);
  const anyTitle = rows.some(({ title }) => title);
  const anyFallback = rows.some(({ fallback }) => fallback);
  await printLongTable(
    rows.map(({ user, item, title, rank, score, fallback }) => ({
      ...(user !== undefined && { user }),
      item,
      ...(anyTitle && { title }),
      rank,
      score,
      ...(anyFallback && { fallback }),
    })),
  );
}

function printExplained(entry: Recommendation): void {
  const { user, rank, item, title, score } = entry;
  const { because, features } = describeExplanation(entry);
  if (rank === 1 && user !== undefined) printLine(`For ${user}:`);
  printLine(`${rank}. ${title ? `${title} (${item})` : item}, score ${Number(score.toPrecision(4))}`);
  if (because) printLine(`     because: ${because}`);
  if (features) printLine(`     moved most by: ${features}`);
}

type RecommendFlags = Delivery & ConfigFlag & RecommendRequest & BatchOptions & { user?: string; all?: boolean };

export function addRecommend(program: Command): void {
  const forOne = ["user", "history", "attributes", "query"];
  const command = program
    .command("recommend")
    .description("list the best items for a user, a history or many users")
    .option("--user <id>", "a user; an unknown one gets popular items")
    .option("--history <item,...>", "the items in someone's history, oldest first", list)
    .option("--attributes <name=value,...>", "someone's values in the columns of the table of users", pairs(String))
    .option("--query <text>", "only items that match these words")
    .addOption(new Option("--all", "every user in the model").conflicts([...forOne, "for"]))
    .addOption(new Option("--for <file>", "the users in this table, known or not").conflicts(forOne))
    .addOption(
      new Option("--exclude <file>", "with --all or --for, pairs of user and item to leave out").conflicts(forOne),
    )
    .addOption(
      new Option("--columns <role=column,...>", "the user and item columns of those tables")
        .argParser(columnsFlag)
        .conflicts(forOne),
    )
    .addOption(new Option("--header", "their first row names the columns").conflicts(forOne))
    .option("--no-header", "their first row is data")
    .addOption(new Option("--encoding <name>", "their encoding (default: utf-8)").conflicts(forOne))
    .addOption(
      new Option("--threads <count>", "for many users (default: every core)").argParser(number).conflicts(forOne),
    )
    .option("--explain", "say which of the user's items, and which features, led to each item")
    .option("--new-only", "leave out seen items, even for a model trained with --repeats")
    .option("--at <time>", "when the list is for (default: just after the model's last event)")
    .option("--context <name=value,...>", "values for the other inputs of the model's config", pairs(String));
  for (const flag of withDeviceFlags(new Command()).options) command.addOption(flag.conflicts(forOne));
  withListFlags(command).action(async (folder: string, { out, json, all, config, ...request }: RecommendFlags) => {
    const { user, history, attributes, query } = request;
    if (user === undefined && !history && !attributes && !query && !all && !request.for)
      throw new UsageError(
        "Say for whom: --user ID, --history ITEM,ITEM, --attributes NAME=VALUE, --query TEXT, --for FILE or --all.",
      );
    if (out !== undefined) checkOutputPath(out, [request.for, request.exclude]);
    const recommender = await load(folder, await pluginsFrom(config));
    const { userIndex } = pipelineOf(recommender).dataset;
    if (all || request.for)
      return deliver((await library()).recommendAll(recommender, { ...request, ...terminalRun }), { out, json });

    const items = await recommender.recommend({ ...request, onNote: say });
    if (user !== undefined && !userIndex.has(knownId(user, userIndex)))
      say(`User ${quoted(user)} has no events in the model, whose users look like ${quoted(recommender.users[0])}.`);
    if (items[0]?.fallback)
      say("With no positive interactions or known attributes to go on, these are the most popular items.");
    await deliver([items], { out, json }, query ? "No item that may be listed matches the query." : undefined);
  });
}

export function addSimilar(program: Command): void {
  const command = program
    .command("similar")
    .description("list the items most like some others, or that complete a cart")
    .requiredOption("--item <item,...>", "one item or several", list)
    .option("--kind <kind>", "alike (the default), or together: what shares their sessions or orders");
  withListFlags(command).action(
    async (folder: string, { out, json, config, ...request }: Delivery & ConfigFlag & SimilarRequest) => {
      const items = await (await load(folder, await pluginsFrom(config))).similar({ ...request, onNote: say });
      if (items[0]?.fallback)
        say(
          `The model knows of nothing ${request.kind === "together" ? "that goes with these" : "alike"}, so these are the most popular items.`,
        );
      await deliver([items], { out, json });
    },
  );
}
