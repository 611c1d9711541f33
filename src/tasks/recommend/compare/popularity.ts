// What someone else's lists are measured beside when there is no model: the training events, and their most popular items.

import { checkpoint, type Run } from "../../../base/run.ts";
import { withWholeOrders } from "../../../dataset/cleaning.ts";
import { EVENT_ROLES, type ReadOptions, readEvents } from "../../../dataset/events.ts";
import { loadHistories } from "../../../dataset/histories.ts";
import { withUsersJoined } from "../../../dataset/identity.ts";
import { interactionMatrix } from "../../../dataset/interactions.ts";
import { openWithRoles } from "../../../dataset/roles.ts";
import type { Engine } from "../../../engine/engine.ts";
import type { Source } from "../../../io/source.ts";
import type { Registry } from "../../../models/registry.ts";
import { openPipeline, type Pipeline } from "../../../pipeline/pipeline.ts";
import { roleFinder, settleRoles } from "../../shared/intake.ts";
import { seenWeights } from "../train/seen.ts";

export async function fitPopularity(
  engine: Engine,
  registry: Registry,
  source: Source,
  run: ReadOptions & Run & { readonly repeats?: boolean; readonly seen?: readonly string[] },
): Promise<Pipeline> {
  await checkpoint(run, { stage: "Reading" });
  const given = await openWithRoles(engine, source, run, run);
  const settled = await settleRoles(engine, given, { find: roleFinder(engine, given, EVENT_ROLES) }, run, run);
  const files = await withWholeOrders(engine, given, settled.roles, run);
  const read = await readEvents(engine, files, { ...run, columns: { ...run.columns, ...settled.corrections } }, run);
  const { table, roles, rules } = await withUsersJoined(engine, read, undefined, run);
  const histories = await loadHistories(engine, table);

  const { popular } = registry.retrievers;
  const options = popular.options.parse({});
  const arrays = await popular.fit(interactionMatrix(histories), options, run);
  const seen = seenWeights(rules, run.seen, run);
  const settings = { model: "popular", options, repeats: run.repeats ?? false, roles, rules, seen } as const;
  return openPipeline({ settings, histories, retriever: arrays, fallback: arrays }, registry);
}
