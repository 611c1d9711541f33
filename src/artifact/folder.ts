// The model folder: a description and named arrays, with the report's page and the servers' changes beside them.

import { join } from "node:path";
import type { Writable } from "../base/arrays.ts";
import { Draft } from "../base/atomic.ts";
import { RecsmithError } from "../base/errors.ts";
import { draftFolder, type FolderFormat, readFolder, type Stored } from "../base/folder.ts";
import { CHANGE_FILES, type Changes, draftChanges, NO_CHANGES } from "../dataset/intake/changes.ts";
import { fromVersion3 } from "./upgrade.ts";

export const REPORT_FILE = "report.html";
export const MODEL_FORMAT: FolderFormat = { holds: "model", version: 4, extras: [REPORT_FILE, ...CHANGE_FILES] };

export interface Saving {
  readonly changes?: Changes;
  /** These arrays take the place of those of their names. */
  readonly spilled?: Writable;
  readonly page?: string;
  readonly signal?: AbortSignal;
}

export function writeModel(
  folder: string,
  { content, arrays }: Stored<object>,
  { changes = NO_CHANGES, spilled, page, signal }: Saving,
): Promise<void> {
  return Draft.with(async (draft) => {
    await draftFolder(draft, folder, MODEL_FORMAT, { content, arrays: { ...arrays, ...spilled } });
    if (page) await draft.write(join(folder, REPORT_FILE), page);
    await draftChanges(draft, folder, changes);
  }, signal);
}

/** In the current format, whichever it was stored in. */
export async function readModel<Description extends object>(
  folder: string,
  isWanted?: (array: string) => boolean,
): Promise<Stored<Description>> {
  const stored = await readFolder<Description>(folder, MODEL_FORMAT, isWanted);
  if (stored.version < 3)
    throw new RecsmithError(
      `The model in ${folder} has format version ${stored.version}, from before the first release. Train it again.`,
    );
  return stored.version === 3 ? fromVersion3(stored) : stored;
}
