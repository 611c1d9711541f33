// A guest's events join those of the first user who was seen with the same session, in the files or by a server.

import { guestId, sessionOf } from "../base/ids.ts";
import type { Run } from "../base/run.ts";
import { counted } from "../base/words.ts";
import { type Engine, ORDINAL } from "../engine/engine.ts";
import { batchOf, fetchRows, filter, ordinal } from "../engine/query.ts";
import { less } from "../expr/conditions.ts";
import type { Schema } from "../expr/tree.ts";
import type { Link } from "../store/entries.ts";
import { rootOf } from "../store/links.ts";
import type { Events } from "./events.ts";
import type { SignIn } from "./sign-ins.ts";

/** A session that more users have is no device's: it is a placeholder, or a number that every user's sessions start from. */
const MOST_SHARING = 20;

const LINK_SCHEMA: Schema = { source: "id", target: "id", since: "time" };

/** A model keeps the users of so many of the latest sessions. */
const MOST_SIGN_INS = 500_000;

const GUEST = `concat('${guestId("")}', events.session)`;
const OWNER = `coalesce(events.user, ${GUEST})`;

const hasSessions = ({ roles }: Events): boolean => roles.session !== undefined && roles.session !== roles.user;

/** Each guest's first user, with the time of that. `more` is a query of further candidates. */
function firstUsers({ table, firstStored = Number.MAX_SAFE_INTEGER }: Events, more?: string): string {
  // The order in which a server heard of its events is in its links, so the times of those events say nothing more.
  const seen = `SELECT ${GUEST} AS source, events.user AS target, min(CASE WHEN ${ORDINAL} < ${firstStored} THEN events.time END) AS since,
      min(${ORDINAL}) AS turn, count(*) OVER (PARTITION BY events.session) AS sharing
    FROM ${table.sql} AS events WHERE events.session IS NOT NULL AND events.user <> ${GUEST} GROUP BY events.session, events.user`;
  const offered = `SELECT source, target, since, turn FROM (${seen}) AS seen WHERE sharing <= ${MOST_SHARING}`;
  return `SELECT source, target, since FROM (
      SELECT source, target, since, row_number() OVER (PARTITION BY source ORDER BY since NULLS LAST, turn) AS place
      FROM (${more ? `${offered} UNION ALL ${more}` : offered}) AS offered
    ) AS ranked WHERE place = 1`;
}

/** Of the files' sessions. A store knows its own. */
export async function signInsOf(engine: Engine, events: Events): Promise<SignIn[]> {
  if (!hasSessions(events)) return [];
  const filed = {
    ...events,
    table: filter(engine, events.table, less(ordinal, events.firstStored ?? Number.MAX_SAFE_INTEGER)),
  };
  return fetchRows<SignIn>(
    engine,
    `SELECT source, target FROM (${firstUsers(filed)}) AS firsts ORDER BY since DESC, source LIMIT ${MOST_SIGN_INS}`,
  );
}

/** The events with their users as the links leave them. `given` are a store's, by the id that each is from. */
export async function withUsersJoined(
  engine: Engine,
  events: Events,
  given: ReadonlyMap<string, Link> | undefined,
  run: Run,
): Promise<Events> {
  const links = given ?? new Map<string, Link>();
  const { table } = events;
  if (links.size === 0 && !hasSessions(events)) return events;
  const [{ guests }] = await fetchRows<{ guests: number }>(
    engine,
    `SELECT count(*) AS guests FROM ${table.sql} AS events WHERE events.session IS NOT NULL AND ${OWNER} = ${GUEST}`,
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
  const firsts = firstUsers(events, `SELECT source, target, since, -1 AS turn FROM ${ofGuests.sql} AS links`);
  const others = Object.keys(table.schema).filter((name) => name !== "user");
  const joined = await engine.store(`SELECT events.${ORDINAL}, ${others.map((name) => `events.${name}`)},
      coalesce(merges.target, firsts.target, events.user) AS ${engine.dialect.name("user")},
      coalesce(merges.target, firsts.target) IS NOT NULL AS moved
    FROM ${table.sql} AS events
    LEFT JOIN (${firsts}) AS firsts ON firsts.source = ${OWNER}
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
