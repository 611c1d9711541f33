// A plain VACUUM leaves a deleted row's bytes in its page. VACUUM FULL writes a table and its indexes into new files, but
// takes along every deleted row that some open transaction could still see.

import { setTimeout } from "node:timers/promises";
import { PATIENCE } from "../connector.ts";
import type { Pool, Query } from "./pool.ts";
import { PERSONAL_TABLES } from "./schema.ts";

const POLL_EVERY = 50;

/** Gives the reason if bytes may be left. */
export function scrub(pool: Pool, deletions: string, signal: AbortSignal): Promise<string | undefined> {
  return pool.session(async (query) => {
    // Each deletion so far was made by an earlier transaction than this.
    const [[horizon, pid]] = await query<[string, number]>("select pg_current_xact_id()::xid, pg_backend_pid()");
    if (!(await outwait(query, horizon, signal))) return "an older transaction is still open, and could see them";
    // Servers queue behind a VACUUM FULL that waits for its lock, as it would for the whole of a backup.
    await query(`set statement_timeout = 0; set lock_timeout = ${PATIENCE.writing}`);
    const cancel = () => void pool.query("select pg_cancel_backend($1)", [pid]).catch(() => {});
    signal.addEventListener("abort", cancel);
    try {
      for (const table of PERSONAL_TABLES) {
        signal.throwIfAborted();
        await query(`vacuum full ${table}`);
      }
    } finally {
      signal.removeEventListener("abort", cancel);
    }
    // A rewrite leaves in relfrozenxid the oldest transaction that it kept rows for. A table of another role is only skipped.
    const behind = await query(
      "select from pg_class where oid = any($1::regclass[]) and age(relfrozenxid) > age($2::xid)",
      [PERSONAL_TABLES, horizon],
    );
    if (behind.length > 0) return "a replication slot holds on to them, or this role does not own the tables";
    await query("update meta set scrubbed = greatest(scrubbed, $1)", [deletions]);
    return undefined;
  });
}

/** Whether the transactions from before the horizon end soon. Autovacuum, which has no user, holds nothing back. */
async function outwait(query: Query, horizon: string, signal: AbortSignal): Promise<boolean> {
  const older = `select from pg_stat_activity
    where usesysid is not null and coalesce(datname, current_database()) = current_database() and age(backend_xmin) > age($1::xid)`;
  for (const end = performance.now() + PATIENCE.writing; performance.now() < end; ) {
    if ((await query(older, [horizon])).length === 0) return true;
    await setTimeout(POLL_EVERY, undefined, { signal });
  }
  return false;
}
