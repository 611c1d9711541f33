// Users who were deleted after a model was trained. A server lists them in the model's folder, so that whatever loads it
// or trains over it leaves them out.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { Draft } from "../base/atomic.ts";
import { RecsmithError } from "../base/errors.ts";
import { listFiles } from "../base/folder.ts";

export const DELETED_FILE = "deleted-users.json";

/** Each with the time of their last deletion. What they do after that is a new start. */
export type Deleted = readonly (readonly [user: string, time: number])[];

/** What a training took in besides its files. */
export interface Intake {
  /** The users whom it left out. */
  readonly deleted: Deleted;
  /** The files as they were given: their last time, if they have times, and their mark. */
  readonly files?: { readonly until: number | null; readonly mark: readonly [number, number] };
  /** The store, and how far it was read. */
  readonly store?: { readonly id: string; readonly position: number };
}

const file = z.object({ version: z.literal(1), users: z.array(z.tuple([z.string(), z.number()])) });

export const merged = (...lists: Deleted[]): Deleted => [...new Map(lists.flat().sort(([, a], [, b]) => a - b))];

/** The deletions that a model's training did not know of. */
export function unheeded(deleted: Deleted, intake: Intake | undefined): Deleted {
  const heeded = new Map(intake?.deleted);
  return deleted.filter(([user, time]) => time > (heeded.get(user) ?? Number.NEGATIVE_INFINITY));
}

export async function readDeleted(folder: string): Promise<Deleted> {
  if (!(await listFiles(folder)).includes(DELETED_FILE)) return [];
  const text = await readFile(join(folder, DELETED_FILE), "utf8");
  try {
    return file.parse(JSON.parse(text)).users;
  } catch {
    throw new RecsmithError(
      `${join(folder, DELETED_FILE)} is damaged. Remove it: \`recsmith serve\` then writes it again from its store.`,
    );
  }
}

export async function draftDeleted(draft: Draft, folder: string, more: Deleted): Promise<void> {
  const listed = await readDeleted(folder);
  if (unheeded(more, { deleted: listed }).length === 0) return;
  await draft.write(join(folder, DELETED_FILE), JSON.stringify({ version: 1, users: merged(listed, more) }));
}

export const addDeleted = (folder: string, more: Deleted): Promise<void> =>
  Draft.with((draft) => draftDeleted(draft, folder, more));
