// In a large log, choices are made and lists are measured on a sample of the users.

import { MOST_KEYS } from "../../../base/dictionary.ts";
import { RecsmithError } from "../../../base/errors.ts";
import { option } from "../../../base/option-names.ts";
import type { Run } from "../../../base/run.ts";
import { listed } from "../../../base/words.ts";
import { type EventTable, eventColumns } from "../../../dataset/events.ts";
import type { Engine } from "../../../engine/engine.ts";
import { fetchRows, isDrawn } from "../../../engine/query.ts";
import { coalesce } from "../../../expr/conditions.ts";
import { toSql } from "../../../expr/sql.ts";
import { hashText } from "../../../expr/text.ts";
import { column } from "../../../expr/tree.ts";
import { CLUSTER_RETRIEVERS } from "./cluster/names.ts";

/** From any part of the events to those of the same few users. */
export type UserSampler = (rows: EventTable) => EventTable;

export const EVERYONE: UserSampler = (rows) => rows;

/** How many events the sample has, and how many a log may have without one. */
const SAMPLE_EVENTS = 1_000_000;
const MOST_UNSAMPLED = 1_500_000;
/** Events that were trained on in memory are read whole, and Node reads no file of over 2 GB. Times take 8 bytes. */
const MOST_IN_MEMORY = 250_000_000;
/** Events are numbered in 32 bits. */
const MOST_EVENTS = 2 ** 31 - 1;

/** Undefined if the log is small enough to be taken whole. */
export async function userSampler(
  engine: Engine,
  all: EventTable,
  wanted: number | undefined,
  run: Run,
): Promise<UserSampler | undefined> {
  const [{ events }] = await fetchRows<{ events: number }>(engine, `SELECT count(*) AS events FROM ${all.sql}`);
  checkCount(events, "events", engine.factorize ? MOST_EVENTS : MOST_IN_MEMORY);
  if (events > MOST_KEYS) {
    const query = `SELECT count(DISTINCT events.user) AS users FROM ${all.sql} AS events`;
    const [{ users }] = await fetchRows<{ users: number }>(engine, query);
    checkCount(users, "users", MOST_KEYS);
  }
  // Each event is fetched twice: by user, and by session.
  const fitting = engine.fetchLimit / 2;
  const size = wanted ?? Math.min(SAMPLE_EVENTS, fitting);
  const mostWhole = wanted ?? Math.min(MOST_UNSAMPLED, fitting);
  if (events <= mostWhole) return undefined;
  const share = size / events;
  const sample = `a sample of ${+(100 * share).toPrecision(2)}% of the users`;
  run.onNote(
    engine.factorize
      ? `Models are chosen and measured on ${sample}. Counts and these retrievers learn from them all: ${listed(CLUSTER_RETRIEVERS)}. The others, and any ranker, learn from the sample. Change with ${option("sample")}.`
      : `Models are chosen, tuned and measured on ${sample}. The chosen ones learn from them all. Change with ${option("sample")}.`,
  );
  // A hash takes as long as all else that is done to a row, so each id gets one, once.
  const owner = coalesce(eventColumns.user, eventColumns.session);
  const id = column("id", "id");
  const [ownerSql, drawnSql] = [owner, isDrawn(hashText(id), share)].map((expr) => toSql(expr, engine.dialect));
  const owners = await engine.store(`SELECT DISTINCT ${ownerSql} AS id FROM ${all.sql}`);
  const drawn = await engine.store(`SELECT id FROM ${owners} WHERE ${drawnSql}`);
  return ({ sql, schema }) => ({
    schema,
    sql: `(SELECT * FROM ${sql} WHERE ${ownerSql} IN (SELECT id FROM ${drawn}))`,
  });
}

function checkCount(count: number, things: string, most: number): void {
  if (count <= most) return;
  const elsewhere = most === MOST_IN_MEMORY ? `, or on a cluster with ${option("engine")}` : "";
  throw new RecsmithError(
    `A model holds ${most.toLocaleString("en-US")} ${things} at most, and this log has ${count.toLocaleString("en-US")}. Train on its latest part${elsewhere}.`,
  );
}
