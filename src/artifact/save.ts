// Saving a model. The one that it replaces stays in the folder, as a second manifest and the arrays that this names.

import { join } from "node:path";
import { Draft, PARTIAL_SUFFIX } from "../base/atomic.ts";
import { RecsmithError } from "../base/errors.ts";
import { arrayFilesOf, draftFolder, listFiles, lockFolder, type Stored } from "../base/folder.ts";
import { type Changes, draftChanges, NO_CHANGES, readFolderChanges } from "../dataset/intake/changes.ts";
import { type Deleted, unheeded } from "../dataset/intake/deleted.ts";
import { CURRENT, draftCopy, MODEL_FORMAT, PREVIOUS, readModel, type Slot } from "./folder.ts";

export interface Saving {
  readonly changes?: Changes;
  readonly page?: string;
  readonly signal?: AbortSignal;
  readonly onNote?: (note: string) => void;
}

interface Description {
  readonly settings: { readonly intake?: { readonly deleted: Deleted } };
}

const SLOT_FILES = [CURRENT, PREVIOUS].flatMap((slot) => Object.values(slot));
const isSlotPartial = (file: string): boolean =>
  PARTIAL_SUFFIX.test(file) && SLOT_FILES.includes(file.replace(PARTIAL_SUFFIX, ""));

export async function writeModel(
  folder: string,
  { content, arrays }: Stored<object>,
  { changes = NO_CHANGES, page, signal, onNote }: Saving,
): Promise<void> {
  const isDropped = await Draft.with(async (draft) => {
    await lockFolder(draft, folder, MODEL_FORMAT);
    const earlier = await findEarlier(folder);
    const deleted = [...(await readFolderChanges(folder)).deleted, ...changes.deleted];
    const kept = earlier && !unheeded(deleted, earlier.leftOut) ? earlier.slot : undefined;
    // What a killed save left may hold a deleted user too.
    for (const file of (await listFiles(folder)).filter(isSlotPartial)) draft.remove(join(folder, file));
    if (kept) await draftCopy(draft, folder, kept, PREVIOUS);
    else for (const file of Object.values(PREVIOUS)) draft.remove(join(folder, file));
    const spared = kept && (await arrayFilesOf(folder, kept.manifest));
    await draftFolder(draft, folder, MODEL_FORMAT, { content, arrays }, spared);
    if (page) await draft.write(join(folder, CURRENT.report), page);
    else draft.remove(join(folder, CURRENT.report));
    await draftChanges(draft, folder, changes);
    return earlier && !kept;
  }, signal);
  if (isDropped)
    onNote?.("The previous model is not kept for a rollback, since it may hold a user who has been deleted.");
}

/** The latest model in the folder that can be read, and the deleted users whom its training knew of. */
async function findEarlier(folder: string): Promise<{ slot: Slot; leftOut?: Deleted } | undefined> {
  for (const slot of [CURRENT, PREVIOUS]) {
    try {
      const { content } = await readModel<Description>(folder, () => false, slot);
      return { slot, leftOut: content.settings.intake?.deleted };
    } catch (error) {
      if (!(error instanceof RecsmithError)) throw error;
    }
  }
}
