import { type Command, Option } from "commander";
import { UsageError } from "../../base/errors.ts";
import { summaryOf } from "../../tasks/table.ts";
import { number } from "../flags.ts";
import { library } from "../library.ts";
import { printSummary } from "../summary.ts";
import { print, printJson, printLine, printTable, say, terminalRun } from "../terminal.ts";

export function addDemo(program: Command): void {
  program
    .command("demo")
    .description("train and recommend on a simulated shop")
    .option("--out <folder>", "keep the model")
    .addOption(new Option("--serve", "open the dashboard on simulated visitors, until Ctrl-C").conflicts("out"))
    .option("--port <number>", "for --serve (default: 8080)", number)
    .option("--json", "print one JSON value")
    .action(async ({ out, json, serve, port }: { out?: string; json?: boolean; serve?: boolean; port?: number }) => {
      if (port !== undefined && !serve) throw new UsageError("--port is for --serve. Add that, or leave it out.");
      say("Simulating a small shop. All its data, and so every figure below, is simulated.");
      if (serve) return (await import("../demo/serve.ts")).serveDemo({ port, json });
      const { simulateShop, train } = await library();
      const shop = simulateShop();
      // Trying every retriever and a ranker would take minutes.
      const recommender = await train(shop.events, {
        out,
        items: shop.catalogue,
        model: "als",
        trials: 4,
        ...terminalRun,
      });
      const purchases = [...shop.events].filter(({ event_type }) => event_type === "purchase");
      const user = purchases[purchases.length - 1].user_id;
      const recommendations = await recommender.recommend({ user, n: 5, explain: true });
      if (json) return printJson({ simulated: true, report: recommender.report, recommendations });

      const titles = new Map(shop.catalogue.map(({ item_id, title }) => [item_id, title]));
      print("\nA simulated shop");
      printSummary(summaryOf(recommender.report));
      const bought = purchases.filter(({ user_id }) => user_id === user).map(({ item_id }) => titles.get(item_id));
      print(`\nSimulated user ${user} last bought: ${bought.slice(-5).join(", ")}. Recommended:`);
      printTable(
        recommendations.map(({ rank, item, title, score, because }) => ({
          rank,
          item,
          title,
          score,
          "because of": because?.[0]?.title,
        })),
      );
      if (out) {
        print("");
        printLine(`Saved in ${out}, with its report.html.`);
      }
      print(
        "\nNext, on your own log, with every retriever and a ranker over them: recsmith train events.csv --out model",
      );
    });
}
