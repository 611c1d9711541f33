// A folder, of a model or a fitted plan, as it is served. Nothing here changes with the log.

import { readFolder, readHeading, savedAt } from "../base/folder.ts";
import { mapValues } from "../base/grouping.ts";
import type { EventSchema } from "../dataset/event-schema.ts";
import { inMemory } from "../dataset/held-histories.ts";
import { type Changes, readFolderChanges } from "../dataset/intake/changes.ts";
import type { Intake } from "../dataset/intake/intake.ts";
import { type ExportedRows, NO_ROWS, rowsOfHistories, rowsOfIndex, rowsOfTail } from "../dataset/intake/rows.ts";
import { type Label, labeller, topType } from "../dataset/labels.ts";
import { ROLE_KINDS, type Role } from "../dataset/roles.ts";
import type { Kind } from "../expr/tree.ts";
import { frozenIn } from "../features/frozen.ts";
import { ITEMS } from "../features/ranking.ts";
import { eventSchemaOf } from "../features/roles.ts";
import { FEATURES_FORMAT, horizonOf, unpackState } from "../features/state.ts";
import { type ValueReader, valueReader } from "../io/value.ts";
import type { Registry } from "../models/registry.ts";
import type { Pipeline } from "../pipeline/pipeline.ts";
import type { EventEntry } from "../store/entries.ts";
import { readContents } from "../tasks/contents.ts";
import type { Predictor } from "../tasks/predictor.ts";
import { taskOf } from "../tasks/table.ts";
import type { BaseReport, Contents, EventRules, LoadedModel } from "../tasks/task.ts";
import { InputMapping } from "./input-mapping.ts";
import { ServedFeatures } from "./served-features.ts";

export interface Served extends Pick<EventRules, "eventSchema" | "required" | "types" | "check"> {
  /** The start of the folder's checksum. */
  readonly id: string;
  /** When the folder was written, or copied here. */
  readonly savedAt: number;
  /** The name of a task, or "features" for a fitted plan. */
  readonly task: string;
  /** What its training measured. A plan has none. */
  readonly report?: BaseReport;

  /** For each role, from what is sent to what a file would have. */
  readonly readers: Readonly<Record<Role, ValueReader>>;
  readonly rows: ExportedRows;
  readonly intake?: Intake;
  /** As the folder lists them. */
  readonly changes: Changes;
  /** What no live event changes, in sentences. */
  readonly frozen: readonly string[];
  readonly inputMapping?: InputMapping;
  readonly ranking?: { readonly pipeline: Pipeline; labelOf(row: EventEntry["row"]): Label };
  readonly predictor?: Predictor;
  /** There if the folder has its features' distributions in training. It counts requests, and not the log. */
  readonly features?: ServedFeatures;
}

export const idOf = (checksum: string): string => checksum.slice(0, 12);

export async function openServed(folder: string, registry: Registry): Promise<Served> {
  const heading = await readHeading(folder);
  const served = await (heading?.holds === FEATURES_FORMAT.holds ? openPlan(folder) : openModel(folder, registry));
  if (!heading || (await readHeading(folder))?.checksum !== heading.checksum) return openServed(folder, registry);
  return {
    ...served,
    id: idOf(heading.checksum),
    savedAt: await savedAt(folder),
    changes: await readFolderChanges(folder),
  };
}

async function openPlan(folder: string) {
  const plan = unpackState(await readFolder(folder, FEATURES_FORMAT));
  return servedAs(
    { task: "features", settings: plan.settings, exported: plan.exported },
    { eventSchema: eventSchemaOf(plan), plan },
    {},
  );
}

async function openModel(folder: string, registry: Registry) {
  const contents = await readContents(folder, registry);
  const task = taskOf(contents);
  const model = task.load(contents, registry);
  return servedAs(contents, task.events(model), model);
}

function servedAs(
  { task, settings: { intake }, exported, report, distributions }: Contents,
  { plan, withheld = [], frozen = [], ...rules }: EventRules,
  { pipeline, predictor }: LoadedModel,
): Omit<Served, "id" | "savedAt" | "changes"> {
  const { eventSchema } = rules;
  const inputMapping = plan && new InputMapping(plan, eventSchema, withheld);
  const ranking = pipeline && rankingFor(pipeline, eventSchema);
  const known = pipeline?.dataset ?? predictor;

  function readerOf(kind: Kind, role: string): ValueReader {
    const read = valueReader(
      kind,
      intake?.columnFormats?.[role] ?? plan?.settings.columnFormats[eventSchema.inputOf(role as Role) ?? ""],
    );
    const index = role === "user" ? known?.userIndex : role === "item" ? known?.itemIndex : undefined;
    return (given) => (typeof given === "string" && index?.has(given) ? given : read(given));
  }

  /** A folder of the first formats has no index of its export. */
  function exportedRows(): ExportedRows {
    if (exported) return rowsOfIndex(exported, pipeline && topType(pipeline.contents.settings.rules));
    if (ranking)
      return rowsOfHistories(
        inMemory(pipeline.contents.histories),
        pipeline.dataset.userIndex,
        ranking.labelOf,
        intake?.files,
      );
    return inputMapping ? rowsOfTail(plan.tail, horizonOf(plan), (row) => inputMapping.cellsOf(row)) : NO_ROWS;
  }

  return {
    ...rules,
    task,
    report,
    intake,
    inputMapping,
    ranking,
    predictor,
    features: distributions && new ServedFeatures(distributions.features, plan, pipeline),
    readers: mapValues(ROLE_KINDS, readerOf) as Served["readers"],
    rows: exportedRows(),
    frozen: [...frozen, ...(plan ? frozenIn(plan, withheld, pipeline?.dataset.catalogue && ITEMS) : [])],
  };
}

function rankingFor(pipeline: Pipeline, eventSchema: EventSchema): Served["ranking"] {
  const { roles, rules } = pipeline.contents.settings;
  const labelOf = labeller(roles, rules);
  return { pipeline, labelOf: (row) => labelOf(eventSchema.named(row)) };
}

/** What the folder says that this store does not: all deletions, and the edits of other stores. */
export const inheritedBy = ({ changes }: Served, store: string): Changes => ({
  deleted: changes.deleted,
  stores: changes.stores.filter((own) => own.store !== store),
});
