// The shape of a log: who has what, when, and how far down the funnel. Its columns go by their roles' names.

import { type Duration, millis } from "../base/durations.ts";
import type { LabelRules } from "../dataset/labels.ts";
import type { Engine, Table } from "../engine/engine.ts";
import { fetchRows } from "../engine/query.ts";
import type { Inspection, LongTail } from "./report.ts";

const complete = ({ sql }: Table): string =>
  `(SELECT * FROM ${sql} AS log WHERE log.user IS NOT NULL AND item IS NOT NULL) AS log`;

async function tailOf(engine: Engine, table: Table, role: "user" | "item"): Promise<LongTail> {
  const query = `SELECT size, count(*) AS count FROM (SELECT count(*) AS size FROM ${complete(table)} GROUP BY log.${role}) GROUP BY size ORDER BY size DESC`;
  const sizes = await fetchRows<{ size: number; count: number }>(engine, query);
  const total = (of: (one: (typeof sizes)[number]) => number) => sizes.reduce((sum, one) => sum + of(one), 0);
  const count = total((one) => one.count);
  const middle = [Math.floor((count - 1) / 2), Math.floor(count / 2)];
  let passed = 0;
  let top = 0;
  let median = 0;
  for (const one of sizes) {
    top += one.size * Math.max(0, Math.min(one.count, Math.ceil(count / 10) - passed));
    for (const place of middle) if (place >= passed && place < passed + one.count) median += one.size / 2;
    passed += one.count;
  }
  const histogram = Array.from({ length: Math.floor(Math.log2(sizes[0].size)) + 1 }, (_, power) => {
    const from = 2 ** power;
    const to = 2 ** (power + 1) - 1;
    return { from, to, count: total((one) => (one.size >= from && one.size <= to ? one.count : 0)) };
  });
  return { count, median, most: sizes[0].size, topTenthShare: top / total((one) => one.size * one.count), histogram };
}

export async function matrixOf(
  engine: Engine,
  table: Table,
): Promise<Pick<Inspection, "matrix" | "users" | "items" | "repeatRate">> {
  const distinct = (columns: string) =>
    `(SELECT count(*) FROM (SELECT DISTINCT log.user, ${columns} FROM ${complete(table)}))`;
  const query = `SELECT count(*) AS rows, ${distinct("item")} AS pairs, ${distinct("event" in table.schema ? "item, event" : "item")} AS firsts FROM ${complete(table)}`;
  const [{ rows, pairs, firsts }] = await fetchRows<Record<string, number>>(engine, query);
  if (rows === 0) return {};
  const users = await tailOf(engine, table, "user");
  const items = await tailOf(engine, table, "item");
  const matrix = { users: users.count, items: items.count, pairs, sparsity: 1 - pairs / (users.count * items.count) };
  return { matrix, users, items, repeatRate: 1 - firsts / rows };
}

const STEPS: readonly Duration[] = [
  "1s",
  "1m",
  "5m",
  "15m",
  "1h",
  "6h",
  "1d",
  "1w",
  "30d",
  "91d",
  "365d",
  "3650d",
  "365000d",
];
const MOST_PERIODS = 70;

export async function activityOf(engine: Engine, { sql }: Table): Promise<Inspection["activity"]> {
  const [{ first, last }] = await fetchRows<Record<string, number | null>>(
    engine,
    `SELECT min(time) AS first, max(time) AS last FROM ${sql}`,
  );
  if (first === null || last === null) return undefined;
  const step = STEPS.find((one) => (last - first) / millis(one) < MOST_PERIODS) as Duration;
  const length = millis(step);
  const query = `SELECT floor(time / ${length}) AS turn, count(*) AS rows FROM ${sql} WHERE time IS NOT NULL GROUP BY turn`;
  const counts = new Map(
    (await fetchRows<{ turn: number; rows: number }>(engine, query)).map(({ turn, rows }) => [turn, rows]),
  );
  const [from, to] = [first, last].map((time) => Math.floor(time / length));
  const iso = (time: number) => new Date(time).toISOString();
  const periods = Array.from({ length: to - from + 1 }, (_, turn) => ({
    from: iso((from + turn) * length),
    rows: counts.get(from + turn) ?? 0,
  }));
  return { first: iso(first), last: iso(last), step, periods };
}

/** What cancels, such as a refund, comes last, and is measured against what it cancels. */
export async function funnelOf(
  engine: Engine,
  table: Table,
  { events = {} }: LabelRules,
): Promise<Inspection["funnel"]> {
  const order = (weight: number) => (weight < 0 ? 1e7 - weight : weight);
  const types = Object.keys(events).sort((a, b) => order(events[a]) - order(events[b]));
  const earlier = (type: string) =>
    types.findLast((other) =>
      events[type] < 0 ? events[other] === -events[type] : events[other] >= 0 && events[other] < events[type],
    );
  const has = (type: string) => `event = ${engine.dialect.text(type)}`;
  const pairs = await engine.store(
    `SELECT log.user AS who, ${types.map((type, place) => `count(CASE WHEN ${has(type)} THEN 1 END) AS n${place}`)} FROM ${table.sql} AS log GROUP BY log.user, item`,
  );
  const list = types.flatMap((type, place) => {
    const before = types.indexOf(earlier(type) ?? "");
    const reached =
      before < 0
        ? "CAST(NULL AS DOUBLE)"
        : `avg(CASE WHEN n${before} > 0 AND who IS NOT NULL THEN least(n${place}, 1) END)`;
    return [
      `${engine.dialect.exactSum(`n${place}`)} AS rows${place}`,
      `count(DISTINCT CASE WHEN n${place} > 0 THEN who END) AS users${place}`,
      `${reached} AS reached${place}`,
    ];
  });
  const [found] = await fetchRows<Record<string, number>>(engine, `SELECT ${list} FROM ${pairs}`);
  return types.map((event, place) => ({
    event,
    weight: events[event],
    rows: found[`rows${place}`],
    users: found[`users${place}`],
    reached: found[`reached${place}`],
  }));
}
