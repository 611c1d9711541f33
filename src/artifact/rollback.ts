import { Draft } from "../base/atomic.ts";
import { RecsmithError, UsageError } from "../base/errors.ts";
import { listFiles, lockFolder } from "../base/folder.ts";
import { CURRENT, draftCopy, MODEL_FORMAT, PREVIOUS, readModel } from "./folder.ts";

/** Swaps a folder's model with the one that it replaced, so a second call undoes the first. Deletions, hidings and edits hold. */
export async function rollback(folder: string): Promise<void> {
  if (typeof folder !== "string") throw new UsageError(`Expected the path of a folder, not ${folder}.`);
  await checkHasPrevious(folder);
  await Draft.with(async (draft) => {
    await lockFolder(draft, folder, MODEL_FORMAT);
    // A save that this waited for may have dropped it.
    await checkHasPrevious(folder);
    await readModel(folder, undefined, PREVIOUS).catch((error) => {
      if (!(error instanceof RecsmithError)) throw error;
      throw new RecsmithError(`The previous model cannot be put back, so nothing was changed. ${error.message}`);
    });
    // In this order, a crash between the two loses the model that was not wanted.
    await draftCopy(draft, folder, PREVIOUS, CURRENT);
    await draftCopy(draft, folder, CURRENT, PREVIOUS);
  });
}

async function checkHasPrevious(folder: string): Promise<void> {
  if ((await listFiles(folder)).includes(PREVIOUS.manifest)) return;
  throw new RecsmithError(
    `There is no previous model in ${folder}. A training keeps the model that it replaces, unless that may hold a deleted user. Train again on the earlier data.`,
  );
}
