// Mistakes in who the users are, which would ruin a model and break nothing.

import { columnOption } from "../base/option-names.ts";
import { counted, listed, quoted } from "../base/words.ts";
import type { Engine, Table } from "../engine/engine.ts";
import { fetchRows } from "../engine/query.ts";

/** In a short log a keen shopper can have a twentieth of the events, so there it takes more. `usual` is the most that nine users in ten have. */
const leastForBot = (all: number, usual: number): number =>
  Math.ceil(Math.max(all / 20, Math.min(1000, all / 5), 20 * usual, 100));
/** With fewer rows, users may well differ by chance. */
const TELLING_ROWS = 30;
const UNIQUE_SHARE = 0.99;

interface UserCounts {
  readonly events: number;
  readonly users: number;
  readonly bots: readonly { readonly id: string; readonly events: number }[];
}

/** Of the rows that have a `user`. */
export async function countUsers(engine: Engine, { sql }: Table): Promise<UserCounts> {
  const counts = await engine.store(
    `SELECT log.user AS id, count(*) AS events FROM ${sql} AS log WHERE log.user IS NOT NULL GROUP BY log.user`,
  );
  const [{ events, users, usual }] = await fetchRows<Record<string, number | null>>(
    engine,
    `SELECT ${engine.dialect.exactSum("events")} AS events, count(*) AS users, percentile_disc(0.9) WITHIN GROUP (ORDER BY events) AS usual FROM ${counts}`,
  );
  const least = leastForBot(events ?? 0, usual ?? 0);
  const bots = await fetchRows<UserCounts["bots"][number]>(
    engine,
    `SELECT id, events FROM ${counts} WHERE events >= ${least} ORDER BY events DESC, id`,
  );
  return { events: events ?? 0, users: users ?? 0, bots };
}

export const isEachOwnUser = ({ events, users }: UserCounts): boolean =>
  events >= TELLING_ROWS && users >= UNIQUE_SHARE * events;

export const describeUnique = ({ events, users }: UserCounts, column: string): string =>
  `Column ${quoted(column)} has ${counted(users, "user")} in ${counted(events, "row")}, so it looks like the rows' own id, and nobody has a history to learn from. Name the right one with ${columnOption("user")}`;

export const describeBots = ({ bots, events }: UserCounts): string =>
  listed(bots.map((bot) => `${quoted(bot.id)} has ${Math.round((100 * bot.events) / events)}% of all events`));
