// What servers have deleted, hidden and edited. They note it in the folder that they serve, so that it holds for
// whatever loads that folder, or trains over it.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Draft } from "../../base/atomic.ts";
import { RecsmithError } from "../../base/errors.ts";
import { listFiles } from "../../base/folder.ts";
import type { Deletion, Edit, Logged } from "../../store/entries.ts";
import { type Deleted, deletedIn, deletionTimes, fromPlainIds, merged } from "./deleted.ts";

const DELETED_FILE = "deleted-users.json";
const EDITS_FILE = "edits.json";
export const CHANGE_FILES = [DELETED_FILE, EDITS_FILE];

/** The edits of items, and the hidings of users, that stand in one store at one position. */
export interface StoreEdits {
  readonly store: string;
  readonly position: number;
  readonly edits: readonly Edit[];
}

export interface Changes {
  readonly deleted: Deleted;
  /** A folder may have been served from several stores. The latest is last. */
  readonly stores: readonly StoreEdits[];
}

export const NO_CHANGES: Changes = { deleted: [], stores: [] };

const cells = z.record(z.string(), z.unknown());
const edit = z.object({
  type: z.enum(["item", "user"]),
  id: z.string(),
  hidden: z.boolean().optional(),
  attributes: cells,
  replaces: cells,
  asOf: z.number().optional(),
});
const editsFile = z
  .object({
    version: z.literal(1),
    stores: z.array(z.object({ store: z.string(), position: z.int(), edits: z.array(edit) })),
  })
  .transform(({ stores }) => stores);
const deletedFile = z.union([
  z
    .object({ version: z.literal(2), users: z.array(z.tuple([z.string(), z.string(), z.number()])) })
    .transform(({ users }): Deleted => users),
  z
    .object({ version: z.literal(1), users: z.array(z.tuple([z.string(), z.number()])) })
    .transform(({ users }) => fromPlainIds(users)),
]);

export async function readFolderChanges(folder: string): Promise<Changes> {
  const files = await listFiles(folder);
  async function read<Entry>(name: string, schema: z.ZodType<readonly Entry[]>): Promise<readonly Entry[]> {
    if (!files.includes(name)) return [];
    const text = await readFile(join(folder, name), "utf8");
    try {
      return schema.parse(JSON.parse(text));
    } catch {
      throw new RecsmithError(
        `${join(folder, name)} is damaged. Remove it: \`recsmith serve\` then writes it again from its store.`,
      );
    }
  }
  return { deleted: await read(DELETED_FILE, deletedFile), stores: await read(EDITS_FILE, editsFile) };
}

/** Of two records of one store, the later stands. A deletion ends a hiding, whose entry would keep the id. */
export function combined(...all: Changes[]): Changes {
  const deleted = merged(...all.map((one) => one.deleted));
  const stores = new Map<string, StoreEdits>();
  const deletedAt = deletionTimes(deleted);
  for (const own of all.flatMap((one) => one.stores))
    if (own.position >= (stores.get(own.store)?.position ?? 0)) {
      stores.delete(own.store);
      stores.set(own.store, own);
    }
  const latest = [...stores.keys()].at(-1);
  // The latest store has erased what came before its own deletions.
  const stands =
    (store: string) =>
    ({ type, id }: Edit) =>
      store === latest || type === "item" || deletedAt(id) === Number.NEGATIVE_INFINITY;
  return {
    deleted,
    stores: [...stores.values()].map((own) => ({ ...own, edits: own.edits.filter(stands(own.store)) })),
  };
}

/** What a store's log says. A user's attributes stay in the store alone. */
export function changesOf(store: string, log: readonly Logged<Edit | Deletion>[]): Changes {
  const edits = log.flatMap(({ position: _, ...entry }) =>
    entry.type === "deletion" ? [] : entry.type === "item" ? entry : { ...entry, attributes: {}, replaces: {} },
  );
  return {
    deleted: deletedIn(log),
    stores: log.length > 0 ? [{ store, position: log[log.length - 1].position, edits }] : [],
  };
}

export const editsOf = ({ stores }: Changes, type: Edit["type"]): Edit[] =>
  stores.flatMap(({ edits }) => edits.filter((one) => one.type === type));

export function hiddenUsers(changes: Changes): Set<string> {
  const hidden = new Set<string>();
  for (const edit of editsOf(changes, "user")) hidden[edit.hidden ? "add" : "delete"](edit.id);
  return hidden;
}

/** Adds them to those that the folder has. */
export async function draftChanges(draft: Draft, folder: string, more: Changes): Promise<void> {
  const { deleted, stores } = combined(await readFolderChanges(folder), more);
  const files = [
    [DELETED_FILE, deleted.length, { version: 2, users: deleted }],
    [EDITS_FILE, stores.length, { version: 1, stores }],
  ] as const;
  for (const [name, count, content] of files) {
    const path = join(folder, name);
    const text = JSON.stringify(content);
    if (count > 0 && text !== (await readFile(path, "utf8").catch(() => ""))) await draft.write(path, text);
  }
}
