// The model folder: a description and named arrays, with the report's page, the servers' changes and the previous model beside them.

import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Draft } from "../base/atomic.ts";
import { RecsmithError } from "../base/errors.ts";
import { type FolderFormat, MANIFEST, readFolder, type Stored } from "../base/folder.ts";
import { CHANGE_FILES } from "../dataset/intake/changes.ts";
import { fromVersion3 } from "./upgrade.ts";

/** The files that are one model's own. Arrays are named after their checksums, so two models share those that are equal. */
export type Slot = Readonly<Record<"manifest" | "report", string>>;

export const REPORT_FILE = "report.html";
export const CURRENT: Slot = { manifest: MANIFEST, report: REPORT_FILE };
export const PREVIOUS: Slot = { manifest: "previous-manifest.json", report: "previous-report.html" };
export const MODEL_FORMAT: FolderFormat = {
  holds: "model",
  version: 4,
  extras: [REPORT_FILE, ...Object.values(PREVIOUS), ...CHANGE_FILES],
};

/** In the current format, whichever it was stored in. */
export async function readModel<Description extends object>(
  folder: string,
  isWanted?: (array: string) => boolean,
  { manifest }: Slot = CURRENT,
): Promise<Stored<Description>> {
  const stored = await readFolder<Description>(folder, MODEL_FORMAT, isWanted, manifest);
  if (stored.version < 3)
    throw new RecsmithError(
      `The model in ${folder} has format version ${stored.version}, from before the first release. Train it again.`,
    );
  return stored.version === 3 ? fromVersion3(stored) : stored;
}

export async function draftCopy(draft: Draft, folder: string, from: Slot, to: Slot): Promise<void> {
  const entries = await readdir(folder, { withFileTypes: true });
  const files = entries.filter((entry) => !entry.isDirectory()).map(({ name }) => name);
  for (const part of ["manifest", "report"] as const) {
    const source = join(folder, from[part]);
    const target = join(folder, to[part]);
    if (files.includes(from[part]))
      await draft.write(target, async (partial) => writeFile(partial, await readFile(source)));
    else draft.remove(target);
  }
}
