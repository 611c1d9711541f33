// In a large log, choices are made and lists are measured on a sample of the users.

import { RecsmithError } from "../../../base/errors.ts";
import { option } from "../../../base/option-names.ts";
import type { Run } from "../../../base/run.ts";
import { type EventTable, eventColumns } from "../../../dataset/events.ts";
import type { Engine } from "../../../engine/engine.ts";
import { fetchRows, isDrawn } from "../../../engine/query.ts";
import { coalesce } from "../../../expr/conditions.ts";
import { toSql } from "../../../expr/sql.ts";
import { hashText } from "../../../expr/text.ts";
import { column } from "../../../expr/tree.ts";

/** From any part of the events to those of the same few users. */
export type UserSampler = (rows: EventTable) => EventTable;

/** How many events the sample has, and how many a log may have without one. */
const SAMPLE_EVENTS = 1_000_000;
const MOST_UNSAMPLED = 1_500_000;
/** A model folder is read whole, and Node reads no file of over 2 GB. Times take 8 bytes. */
const MOST_EVENTS = 250_000_000;

/** Undefined if the log is small enough to be taken whole. */
export async function userSampler(
  engine: Engine,
  all: EventTable,
  wanted: number | undefined,
  run: Run,
): Promise<UserSampler | undefined> {
  const [{ events }] = await fetchRows<{ events: number }>(engine, `SELECT count(*) AS events FROM ${all.sql}`);
  if (events > MOST_EVENTS)
    throw new RecsmithError(
      `A model holds its users' events, ${MOST_EVENTS.toLocaleString("en-US")} at most, and this log has ${events.toLocaleString("en-US")}. Train on its latest part.`,
    );
  // Each event is fetched twice: by user, and by session.
  const fitting = engine.fetchLimit / 2;
  const size = wanted ?? Math.min(SAMPLE_EVENTS, fitting);
  const mostWhole = wanted ?? Math.min(MOST_UNSAMPLED, fitting);
  if (events <= mostWhole) return undefined;
  const share = size / events;
  const sample = `a sample of ${+(100 * share).toPrecision(2)}% of the users`;
  run.onNote(
    engine.factorize
      ? `Options are tuned, metrics measured and carts completed from ${sample}. ALS learns from them all. Change with ${option("sample")}.`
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
