#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { explainFull, isSystemError, messageOf, RecsmithError, UsageError } from "../base/errors.ts";
import { spellOptionsAs } from "../base/option-names.ts";
import { manifest } from "../base/package.ts";
import { addDemo } from "./commands/demo.ts";
import { addEmbed } from "./commands/embed.ts";
import { addEvaluate } from "./commands/evaluate.ts";
import { addExport } from "./commands/export.ts";
import { addFeatures } from "./commands/features.ts";
import { addImport } from "./commands/import.ts";
import { addImportance } from "./commands/importance.ts";
import { addInspect } from "./commands/inspect.ts";
import { addPredict } from "./commands/predict.ts";
import { addPrepare } from "./commands/prepare.ts";
import { addRecommend, addSimilar } from "./commands/recommend.ts";
import { addRollback } from "./commands/rollback.ts";
import { addParity, addServe } from "./commands/serve.ts";
import { addStats } from "./commands/stats.ts";
import { addTrain } from "./commands/train.ts";
import { asCommand, asFlag } from "./flags.ts";
import { cancellation, cancelled, say, withoutTokens } from "./terminal.ts";

const { version, description } = manifest;
spellOptionsAs(asFlag, asCommand);

const program = new Command("recsmith")
  .description(description)
  .version(version)
  .configureOutput({ outputError: (text, write) => write(withoutTokens(text)) })
  .exitOverride()
  .showHelpAfterError("Add --help for usage.");
for (const add of [
  addDemo,
  addInspect,
  addTrain,
  addRecommend,
  addSimilar,
  addServe,
  addRollback,
  addStats,
  addParity,
  addPredict,
  addEvaluate,
  addImportance,
  addPrepare,
  addFeatures,
  addEmbed,
  addExport,
  addImport,
])
  add(program);

let out: string | undefined;
program.hook("preAction", (_, command) => {
  out = command.opts().out;
});

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // A reader such as `head` may leave before the output ends.
  if (error.code === "EPIPE") process.exit(0);
  const fault = messageOf(explainFull(error, "the file that stdout goes to"));
  // Nothing is printed until --out is in place, and a run that has replaced it must not report failure.
  say(out === undefined ? `error: ${fault}` : `${out} is written, but its summary could not be printed. ${fault}`);
  process.exit(out === undefined ? 1 : 0);
});

/** Only a fault in recsmith itself is left to print a stack trace. */
function exitStatus(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (cancellation.aborted) return cancelled();
  if (error instanceof RangeError && error.message === "Array buffer allocation failed") {
    say("error: The system gives this process no more memory. Use a smaller model or fewer events.");
    return 1;
  }
  if (!(error instanceof RecsmithError) && !isSystemError(error)) throw error;
  say(`error: ${error.message}`);
  return error instanceof UsageError ? 2 : 1;
}

await program.parseAsync().catch((error) => {
  process.exitCode = exitStatus(error);
});
