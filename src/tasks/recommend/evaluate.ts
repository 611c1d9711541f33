// A top-N model on a later log.

import { RecsmithError } from "../../base/errors.ts";
import { checkpoint, within } from "../../base/run.ts";
import { counted } from "../../base/words.ts";
import { EVENT_ROLES, type EventTable, eventColumns, readEvents } from "../../dataset/events.ts";
import { loadHistories, withoutIdle } from "../../dataset/histories.ts";
import { topType } from "../../dataset/labels.ts";
import type { Engine } from "../../engine/engine.ts";
import { filter } from "../../engine/query.ts";
import { atLeast } from "../../expr/conditions.ts";
import { TYPE_COLUMN, withConstants } from "../../io/input-files.ts";
import type { Source } from "../../io/source.ts";
import { configOf } from "../../pipeline/config.ts";
import type { Pipeline } from "../../pipeline/pipeline.ts";
import { type LaterReading, openLater, skipMasked, skipTrained } from "../shared/later-events.ts";
import { cutOffsOf } from "../shared/options.ts";
import { measureLists } from "./measure/measure.ts";
import type { ListEvaluation } from "./report.ts";
import { readConfigRows } from "./train/config.ts";

/** A replay asks for a list before so many of the events at most. */
const REPLAYED = 10_000;

/** Without the events that the model has. To `replay` them, a config's plan needs their `rows`. */
export async function readLaterEvents(
  engine: Engine,
  pipeline: Pipeline,
  source: Source,
  options: LaterReading & { replay?: boolean },
  tolerated = 0,
) {
  const { settings, histories } = pipeline.contents;
  if (options.replay && !settings.roles.time)
    throw new RecsmithError("The model's log has no times, so events cannot be replayed.");
  await checkpoint(options, { stage: "Reading" });
  const { files: tidy, roles } = await openLater(engine, source, settings.roles, EVENT_ROLES, options);
  // As the export of a model whose types came from the store.
  const type = topType(settings.rules);
  const isUntyped = !roles.event && options.columns?.event !== null;
  const files = type && isUntyped ? tidy.map((file) => withConstants(engine, file, [[TYPE_COLUMN, type]])) : tidy;
  const { table, label } = await readEvents(engine, files, options, options, settings);
  const later = await loadHistories(engine, table);
  // Without times, a second purchase looks just like the first, and so it is kept.
  skipTrained(histories, later, label, { tolerated }, options);
  skipMasked(later, options.changes, settings.roles);
  // A cumulative export has the baskets of training too.
  const unseen =
    settings.roles.time && "time" in table.schema
      ? (filter(engine, table, atLeast(eventColumns.time, pipeline.dataset.now())) as EventTable)
      : table;
  const config = options.replay && configOf(pipeline.context);
  const rows = config ? await readConfigRows(engine, files, roles, config.state, table, options) : undefined;
  return { label, table: unseen, histories: withoutIdle(later), rows };
}

export async function evaluateListModel(
  engine: Engine,
  pipeline: Pipeline,
  source: Source,
  options: LaterReading & { k?: number | readonly number[]; replay?: boolean },
): Promise<ListEvaluation> {
  const { label, rows, ...later } = await readLaterEvents(engine, pipeline, source, options);
  const replay = options.replay ? { rows, requests: REPLAYED } : undefined;
  const [k, ...otherK] = cutOffsOf(options);
  const evaluation = await measureLists(
    engine,
    pipeline,
    { ...later, replay },
    { k, otherK },
    within(options, "Evaluating"),
  );
  if (evaluation.users > 0 || evaluation.replay) return evaluation;
  throw new RecsmithError(
    `No user in ${label} can be evaluated: the model does not know ${counted(evaluation.coldUsers, "user")}, and the rest have no new positive. Give later events of the same users.`,
  );
}
