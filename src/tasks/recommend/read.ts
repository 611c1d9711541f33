import { quiet, type Run } from "../../base/run.ts";
import { EVENT_ROLES, type Events, type ReadOptions, readEvents, withSoundUsers } from "../../dataset/events.ts";
import { withUsersJoined } from "../../dataset/identity.ts";
import { inferLabelRules, topType } from "../../dataset/labels.ts";
import type { Engine, Table } from "../../engine/engine.ts";
import { filter } from "../../engine/query.ts";
import { isNull, not } from "../../expr/conditions.ts";
import { column } from "../../expr/tree.ts";
import { withoutMarks } from "../../io/cells.ts";
import type { InputFile } from "../../io/input-files.ts";
import type { Cells } from "../../store/entries.ts";
import { type Reading, roleFinder, settleRoles, takeLog } from "../shared/intake.ts";
import type { TrainingOptions } from "../shared/options.ts";
import type { Training, TrainingData } from "../task.ts";
import type { RecommendContents } from "./report.ts";

export async function readEventLog(
  training: Reading & Pick<Training<RecommendContents>, "reused">,
  files: readonly InputFile[],
): Promise<TrainingData> {
  const { engine, options, run, reused } = training;
  const search = { find: roleFinder(engine, files, EVENT_ROLES), earlier: reused?.settings.roles };
  const settled = await settleRoles(engine, files, search, options, run);
  return takeLog(training, files, settled, {
    isServedLive: true,
    takesGuests: true,
    takesLists: true,
    arePurchases: !settled.roles.event && options.columns?.event !== null,
    usualOf: (rows) => usualCells(engine, rows, options, run),
  });
}

/** The events that lists learn from: guests' joined to their users', and without bots. */
export async function readListEvents(
  engine: Engine,
  { files, links }: Pick<TrainingData, "files" | "links">,
  options: ReadOptions & Pick<TrainingOptions, "force" | "keepBots">,
  run: Run,
  earlier?: Pick<Events, "roles" | "rules">,
): Promise<Events> {
  const read = await readEvents(engine, files, options, run, earlier);
  return withSoundUsers(engine, await withUsersJoined(engine, read, links, run), options, run);
}

/** An event with no type is of the most valuable, and one with no rating is positive. */
async function usualCells(engine: Engine, rows: Table, { events, minRating }: ReadOptions, run: Run): Promise<Cells> {
  const isTyped = "event" in rows.schema;
  const known = isTyped ? filter(engine, rows, not(isNull(withoutMarks(column("event", "text"))))) : rows;
  const rules = await inferLabelRules(engine, known, { events: isTyped ? events : undefined, minRating }, quiet(run));
  return isTyped ? { event: topType(rules) } : { rating: rules.minRating };
}
