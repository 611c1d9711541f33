import { once } from "node:events";
import { type Command, InvalidArgumentError, Option } from "commander";
import { RecsmithError } from "../../base/errors.ts";
import { counted } from "../../base/words.ts";
import type { ParityOptions } from "../../index.ts";
import { LOG_LEVELS, type ServeOptions } from "../../serve/options.ts";
import { ownWorker, runWorker } from "../../serve/worker.ts";
import { usualWorkers, Workers } from "../../serve/workers.ts";
import { type ConfigFlag, loadConfig, pluginsFrom, withPluginsFlag } from "../config.ts";
import { list, number, storeFlag } from "../flags.ts";
import { addKafkaFlags, type KafkaFlags, kafkaOf } from "../kafka.ts";
import { library } from "../library.ts";
import { cancellation, printJson, printLine, printTable, say, terminalRun } from "../terminal.ts";

type ServeFlags = Omit<ServeOptions, "kafka"> &
  KafkaFlags & {
    json?: boolean;
    workers?: number;
    config?: string;
    variant?: ServeOptions["variants"];
  };

function variant(given: string, earlier: ServeOptions["variants"] = {}): ServeOptions["variants"] {
  const [, name, model, share, percent] = /^([^=]+)=(.+):([\d.]+)(%?)$/.exec(given) ?? [];
  if (name === undefined) throw new InvalidArgumentError("Expected NAME=FOLDER:SHARE, as in holdout=popular:0.1.");
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError("That name is given twice.");
  return { ...earlier, [name]: { model, share: Number(share) / (percent ? 100 : 1) } };
}

function count(given: string): number {
  if (!/^[1-9]\d{0,2}$/.test(given)) throw new InvalidArgumentError("Expected a whole number from 1 to 999.");
  return Number(given);
}

export function addServe(program: Command): void {
  const command = program
    .command("serve")
    .description("serve a model or a fitted plan over HTTP, and take live events")
    .argument("<model>", "a model folder or a fitted plan, which is watched for a new one")
    .option("--port <number>", "default: 8080", number)
    .option("--host <address>", "any other than loopback needs an API key (default: 127.0.0.1)")
    .option("--workers <count>", "how many processes take requests (default: one for each core, if they fit)", count)
    .addOption(storeFlag())
    .addOption(new Option("--api-key <key>", "what requests must send as a bearer token").env("RECSMITH_API_KEY"))
    .option("--config <file>", "a config with named shelves, plugins, or settings for Kafka")
    .option(
      "--variant <name=folder:share>",
      "send a share of the users to another model, or to `popular` as a holdout",
      variant,
    )
    .option("--attribution-window <length>", "how long after a list an event is credited to it (default: 1d)")
    .option("--keep-lists <length>", "how long lists are logged for, or 0 for not at all (default: 30d)", (given) =>
      given === "0" ? 0 : given,
    )
    .option(
      "--keep-events <length>",
      "remove older events once training has read them from the store (default: keep all)",
    )
    .option("--snapshot-every <count>", "how many stored entries come between snapshots (default: 50000)", number)
    .option("--max-ignored <count>", "stop listing an item for a user who has ignored it so often", number)
    .option("--explore <share>", "the share of slots that get an item at random (default: 0)", number)
    .option("--image-hosts <host,...>", "the hosts that the dashboard may load pictures from", list)
    .option("--max-wait <length>", "refuse a read that would wait longer for its turn (default: 150ms)")
    .option("--keep-alive <length>", "how long an idle connection is kept (default: 65s)")
    .option("--log-features <share>", "the share of requests whose features are kept for `parity` (default: 0)", number)
    .option("--log-level <level>", `${LOG_LEVELS.join(", ")} (default: info)`)
    .option("--json", "print the address as one JSON value")
    .action(runServer);
  addKafkaFlags(command);
}

async function runServer(
  folder: string,
  { json, config, workers, variant: variants, kafka, kafkaGroup, kafkaSasl, kafkaTls, ...flags }: ServeFlags,
): Promise<void> {
  async function start() {
    const { shelves, plugins, kafka: configured } = config === undefined ? {} : await loadConfig(config);
    const options = {
      ...flags,
      variants,
      shelves,
      plugins,
      kafka: kafkaOf({ kafka, kafkaGroup, kafkaSasl, kafkaTls }, configured),
    };
    return (await import("../../serve/server.ts")).startServer(folder, options, true);
  }
  if (ownWorker) return runWorker(ownWorker, start);
  const stopped = cancellation.aborted ? Promise.resolve() : once(cancellation, "abort");
  function announce(url: string): void {
    if (json) printJson({ url });
    else printLine(`Serving ${folder} at ${url}`);
  }
  const folders = [folder, ...Object.values(variants ?? {}).map(({ model }) => model)];
  const wanted = workers ?? (await usualWorkers(folders, flags.store));
  if (wanted === 1) {
    const { url, close } = await start();
    announce(url);
    await stopped;
    return close();
  }
  const all = new Workers((msg) => say(JSON.stringify({ level: "error", time: new Date().toISOString(), msg })));
  try {
    await Promise.race([
      all
        .start(wanted)
        .then(announce)
        .then(() => all.failure),
      stopped,
    ]);
  } finally {
    await all.close();
  }
}

export function addParity(program: Command): void {
  withPluginsFlag(program.command("parity"))
    .description("check that the features that were served are those that training would make")
    .argument("<model>", "the folder that was served")
    .addOption(storeFlag())
    .option("--most <count>", "how many logged requests to check (default: 1000)", number)
    .option("--json", "print one JSON value")
    .action(async (folder: string, { json, config, ...options }: ParityOptions & ConfigFlag & { json?: boolean }) => {
      const report = await (await library()).parity(folder, {
        ...options,
        ...(await pluginsFrom(config)),
        ...terminalRun,
      });
      const { requests, values, differences, late, skipped, features } = report;
      if (skipped.otherModel > 0) say(`Skipped ${counted(skipped.otherModel, "request")} that another model served.`);
      if (skipped.beforeDeletion > 0)
        say(`Skipped ${counted(skipped.beforeDeletion, "request")} that saw events which have since been deleted.`);
      if (json) printJson(report);
      else {
        printTable(features.map(({ example: _, ...counts }) => counts));
        printLine(
          `${counted(differences, "difference")} in ${counted(values, "value")} of ${counted(requests, "request")}. Events that arrived later would change ${counted(late, "value")}.`,
        );
      }
      const { feature, example } = features.find((one) => one.example) ?? {};
      if (example)
        throw new RecsmithError(
          `Served features differ from offline ones. At position ${example.position}, "${feature}" was served as ${JSON.stringify(example.served)}, and is ${JSON.stringify(example.offline)} offline.`,
        );
    });
}
