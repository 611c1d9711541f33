// The rows that a training or a fit learns from: the files' without outliers in time and deleted users, and then what the store adds.

import { existsSync } from "node:fs";
import { messageOf, RecsmithError } from "../../base/errors.ts";
import { guestId } from "../../base/ids.ts";
import { quiet, type Run } from "../../base/run.ts";
import { counted } from "../../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../../engine/engine.ts";
import { batchOf, fetchRows, filter, select } from "../../engine/query.ts";
import { coalesce, isNull } from "../../expr/conditions.ts";
import { concat } from "../../expr/text.ts";
import { column, literal, retyped, type Schema } from "../../expr/tree.ts";
import { withoutMarks } from "../../io/cells.ts";
import { readColumns } from "../../io/columns.ts";
import { type InputFile, plainName, withConstants } from "../../io/input-files.ts";
import { nameGiver } from "../../io/names.ts";
import type { Link } from "../../store/entries.ts";
import { type Cells, ownerOf, topics, type Watermark } from "../../store/entries.ts";
import type { LoggedList } from "../../store/lists/list.ts";
import { processLists } from "../../store/lists/process.ts";
import { creditedLists } from "../../store/lists/read.ts";
import { type StorePlugins, usualStore, withStore } from "../../store/open.ts";
import { scrubStore } from "../../store/snapshots.ts";
import { readChanges, type Store } from "../../store/store.ts";
import { findTimeOutliers, withoutRows } from "../cleaning.ts";
import { knownEventWeight, PURCHASE } from "../event-types.ts";
import { labelAdvice } from "../examples/rows.ts";
import type { FoundRoles, Role } from "../roles.ts";
import { type Changes, changesOf, combined, readFolderChanges } from "./changes.ts";
import { Deduplicator, type StoreRead } from "./deduplicator.ts";
import { type Deleted, deletionTimes } from "./deleted.ts";
import { type ExportIndex, type Identity, identityColumns, indexExport } from "./exported.ts";
import { rowsOfIndex } from "./rows.ts";
import { type StoredColumns, type Survey, storedEvents, survey } from "./stored.ts";

/** What a model or a plan took in besides its files. */
export interface Intake {
  /** The users whom it left out. */
  readonly deleted: Deleted;
  readonly store?: StoreRead;
  /** How the files wrote each role, which holds for live events too. */
  readonly columnFormats?: Readonly<Record<string, string>>;
  /** Only in a model of format 3, which has no index of its export. */
  readonly files?: { readonly until: number | null; readonly mark: Watermark };
}

export interface Taking {
  readonly identity: Identity;
  readonly store?: Store;
  /** What the store and the folders at hand say. */
  readonly changes: Changes;
  /** Whether the result will be served with live events, and how many rows its index may then have. */
  readonly mostIndexed?: number;
  /** Whether rows with impossible times are set aside, and what to do if most have one. */
  readonly onFuture?: (doubt: string) => void;
  /** The type of an event that has none, and other such cells, given the files' rows. */
  usualOf?(rows: Table): Promise<Cells>;
  /** Whether guests' events are of use even if the files have no sessions. */
  readonly takesGuests?: boolean;
  readonly takesLists?: boolean;
  readonly columns?: StoredColumns["columns"];
}

/** The logged lists that were credited with an event, and the id of their store. */
export interface ShownLists {
  readonly store: string;
  readonly lists: readonly LoggedList[];
}

const MOST_SHOWN = 50_000;

export interface Taken {
  readonly files: readonly InputFile[];
  /** Those that the files lacked, and that the store's events have. */
  readonly addedRoles: FoundRoles;
  readonly intake: Intake;
  readonly exported?: ExportIndex;
  /** The store's, by the id that each is from. */
  readonly links?: ReadonlyMap<string, Link>;
  readonly shown?: ShownLists;
}

/** Runs the work with the store, if one is named, and with all that it and the folders have had deleted, hidden or edited. */
export async function withChanges<Result>(
  { store: address, plugins }: StorePlugins & { readonly store?: string },
  folders: readonly (string | undefined)[],
  work: (changes: Changes, store?: Store) => Promise<Result>,
): Promise<Result> {
  const noted = await Promise.all(folders.flatMap((folder) => (folder ? readFolderChanges(folder) : [])));
  if (address === undefined) return work(combined(...noted));
  return withStore(
    address,
    async (store) => {
      const { id, changes } = await readChanges(store);
      return work(combined(...noted, changesOf(id, changes)), store);
    },
    { plugins },
  );
}

export async function takeIn(engine: Engine, given: readonly InputFile[], taking: Taking, run: Run): Promise<Taken> {
  const { identity, store, changes, mostIndexed } = taking;
  const { roles } = identity;
  const { schema, from } = identityColumns(identity);
  if (Object.keys(schema).length === 0) return { files: given, addedRoles: {}, intake: { deleted: changes.deleted } };

  const all = await readColumns(engine, given, schema, from, quiet(run), { advice: { label: labelAdvice() } });
  const intake = { deleted: changes.deleted, columnFormats: all.columnFormats };
  const { table, files } = await withoutUnwanted(engine, given, all, taking, run);
  if (!store && !mostIndexed) return { files, addedRoles: {}, intake };
  const found = store && (await survey(store, run));
  const index = await indexExport(engine, {
    ...identity,
    table,
    lengths: given.map(({ rows }) => rows),
    most: mostIndexed ?? 0,
    needed: found?.earliest ?? Number.POSITIVE_INFINITY,
  });
  if (!store || !found) return { files, addedRoles: {}, intake, exported: index };

  const { widened, addedRoles } = withRolesOf(engine, files, identity, found, Boolean(taking.takesGuests), run);
  const usual = { ...(await taking.usualOf?.(table)), ...(addedRoles.event && { event: IMPLIED_TYPE }) };
  const { store: id } = await store.since(0, 0);
  const deduplicator = new Deduplicator(rowsOfIndex(index, usual.event), undefined, id);
  // This store has erased its own. Another's are those that a folder lists.
  const deletedAt = deletionTimes(changes.deleted.filter(([salt]) => salt !== id));
  const columnFormats = Object.entries(from).map(([name, column]) => [
    column,
    { kind: schema[name], columnFormat: all.columnFormats[name] },
  ]);
  const { file, position, links } = await storedEvents(
    engine,
    store,
    widened,
    deduplicator,
    {
      roles: { ...roles, ...addedRoles },
      usual,
      columns: { ...Object.fromEntries(columnFormats), ...taking.columns },
      isDeleted: (event) => event.time <= deletedAt(ownerOf(event) ?? ""),
    },
    run,
  );
  if (taking.takesLists) await processLists(store);
  const about = { ...index.about[0], sharesIds: deduplicator.sharesIds };
  return {
    files: file.rows > 0 ? [...widened, file] : widened,
    addedRoles,
    links,
    shown: taking.takesLists ? { store: id, lists: await creditedLists(store, MOST_SHOWN) } : undefined,
    intake: { ...intake, store: { id, position } },
    exported: mostIndexed ? { ...index, about: [about], claimed: deduplicator.claimed } : undefined,
  };
}

async function withoutUnwanted(
  engine: Engine,
  files: readonly InputFile[],
  all: Table,
  { identity: { roles }, changes, onFuture }: Taking,
  run: Run,
): Promise<{ table: Table; files: readonly InputFile[] }> {
  const queries: string[] = [];
  if (roles.time && onFuture) {
    const { test, count, doubt } = await findTimeOutliers(engine, all, column("time", "time"), roles.time, run);
    if (doubt) onFuture(doubt);
    if (count > 0) queries.push(`SELECT ${ORDINAL} FROM ${filter(engine, all, test).sql}`);
  }
  if (changes.deleted.length > 0 && (roles.user ?? roles.session))
    queries.push(await deletedRows(engine, all, roles, changes.deleted, run));
  if (queries.length === 0) return { table: all, files };
  const dropped = await engine.store(queries.join(" UNION ALL "));
  const sql = `(SELECT * FROM ${all.sql} WHERE ${ORDINAL} NOT IN (SELECT ${ORDINAL} FROM ${dropped}))`;
  return { table: { schema: all.schema, sql }, files: withoutRows(files, dropped) };
}

/** The query for the ordinals of their rows, up to the time of the deletion. */
async function deletedRows(
  engine: Engine,
  table: Table,
  roles: FoundRoles,
  deleted: Deleted,
  run: Run,
): Promise<string> {
  const field = (role: Role) => (role in roles ? withoutMarks(column(role, "id")) : literal(null, "id"));
  const owner = coalesce(field("user"), retyped(concat(guestId(""), field("session")), "id"));
  const rows = select(engine, table, {
    owner,
    session: field("session"),
    isGuests: isNull(field("user")),
    time: roles.time ? column("time", "time") : literal(null, "time"),
  });
  const deletedAt: (user: string) => number = deletionTimes(deleted);
  const theirs: object[] = [];
  for await (const { columns } of engine.stream(`SELECT DISTINCT owner FROM ${rows.sql} WHERE owner IS NOT NULL`))
    for (const id of columns.owner as string[]) {
      const until = Math.max(...namesOf(id, roles).map(deletedAt));
      if (Number.isFinite(until)) theirs.push({ id, until });
    }
  const schema: Schema = { id: "id", until: "time" };
  const users = await engine.load(schema, [batchOf(theirs, schema)]);
  const own = `SELECT l.${ORDINAL}, l.session, r.until FROM ${rows.sql} AS l JOIN ${users.sql} AS r ON l.owner = r.id WHERE l.time IS NULL OR l.time <= r.until`;
  // What they did before they signed in is theirs too.
  const query = `SELECT ${ORDINAL} FROM (${own}) AS own UNION
    SELECT l.${ORDINAL} FROM ${rows.sql} AS l JOIN (SELECT session, max(until) AS until FROM (${own}) AS own GROUP BY session) AS r
    ON l.session = r.session WHERE l.isGuests AND (l.time IS NULL OR l.time <= r.until)`;
  const [{ count }] = await fetchRows<{ count: number }>(engine, `SELECT count(*) AS count FROM (${query})`);
  run.onNote(`Skipped ${counted(count, "row")} of ${counted(theirs.length, "user")} whom a server has deleted.`);
  return `SELECT ${ORDINAL} FROM (${query}) AS deleted`;
}

/** In a log of sessions alone, each user is also the guest of that session. */
export const namesOf = (user: string, roles: FoundRoles): string[] =>
  roles.user === roles.session ? [user, guestId(user)] : [user];

const IMPLIED_TYPE = "purchase";

/** A list model's files get the columns without which a stored view would be a purchase, or a guest's event nobody's. */
function withRolesOf(
  engine: Engine,
  files: readonly InputFile[],
  { roles, arePurchases }: Identity,
  { types, hasGuests }: Survey,
  takesGuests: boolean,
  run: Run,
): { widened: readonly InputFile[]; addedRoles: FoundRoles } {
  const give = nameGiver(files.flatMap(({ names }) => names.map(plainName)));
  const isTyped = arePurchases && [...types].some((type) => knownEventWeight(type) !== PURCHASE);
  const addedRoles = {
    ...(isTyped && { event: give("event") }),
    ...(hasGuests && takesGuests && !roles.session && { session: give("session") }),
  };
  if (isTyped)
    run.onNote(
      "The files have no types, so beside the store's events their rows are purchases. Change with TYPE=FILE.",
    );
  const constants = Object.entries(addedRoles).map(
    ([role, name]) => [name, role === "event" ? IMPLIED_TYPE : null] as const,
  );
  return { widened: files.map((file) => withConstants(engine, file, constants)), addedRoles };
}

/** After a training, so that the bytes of deleted users are in no file. The model is saved by then, so a failure is only told of. */
export async function scrubStores(
  { store: named, plugins }: StorePlugins & { readonly store?: string },
  folders: readonly (string | undefined)[],
  run: Run,
): Promise<void> {
  const beside = folders.flatMap((folder) => (folder ? usualStore(folder) : [])).filter((path) => existsSync(path));
  for (const address of new Set([...(named === undefined ? [] : [named]), ...beside]))
    await withStore(address, (store) => scrubUpgraded(store, run), { plugins }).catch((error) =>
      run.onNote(`A store may still hold the bytes of deleted users, until the next training. ${messageOf(error)}`),
    );
}

async function scrubUpgraded(store: Store, run: Run): Promise<void> {
  await processLists(store);
  await scrubStore(store, run.signal);
  if ((await store.about(topics.changes, 0)).some((entry) => entry.type === "deletion" && "id" in entry))
    throw new RecsmithError(`Start a server of this release on ${store.label} first, which upgrades it.`);
}
