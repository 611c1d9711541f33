import { type Command, Option } from "commander";
import { counted, listed, quoted } from "../../base/words.ts";
import {
  load,
  type Recommendation,
  type RecommendRequest,
  recommendAll,
  type SimilarRequest,
  UsageError,
  writeLists,
} from "../../index.ts";
import { list, number, pairs } from "../flags.ts";
import { printJson, printLine, printTable, say, terminalRun } from "../terminal.ts";

interface ListFlags {
  readonly n?: number;
  readonly out?: string;
  readonly json?: boolean;
}

function withListFlags(command: Command): Command {
  return command
    .argument("<model>", "a model folder")
    .option("-n <count>", "the length of a list (default: 10)", number)
    .option("--out <file>", "write .csv, .jsonl or .parquet")
    .option("--json", "print one JSON value");
}

async function deliver(
  lists: AsyncIterable<Recommendation[]> | Recommendation[][],
  { out, json }: ListFlags,
): Promise<void> {
  if (out !== undefined) {
    const rows = await writeLists(lists, out, terminalRun);
    return json ? printJson({ out, rows }) : printLine(`Wrote ${counted(rows, "row")} to ${out}.`);
  }
  const gathered: Recommendation[][] = [];
  for await (const one of lists) gathered.push(one);
  const rows = gathered.flat();
  if (json) printJson(rows);
  else if (rows.length === 0) say("No item is left to recommend.");
  else printTable(rows.some(({ fallback }) => fallback) ? rows : rows.map(({ fallback: _, ...row }) => row));
}

export function addRecommend(program: Command): void {
  withListFlags(program.command("recommend").description("list the best items for a user, a history or everyone"))
    .option("--user <id>", "a user; an unknown one gets popular items")
    .option("--history <item,...>", "items that someone has liked", list)
    .option("--attributes <name=value,...>", "someone's values in the columns of the table of users", pairs(String))
    .option("--query <text>", "only items that match these words")
    .option("--allow <item,...>", "only these items", list)
    .addOption(
      new Option("--all", "every user in the model").conflicts(["user", "history", "attributes", "query", "allow"]),
    )
    .action(
      async (
        folder: string,
        {
          user,
          history,
          attributes,
          query,
          allow,
          all,
          ...flags
        }: ListFlags & Omit<RecommendRequest, "history"> & { user?: string; history?: string[]; all?: boolean },
      ) => {
        if (user === undefined && !history && !attributes && !query && !all)
          throw new UsageError(
            "Say for whom: --user ID, --history ITEM,ITEM, --attributes NAME=VALUE, --query TEXT or --all.",
          );
        const recommender = await load(folder);
        if (all) return deliver(recommendAll(recommender, { n: flags.n, ...terminalRun }), flags);
        const items = await recommender.recommend({ user, history, attributes, query, allow, n: flags.n });
        const unknown = history?.filter((item) => !recommender.items.includes(item)) ?? [];
        if (unknown.length > 0) say(`Ignored, as the model does not know them: ${listed(unknown.map(quoted))}.`);
        if (user !== undefined && !recommender.users.includes(user))
          say(
            `User ${quoted(user)} has no events in the model, whose users look like ${quoted(recommender.users[0])}.`,
          );
        if (items[0]?.fallback) say("With no likes to go on, these are the most popular items.");
        await deliver([items], flags);
      },
    );
}

export function addSimilar(program: Command): void {
  withListFlags(program.command("similar").description("list the items most like some others, or that complete a cart"))
    .requiredOption("--item <item,...>", "one item or several", list)
    .option("--kind <kind>", "alike (the default), or together: what shares their sessions or orders")
    .action(async (folder: string, { item, kind, ...flags }: ListFlags & SimilarRequest) => {
      const items = await (await load(folder)).similar({ item, kind, n: flags.n });
      if (items[0]?.fallback)
        say(
          `The model knows of nothing ${kind === "together" ? "that goes with these" : "alike"}, so these are the most popular items.`,
        );
      await deliver([items], flags);
    });
}
