// What cannot be trained with --engine.

import { UsageError } from "../base/errors.ts";
import { checkRunsOnCluster } from "../features/fit.ts";
import { definition } from "../features/plan.ts";
import type { Contents } from "../recommender/folder.ts";
import { TWO_STAGE } from "../recommender/lists/contents.ts";
import type { TaskName } from "../recommender/recommender.ts";
import type { Settled } from "./options.ts";

/** Refuses by name all that the options already show. The task is undefined until the files' columns are known. */
export function checkForCluster(options: Settled, task: TaskName | undefined, reused: Contents | undefined): void {
  if (options.engine === undefined) return;
  const refuse = (step: string, remedy: string): never => {
    throw new UsageError(`${step} cannot run on Spark. ${remedy}`);
  };
  if (options.features) checkRunsOnCluster(options.features[definition]);
  if (options.store !== undefined) refuse("--store", "Put the live events in the export.");
  if (task === "rating") refuse('The task "rating"', "Train without --engine.");
  if (options.features && !task)
    throw new UsageError("On Spark, --config is for clicks alone. Say so with --task click.");
  if (task !== "recommend") return;
  const earlier =
    reused?.task === "recommend" ? (reused.settings.ranking ? TWO_STAGE : reused.settings.model) : undefined;
  const model = options.model ?? earlier ?? (options.features ? TWO_STAGE : "als");
  if (model !== "als" || options.features)
    refuse(
      `The model "${options.features ? TWO_STAGE : model}"`,
      "Lists there come from --model als, with no --config. For clicks, add --task click.",
    );
  if (!options.out) throw new UsageError("With --engine, the users' events stream to a folder. Name it with --out.");
}
