// The rows of an export, as much as it takes to know a live event's copy among them: a hash of whose and what it is, its
// time, its type and its id.

import { DAY, HOUR, MINUTE } from "../../base/durations.ts";
import { guestId } from "../../base/ids.ts";
import { type Engine, ORDINAL, type Table } from "../../engine/engine.ts";
import { fetchBatch, fetchRows, filter, materialize, ordinal, select } from "../../engine/query.ts";
import { modulo } from "../../expr/arithmetic.ts";
import { asNumber, atLeast, coalesce, isNull, less, not, when } from "../../expr/conditions.ts";
import { toProgram } from "../../expr/program.ts";
import { concat, hashText, matches } from "../../expr/text.ts";
import { column, type Expr, literal, retyped, type Schema } from "../../expr/tree.ts";
import { withoutMarks } from "../../io/cells.ts";
import { hasPlainColumn, type InputFile, plainName } from "../../io/input-files.ts";
import { valueReader } from "../../io/value.ts";
import type { Cells, Watermark } from "../../store/entries.ts";
import { orMissing } from "../attributes/cells.ts";
import { numberOrNull } from "../labels.ts";
import { eventIdsAmong } from "../role-names.ts";
import { type FoundRoles, ROLE_KINDS, type Role } from "../roles.ts";

/** The lengths that an export may have rounded its times down to. */
export const GRAINS = [DAY, HOUR, MINUTE, 1000];

/** Rows of one file and one type. */
interface RowKind {
  readonly type: string | null;
  readonly grain: number;
}

/** Which of an event's fields tell it from others. */
export interface Identity {
  readonly roles: FoundRoles;
  /** Columns of ids that stand in for a lacking user or item, each with another name that an event may give it. */
  readonly others: readonly (readonly [column: string, name: string])[];
  /** Roles that events need not have, since nothing reads them. They tell an event from a row only where both have them. */
  readonly unread?: readonly Role[];
  /** Whether a row with no type is a purchase. Otherwise it may be of any type. */
  readonly arePurchases: boolean;
}

export interface About extends Identity {
  readonly mark: Watermark;
  /** Null if the export has no times. */
  readonly until: number | null;
  /** The rows before this time are left out, if any are. */
  readonly from?: number;
  readonly kinds: readonly RowKind[];
  /** Whether some live event has had the id of a row, which shows that the two are the same ids. */
  readonly sharesIds?: boolean;
}

/** Sorted by key, and then by time. */
export type ExportIndex = {
  readonly about: readonly [About];
  readonly keys: Float64Array;
  readonly times: Float64Array;
  readonly kinds: Int32Array;
  /** For each row in turn, a number for each of its `detailsOf`, or NaN. */
  readonly details: Float32Array;
  /** Empty without ids, and NaN for a row that has none. */
  readonly ids: Float64Array;
  /** The rows that are copies of the stored events which the training read. */
  readonly claimed: Int32Array;
};

const otherName = (place: number): string => `other${place}`;

/** The fields that are read, under their roles' names, and the column that each is in. */
export function identityColumns({ roles, others }: Identity): { schema: Schema; from: Record<string, string> } {
  const own = (["user", "item", "time", "event", "rating", "weight", "session", "label", "id"] as const).filter(
    (role) => role in roles,
  );
  return {
    schema: Object.fromEntries([
      ...own.map((role) => [role, role === "id" ? "text" : ROLE_KINDS[role]]),
      ...others.map((_, place) => [otherName(place), "id"]),
    ]),
    from: Object.fromEntries([
      ...own.map((role) => [role, roles[role]]),
      ...others.map(([name], place) => [otherName(place), name]),
    ]),
  };
}

/** What an event may lack, and must otherwise share with its copy. An id is 24 bits of its hash, which a 32-bit float holds. */
function detailsOf({ roles, unread = [] }: Identity): Expr<"number">[] {
  const ids = (["user", "item"] as const).filter((role) => unread.includes(role));
  return [
    ...(roles.rating ? [column("rating", "number")] : []),
    ...(roles.label ? [asNumber(column("label", "boolean"))] : []),
    ...ids.map((role) => asNumber(modulo(hashText(withoutMarks(column(role, "id"))), 2 ** 24))),
  ];
}

/** The same trees hash a table's rows and an event. */
function hashesOf(identity: Identity): Record<"key" | "id", Expr<"integer">> {
  const { schema } = identityColumns(identity);
  const { roles, others, unread } = identity;
  const field = (name: string) =>
    name in schema && !unread?.includes(name as Role) ? withoutMarks(column(name, "id")) : literal(null, "id");
  const guest = roles.user === roles.session ? field("session") : retyped(concat(guestId(""), field("session")), "id");
  const isCancelled = "weight" in schema ? less(column("weight", "number"), 0) : literal(false, "boolean");
  const parts = [
    roles.user && !unread?.includes("user") ? coalesce(field("user"), guest) : field("user"),
    field("item"),
    ...others.map((_, place) => field(otherName(place))),
  ];
  const key = concat(...parts.flatMap((part) => [coalesce(part, ""), "\n"]), when(isCancelled, "-", ""));
  // A short number may be only the row's place in its file.
  const id = when(matches(field("id"), /^\d{1,9}$/), concat(key, field("id")), field("id"));
  return { key: hashText(key), id: hashText(id) };
}

/** Gives the function from an event, with its roles under their own names, to its hashes. */
export function eventHasher(identity: Identity): (row: Cells) => { key: number; id: number | null; details: number[] } {
  const program = toProgram(hashesOf(identity));
  const readOther = valueReader("id");
  const details = toProgram(Object.fromEntries(detailsOf(identity).entries()));
  return (row) => {
    const others = identity.others.map((names, place) => {
      const field = Object.keys(row).find((name) => names.map(plainName).includes(plainName(name)));
      return [otherName(place), orMissing(readOther(field && row[field]))];
    });
    const numbers = { weight: numberOrNull(row.weight), rating: numberOrNull(row.rating) };

    const label = numberOrNull(row.label) === null ? null : Number(row.label) > 0;
    // A user or an item that the model reads was read when it was stored.
    const unread = (identity.unread ?? []).map((role) => [role, orMissing(readOther(row[role]))]);
    const fields = { ...row, ...numbers, label, ...Object.fromEntries([...unread, ...others]) };
    const { key, id } = program(fields) as { key: number; id: number | null };
    return { key, id, details: Object.values(details(fields)).map((cell) => Math.fround(Number(cell ?? Number.NaN))) };
  };
}

interface Indexed extends Identity {
  /** With the columns of `identityColumns`. */
  readonly table: Table;
  /** The number of rows in each file, as it was given. */
  readonly lengths: readonly number[];
  /** Past so many rows, only the latest are kept, but all from `needed` on. */
  readonly most: number;
  readonly needed: number;
}

export async function indexExport(
  engine: Engine,
  { table, lengths, most, needed, ...identity }: Indexed,
): Promise<ExportIndex> {
  const has = (role: Role) => role in table.schema;
  const time = has("time") ? column("time", "time") : literal(0, "time");
  const fileOf = (first: number, start: number, count: number): Expr<"integer"> => {
    if (count === 1) return literal(first, "integer");
    const half = count >> 1;
    const middle = lengths.slice(first, first + half).reduce((sum, length) => sum + length, start);
    return when(less(ordinal, middle), fileOf(first, start, half), fileOf(first + half, middle, count - half));
  };
  const details = Object.fromEntries(detailsOf(identity).map((expr, place) => [`detail${place}`, expr]));
  const timed = filter(engine, table, not(isNull(time)));
  const { cut, until } = await endsOf(
    engine,
    select(engine, timed, { time }),
    has("time") ? most : Number.POSITIVE_INFINITY,
  );
  const from = cut === undefined ? undefined : Math.min(cut + 1, needed - 2 * DAY);
  const rows = await materialize(
    engine,
    select(
      engine,
      timed,
      {
        ...hashesOf(identity),
        time,
        file: fileOf(0, 0, lengths.length),
        type: has("event") ? coalesce(column("event", "text"), "") : literal("", "text"),
        ...details,
      },
      from === undefined ? undefined : atLeast(time, from),
    ),
  );
  // A local date starts at one time of the UTC day, or at two an hour apart, which may lie on either side of midnight.
  const spreadFrom = (shift: number) => `max((time + ${shift}) % ${DAY}) - min((time + ${shift}) % ${DAY})`;
  const isLocalDate = `max(abs(time % ${15 * MINUTE})) = 0 AND max(time) - min(time) >= ${2 * DAY} AND least(${spreadFrom(0)}, ${spreadFrom(HOUR)}) <= ${HOUR}`;
  const grain = `CASE WHEN ${isLocalDate} THEN ${DAY} ${GRAINS.map((length) => `WHEN max(abs(time % ${length})) = 0 THEN ${length}`).join(" ")} ELSE 1 END`;
  const groups = await engine.store(`SELECT file, type, ${grain} AS grain FROM ${rows.sql} GROUP BY file, type`);
  const coded = `(SELECT *, CAST(dense_rank() OVER (ORDER BY type, grain) - 1 AS BIGINT) AS kind FROM ${groups})`;
  const kinds = await fetchRows<{ type: string; grain: number }>(
    engine,
    `SELECT DISTINCT type, grain FROM ${groups} ORDER BY type, grain`,
  );
  const wanted = ["key", "kind", ...(["time", "id"] as const).filter(has), ...Object.keys(details)];
  const query = `SELECT ${wanted} FROM ${rows.sql} AS l JOIN ${coded} AS r USING (file, type) ORDER BY key, time, ${ORDINAL}`;
  const { columns } = await fetchBatch(engine, query, Object.fromEntries(wanted.map((name) => [name, "number"])));
  const own = Object.keys(details).map((name) => columns[name] as Float64Array);
  const [keys, kind, times, ids] = ["key", "kind", "time", "id"].map(
    (name) => (columns[name] ?? new Float64Array()) as Float64Array,
  );
  const about: About = {
    ...identity,
    mark: [until, lengths.reduce((sum, length) => sum + length)],
    until: has("time") ? until : null,
    // An event's copy may be stamped with the start of its day.
    from: from === undefined ? undefined : from + Math.max(1, ...kinds.map((one) => one.grain)),
    kinds: kinds.map(({ type, grain }) => ({ type: type || null, grain })),
  };
  return {
    about: [about],
    keys,
    times,
    kinds: Int32Array.from(kind),
    details: new Float32Array(keys.length * own.length).map(
      (_, at) => own[at % own.length][Math.floor(at / own.length)],
    ),
    ids,
    claimed: new Int32Array(),
  };
}

/** The last time and, if there are over `most` rows, the time of the latest that is not among the last `most`. */
async function endsOf(engine: Engine, { sql }: Table, most: number): Promise<{ until: number; cut?: number }> {
  // Counting by the minute is much cheaper than sorting, and near enough.
  const minutes = `SELECT floor(time / ${MINUTE}) AS turn, count(*) AS n, max(time) AS last FROM ${sql} GROUP BY turn`;
  const isCut = Number.isFinite(most) ? `later > ${most}` : "false";
  const query = `SELECT max(last) AS until, max(CASE WHEN ${isCut} THEN last END) AS cut FROM (SELECT last, sum(n) OVER (ORDER BY turn DESC) AS later FROM (${minutes}))`;
  const [{ until, cut }] = await fetchRows<Record<"until" | "cut", number | null>>(engine, query);
  return { until: until ?? 0, cut: cut ?? undefined };
}

/** The column that is likeliest to hold the id with which an event was sent. */
export function eventIdIn(files: readonly InputFile[], roles: FoundRoles): string | undefined {
  const isFree = (name: string) =>
    !Object.values(roles).includes(name) && files.every((file) => hasPlainColumn(file, name));
  return eventIdsAmong(files[0].names).find(isFree);
}
