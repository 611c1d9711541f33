// A guest's events join those of the first user who was seen with the same session, in the files or by a server.

import { guestId, sessionOf } from "../base/ids.ts";
import type { Run } from "../base/run.ts";
import { counted } from "../base/words.ts";
import { type Engine, ORDINAL } from "../engine/engine.ts";
import { batchOf, fetchRows } from "../engine/query.ts";
import type { Schema } from "../expr/tree.ts";
import type { Link } from "../store/entries.ts";
import { rootOf } from "../store/links.ts";
import type { Events } from "./events.ts";

/** A session that more users have is no device's: it is a placeholder, or a number that every user's sessions start from. */
const MOST_SHARING = 20;

const LINK_SCHEMA: Schema = { source: "id", target: "id", since: "time" };

/** The events with their users as the links leave them. `links` are a store's, by the id that each is from. */
export async function withUsersJoined(
  engine: Engine,
  events: Events,
  given: ReadonlyMap<string, Link> | undefined,
  run: Run,
): Promise<Events> {
  const links = given ?? new Map<string, Link>();
  const { table, roles, firstStored = Number.MAX_SAFE_INTEGER } = events;
  if (links.size === 0 && (!roles.session || roles.session === roles.user)) return events;
  const guest = `concat('${guestId("")}', events.session)`;
  const owner = `coalesce(events.user, ${guest})`;
  const [{ guests }] = await fetchRows<{ guests: number }>(
    engine,
    `SELECT count(*) AS guests FROM ${table.sql} AS events WHERE events.session IS NOT NULL AND ${owner} = ${guest}`,
  );
  if (links.size === 0 && guests === 0) return events;

  const rows = [...links.values()].map(({ from, into, time }) => ({
    source: from,
    target: rootOf(links, into),
    since: time,
  }));
  const load = (own: typeof rows) => engine.load(LINK_SCHEMA, [batchOf(own, LINK_SCHEMA)]);
  const ofGuests = await load(rows.filter(({ source }) => sessionOf(source) !== undefined));
  const ofUsers = await load(rows.filter(({ source }) => sessionOf(source) === undefined));
  // The order in which a server heard of its events is in its links, so the times of those events say nothing more.
  const seen = `SELECT ${guest} AS source, events.user AS target, min(CASE WHEN ${ORDINAL} < ${firstStored} THEN events.time END) AS since,
      min(${ORDINAL}) AS turn, count(*) OVER (PARTITION BY events.session) AS sharing
    FROM ${table.sql} AS events WHERE events.session IS NOT NULL AND events.user <> ${guest} GROUP BY events.session, events.user`;
  const firsts = `SELECT source, target FROM (
      SELECT source, target, row_number() OVER (PARTITION BY source ORDER BY since NULLS LAST, turn) AS place FROM (
        SELECT source, target, since, turn FROM (${seen}) AS seen WHERE sharing <= ${MOST_SHARING}
        UNION ALL SELECT source, target, since, -1 AS turn FROM ${ofGuests.sql} AS links
      ) AS offered
    ) AS ranked WHERE place = 1`;
  const others = Object.keys(table.schema).filter((name) => name !== "user");
  const joined = await engine.store(`SELECT events.${ORDINAL}, ${others.map((name) => `events.${name}`)},
      coalesce(merges.target, firsts.target, events.user) AS ${engine.dialect.name("user")},
      coalesce(merges.target, firsts.target) IS NOT NULL AS moved
    FROM ${table.sql} AS events
    LEFT JOIN (${firsts}) AS firsts ON firsts.source = ${owner}
    LEFT JOIN ${ofUsers.sql} AS merges ON merges.source = coalesce(firsts.target, events.user)`);
  const [{ moved }] = await fetchRows<{ moved: number }>(
    engine,
    `SELECT count(*) AS moved FROM ${joined} AS events WHERE moved`,
  );
  if (moved === 0) return events;
  run.onNote(
    `Joined to the user who signed in with the same session, or was merged with theirs: ${counted(moved, "row")}.`,
  );
  return { ...events, table: { ...table, sql: joined } };
}
