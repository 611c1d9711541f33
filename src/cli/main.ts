#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { isSystemError, RecsmithError, UsageError } from "../base/errors.ts";
import { manifest } from "../base/package.ts";
import { addDemo } from "./commands/demo.ts";
import { addEmbed } from "./commands/embed.ts";
import { addEvaluate } from "./commands/evaluate.ts";
import { addFeatures } from "./commands/features.ts";
import { addInspect } from "./commands/inspect.ts";
import { addPredict } from "./commands/predict.ts";
import { addPrepare } from "./commands/prepare.ts";
import { addRecommend, addSimilar } from "./commands/recommend.ts";
import { addParity, addServe } from "./commands/serve.ts";
import { addTrain } from "./commands/train.ts";
import { cancellation, say, withoutTokens } from "./terminal.ts";

const { version, description } = manifest;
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
  addParity,
  addPredict,
  addEvaluate,
  addPrepare,
  addFeatures,
  addEmbed,
])
  add(program);

// A reader such as `head` may leave before the output ends.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit(0);
});

/** Only a fault in recsmith itself is left to print a stack trace. */
function exitStatus(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (cancellation.aborted) {
    say("Cancelled.");
    return 130;
  }
  if (!(error instanceof RecsmithError) && !isSystemError(error)) throw error;
  say(`error: ${error.message}`);
  return error instanceof UsageError ? 2 : 1;
}

await program.parseAsync().catch((error) => {
  process.exitCode = exitStatus(error);
});
