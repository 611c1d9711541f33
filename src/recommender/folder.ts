// How each task's model lies in a folder.

import { join } from "node:path";
import { nest, unnest, type Writable } from "../base/arrays.ts";
import { Draft } from "../base/atomic.ts";
import { draftFolder, type Format, readFolder, type Stored } from "../base/folder.ts";
import { type PackedState, packState, unpackState } from "../features/state.ts";
import type { Changes } from "../intake/changes.ts";
import { CHANGE_FILES, draftChanges, NO_CHANGES } from "../intake/changes.ts";
import { fromPlainIds } from "../intake/deleted.ts";
import type { ExportIndex } from "../intake/exported.ts";
import type { ClickContents } from "./click/contents.ts";
import type { ListContents, ListEvaluation } from "./lists/contents.ts";
import type { RatingContents } from "./rating/contents.ts";

export const REPORT_FILE = "report.html";
/** Version 3 only added to version 2: side tables, rules and the ranker. Version 4 added the index of the export, and hashes deleted users' ids. */
export const MODEL_FORMAT: Format = { holds: "model", version: 4, extras: [REPORT_FILE, ...CHANGE_FILES] };

export type Contents = (ListContents | ClickContents | RatingContents) & {
  /** The training files' rows, which a server must not count again. */
  readonly exported?: ExportIndex;
};

/** Besides its description, a model is named sets of arrays. A click model's plan has a description of its own. */
type Content = Pick<Contents, "task" | "settings" | "report"> & { readonly plan?: PackedState };

function pack(contents: Contents): Stored<Content> {
  if (contents.task !== "click") {
    const { task, settings, report, ...owners } = contents;
    return { content: { task, settings, report }, arrays: nest(owners) };
  }
  const { plan, rankers, exported, negatives, ...described } = contents;
  const { content, arrays } = packState(plan);
  const members = rankers.map((own, place) => [`ranker${place}`, own]);
  return {
    content: { ...described, plan: content },
    arrays: nest({
      plan: arrays,
      ...(exported && { exported }),
      ...(negatives && { negatives }),
      ...Object.fromEntries(members),
    }),
  };
}

function unpack({ content: { plan, ...described }, arrays }: Stored<Content>): Contents {
  if (!plan) {
    const owners = [...new Set(Object.keys(arrays).map((name) => name.split(".")[0]))];
    return { ...described, ...Object.fromEntries(owners.map((owner) => [owner, unnest(arrays, owner)])) } as Contents;
  }
  const click = described as Pick<ClickContents, "task" | "settings" | "report">;
  return {
    ...click,
    plan: unpackState({ content: plan, arrays: unnest(arrays, "plan") }),
    ...("exported.about" in arrays && { exported: unnest<ExportIndex>(arrays, "exported") }),
    ...("negatives.schema" in arrays && { negatives: unnest(arrays, "negatives") }),
    rankers: click.settings.members.map((_, place) => unnest(arrays, `ranker${place}`)),
  };
}

/** Version 1 had one task, no tuning, and only the metrics of accuracy. Its `als` took likes at their full strength. */
function fromVersion1({ content, arrays }: Stored<Content>): Stored<Content> {
  const { settings, report } = content as Required<Pick<ListContents, "settings" | "report">>;
  const task = "recommend";
  const options = settings.model === "als" ? { ...settings.options, emphasis: 1 } : settings.options;
  const validation = report.validation.map(({ model, ...rest }) => ({
    model,
    options: {},
    score: (rest as Partial<ListEvaluation>).metrics?.ndcg ?? 0,
    trials: [],
  }));
  const test = { ...report.test, task, intervals: null, gain: null, byActivity: [] } as const;
  return {
    content: {
      task,
      settings: { ...settings, options },
      report: { ...report, task, options, metric: "ndcg", validation, test },
    },
    arrays,
  };
}

/** Up to version 3, a training listed the users whom it left out by their ids. */
function fromVersion3({ content, arrays }: Stored<Content>): Stored<Content> {
  const { intake } = content.settings;
  if (!intake) return { content, arrays };
  const deleted = fromPlainIds(intake.deleted as unknown as [string, number][]);
  return { content: { ...content, settings: { ...content.settings, intake: { ...intake, deleted } } }, arrays };
}

interface Saving {
  readonly changes?: Changes;
  /** These arrays take the place of those of their names. */
  readonly spilled?: Writable;
  readonly signal?: AbortSignal;
}

export async function writeContents(
  folder: string,
  contents: Contents,
  { changes = NO_CHANGES, spilled, signal }: Saving = {},
): Promise<void> {
  const page = contents.report && (await import("./page/page.ts")).reportPage(contents.report);
  const { content, arrays } = pack(contents);
  await Draft.with(async (draft) => {
    await draftFolder(draft, folder, MODEL_FORMAT, { content, arrays: { ...arrays, ...spilled } });
    if (page) await draft.write(join(folder, REPORT_FILE), page);
    await draftChanges(draft, folder, changes);
  }, signal);
}

async function readStored(folder: string, isWanted?: (name: string) => boolean): Promise<Stored<Content>> {
  const stored = await readFolder<Content>(folder, MODEL_FORMAT, isWanted);
  return stored.version === 1 ? fromVersion1(stored) : stored.version <= 3 ? fromVersion3(stored) : stored;
}

export const readContents = async (folder: string): Promise<Contents> => unpack(await readStored(folder));

/** All but the events, which may be most of it. */
export const readChoices = async (folder: string): Promise<Contents> =>
  unpack(await readStored(folder, (name) => !/^(histories|exported)\./.test(name)));

export const readReport = async (folder: string): Promise<Contents["report"]> =>
  (await readStored(folder, () => false)).content.report;
