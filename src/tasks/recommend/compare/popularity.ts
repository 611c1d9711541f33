// What someone else's lists are measured beside when there is no model: the training events, and their most popular items.

import { checkpoint, noting, type Run } from "../../../base/run.ts";
import type { ReadOptions } from "../../../dataset/events.ts";
import { loadHistories } from "../../../dataset/histories.ts";
import { interactionMatrix } from "../../../dataset/interactions.ts";
import { openWithRoles } from "../../../dataset/roles.ts";
import type { Engine } from "../../../engine/engine.ts";
import type { Source } from "../../../io/source.ts";
import type { Registry } from "../../../models/registry.ts";
import { openPipeline, type Pipeline } from "../../../pipeline/pipeline.ts";
import type { TrainingOptions } from "../../shared/options.ts";
import { readEventLog, readListEvents } from "../read.ts";
import { seenWeights } from "../train/seen.ts";

export async function fitPopularity(
  engine: Engine,
  registry: Registry,
  source: Source,
  run: ReadOptions & Run & Pick<TrainingOptions, "repeats" | "seen" | "force">,
): Promise<Pipeline> {
  await checkpoint(run, { stage: "Reading" });
  const data = await readEventLog(
    { engine, options: run, run: noting(run) },
    await openWithRoles(engine, source, run, run),
  );
  const reading = { ...run, columns: data.columns, keepBots: true };
  const { table, roles, rules } = await readListEvents(engine, data, reading, run);
  const histories = await loadHistories(engine, table);

  const { popular } = registry.retrievers;
  const options = popular.options.parse({});
  const arrays = await popular.fit(interactionMatrix(histories), options, run);
  const seen = seenWeights(rules, run.seen, run);
  const settings = { model: "popular", options, repeats: run.repeats ?? false, roles, rules, seen } as const;
  return openPipeline({ settings, histories, retriever: arrays, fallback: arrays }, registry);
}
