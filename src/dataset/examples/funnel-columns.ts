// The same labels as in funnel-sql.ts, on columns. Its windows sort the whole table four times, and this sorts only numbers, once.

import { Floats, Ints } from "../../base/floats.ts";
import { membersByCode } from "../../base/grouping.ts";
import { RadixSorter } from "../../base/radix-sort.ts";
import type { Engine, Scanner } from "../../engine/engine.ts";
import { inOrder, ordinal } from "../../engine/query.ts";
import { add, multiply } from "../../expr/arithmetic.ts";
import type { Coded } from "../../expr/columns/chunk.ts";
import { gatherNumbers } from "../../expr/columns/chunk.ts";
import { asInteger, coalesce, equal } from "../../expr/conditions.ts";
import { toSql } from "../../expr/sql.ts";
import type { Expr, Value } from "../../expr/tree.ts";
import type { Funnel } from "./funnel-sql.ts";
import { cutSession, IDLE } from "./funnel-sql.ts";
import { roleOf } from "./rows.ts";

const STEP = { first: 1, second: 2 };
const SCANNED = { named: "id", owner: "id", item: "id", time: "number", step: "number" } as const;
const CHUNK_ROWS = 1 << 16;

/** By row. A code is −1 for null. */
interface FunnelRows {
  /** A named session's code × 2 or, without one, a user's code × 2 + 1. */
  readonly groups: Int32Array;
  readonly items: Int32Array;
  readonly times: Float64Array;
  /** The `STEP`s that its event is, as bits. */
  readonly steps: Int32Array;
}

/** Gives what may follow FROM. */
export async function labelOnColumns(engine: Engine, scanner: Scanner, funnel: Funnel): Promise<string> {
  const { rows, named, isTimed } = funnel;
  const columns = labelsOf(await scanRows(engine, scanner, funnel));
  const added = await engine.load({ cut: "integer", label: "number", known: "number" }, [
    { length: columns.cut.length, columns },
  ]);
  const cut = isTimed ? cutSession("_2cut", toSql(roleOf.user, engine.dialect)) : "NULL";
  const own = `SELECT cut AS _2cut, label = 1 AS _2label, known AS _2known FROM ${added.sql}`;
  // Reading the rows again beside their labels is cheaper than storing both, unless they must be sorted each time.
  const ordered = rows.ordered ? rows.sql : await engine.store(inOrder(rows, ["*"]));
  return `(SELECT *, CASE WHEN _2cut IS NOT NULL THEN coalesce(${named}, ${cut}) END AS _2session FROM ${scanner.sideBySide(`SELECT * FROM ${ordered}`, own)})`;
}

async function scanRows(
  engine: Engine,
  scanner: Scanner,
  { rows, steps, named, isTimed }: Funnel,
): Promise<FunnelRows> {
  const sql = (expr: Expr) => toSql(expr, engine.dialect);
  const [first, second] = steps.map((step) => coalesce(asInteger(equal(roleOf.event, step)), 0));
  const query = inOrder(rows, [
    `${named} AS named`,
    `CASE WHEN ${named} IS NULL THEN ${sql(roleOf.user)} END AS owner`,
    `${sql(roleOf.item)} AS item`,
    `${sql(isTimed ? roleOf.time : ordinal)} AS time`,
    `${sql(add(multiply(first, STEP.first), multiply(second, STEP.second)))} AS step`,
  ]);
  const all = { groups: new Ints(), items: new Ints(), steps: new Ints(), times: new Floats() };
  for await (const { length, columns } of scanner.scan(query, SCANNED, {
    rows: CHUNK_ROWS,
    lasting: ["named", "owner", "item"],
  })) {
    const from = all.times.length;
    const times = columns.time as Float64Array;
    const [session, user, item] = [columns.named, columns.owner, columns.item] as Coded[];
    const groups = all.groups.atLeast(from + length);
    const items = all.items.atLeast(from + length);
    for (let row = 0; row < length; row++) {
      const isUsers = isNull(session, row);
      const group = isUsers ? 2 * user.codes[row] + 1 : 2 * session.codes[row];
      groups[from + row] = Number.isNaN(times[row]) || (isUsers && (!isTimed || isNull(user, row))) ? -1 : group;
      items[from + row] = isNull(item, row) ? -1 : item.codes[row];
    }
    all.steps.atLeast(from + length).set(columns.step as Float64Array, from);
    all.times.append(times, 0, length);
  }
  const { length } = all.times;
  return {
    groups: all.groups.first(length),
    items: all.items.first(length),
    steps: all.steps.first(length),
    times: all.times.view(),
  };
}

const isNull = ({ codes, entries }: Coded, row: number): boolean => (entries as Value[])[codes[row]] === null;

/** `cut` numbers a user's sessions, is 0 in a named one, and null in none. */
function labelsOf({ groups, items, times, steps }: FunnelRows): Record<"cut" | "label" | "known", Float64Array> {
  const [cut, label, known] = [0, 1, 2].map(() => new Float64Array(times.length).fill(Number.NaN));
  const { offsets, members } = membersByCode(groups);
  // By item: the session in which it last took each step, by the place of that session's end, and when it took the second.
  const itemCount = items.reduce((most, item) => Math.max(most, item), -1) + 1;
  const [firstIn, secondIn] = [0, 1].map(() => new Int32Array(itemCount));
  const secondAt = new Float64Array(itemCount);

  function labelSession(from: number, to: number, number: number, wait: number): void {
    for (let at = from; at < to; at++) {
      const row = members[at];
      cut[row] = number;
      if (items[row] < 0 || !(steps[row] & STEP.second)) continue;
      secondIn[items[row]] = to;
      secondAt[items[row]] = times[row];
    }
    for (let at = from; at < to; at++) {
      const row = members[at];
      const item = items[row];
      if (item < 0 || !(steps[row] & STEP.first) || firstIn[item] === to) continue;
      firstIn[item] = to;
      label[row] = Number(secondIn[item] === to && secondAt[item] >= times[row]);
      known[row] = times[members[to - 1]] + wait;
    }
  }

  const sorter = new RadixSorter();
  const room = new Floats();
  for (let group = 0; group + 1 < offsets.length; group++) {
    const end = offsets[group + 1];
    const isCut = group % 2 === 1;
    let from = offsets[group];
    let at = from + 1;
    while (at < end && times[members[at - 1]] <= times[members[at]]) at++;
    if (at < end)
      sorter.sort(
        gatherNumbers(times, members.subarray(from, end), room.first(end - from)),
        members.subarray(from, end),
      );
    for (let to = from + 1, number = 0; to <= end; to++) {
      if (to < end && !(isCut && times[members[to]] - times[members[to - 1]] >= IDLE)) continue;
      labelSession(from, to, number++, isCut ? IDLE : 0);
      from = to;
    }
  }
  return { cut, label, known };
}
