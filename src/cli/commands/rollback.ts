import type { Command } from "commander";
import { printLine } from "../terminal.ts";

export function addRollback(program: Command): void {
  program
    .command("rollback")
    .description("put back the model that the last training replaced")
    .argument("<model>", "the model's folder")
    .action(async (folder: string) => {
      await (await import("../../artifact/rollback.ts")).rollback(folder);
      printLine(`The previous model is back in ${folder}. To undo this, roll back again.`);
    });
}
