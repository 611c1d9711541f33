// LMDB never writes over what it removes: old pages, the gaps in pages and the keys of branches all keep their bytes.
// So to be rid of them, what is left is filed afresh in another file, while the store goes on being used.

import { setImmediate } from "node:timers/promises";
import { saltedHash } from "../../base/salted.ts";
import { filingOf } from "../entries.ts";
import type { OpenedFiles } from "./files.ts";
import type { Tables } from "./tables.ts";

const STEP = 5000;

function copyLog(from: Tables, to: Tables, after: number, until: number): void {
  to.file(from.between(after, until).map(({ position, ...entry }) => [filingOf(entry), position]));
}

/** Copies the log as far as it goes now, and the lists, a step at a time. Gives that position. It stops if another scrub ends first. */
export async function copyBulk(
  { tables: from, isReplaced }: OpenedFiles,
  to: Tables,
  signal: AbortSignal,
): Promise<number> {
  // Replaced files are closed, and a read of those would later crash the process.
  if (isReplaced()) return 0;
  from.root.resetReadTxn();
  const head = from.number("head");
  to.root.transactionSync(() => to.meta.putSync("expired", `${from.number("expired")}`));
  for (let after = 0; after < head && !isReplaced(); after += STEP) {
    to.root.transactionSync(() => copyLog(from, to, after, Math.min(head, after + STEP)));
    await setImmediate(undefined, { signal });
  }
  // Version 1 kept the ids of deleted events as they were.
  for (let start: string | undefined; !isReplaced(); await setImmediate(undefined, { signal })) {
    const ids = [...from.ids.getKeys({ start, limit: STEP })];
    to.root.transactionSync(() => {
      for (const id of ids) if (!to.hasHad(id)) to.erasedIds.putSync(saltedHash(from.id, id), "");
    });
    if (ids.length < STEP) break;
    start = ids[STEP - 1];
  }
  for (let next = " "; !isReplaced(); await setImmediate(undefined, { signal })) {
    const rows = from.listsIn({ from: next, to: "~", most: STEP });
    to.root.transactionSync(() => to.writeLists({ changes: rows }));
    if (rows.length < STEP) break;
    next = `${rows[STEP - 1][0]} `;
  }
  return head;
}

/** Copies all else. Nothing may be written meanwhile. */
export function copyRest(from: Tables, to: Tables, after: number): void {
  to.root.transactionSync(() => {
    copyLog(from, to, after, from.number("head"));
    to.expire(from.number("expired"));
    to.writeLists({ changes: Array.from(from.changedLists.getKeys(), (key) => [key, from.lists.get(key) ?? null]) });
    for (const name of ["meta", "erasedIds"] as const)
      for (const { key, value } of from[name].getRange()) to[name].putSync(key, value);
    for (const name of ["records", "recordUsers"] as const)
      for (const { key, value } of from[name].getRange()) to[name].putSync(key, value);
    to.meta.removeSync("copying");
    to.meta.putSync("scrubbed", `${from.number("deletions")}`);
  });
}
