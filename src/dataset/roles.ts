// Which column plays which part in an event.

import { RecsmithError } from "../base/errors.ts";
import { madeOnce } from "../base/lazy.ts";
import { option } from "../base/option-names.ts";
import type { Run } from "../base/run.ts";
import { listed, quoted } from "../base/words.ts";
import type { Engine } from "../engine/engine.ts";
import { fetchRows } from "../engine/query.ts";
import type { Kind } from "../expr/tree.ts";
import { SPELT_DATE } from "../io/formats/dates.ts";
import {
  type ColumnRef,
  findColumn,
  hasColumn,
  type InputFile,
  isHeaderless,
  labelOf,
  openFiles,
  plainName,
  scalarNames,
  TYPE_COLUMN,
} from "../io/input-files.ts";
import { describeShape } from "../io/log-shapes.ts";
import type { Source } from "../io/source.ts";
import { knownEventWeight } from "./event-types.ts";
import { withRowForEachItem } from "./item-lists.ts";
import { ALL_USUAL_NAMES, tiersAmong } from "./role-names.ts";
import { withSameRoles } from "./same-roles.ts";

export const ROLE_KINDS = {
  user: "id",
  item: "id",
  time: "time",
  event: "text",
  rating: "number",
  weight: "number",
  session: "id",
  label: "boolean",
  known: "time",
  query: "text",
  position: "number",
  id: "id",
} as const satisfies Record<string, Kind>;

export type Role = keyof typeof ROLE_KINDS;
export const ROLES = Object.keys(ROLE_KINDS) as Role[];

/** The column that has each role. Null says that none has. */
export type Roles = { readonly [R in Role]?: ColumnRef | null };
export type FoundRoles = { readonly [R in Role]?: string };

/**
 * Opens a source whose header, if it has one, is likely to hold the roles' usual names or the `known` ones. A list of items
 * gives a row for each, and all the files get one name for each role. `earlier` are a model's roles.
 */
export async function openWithRoles(
  engine: Engine,
  source: Source,
  {
    columns,
    header,
    mayBeEmpty,
  }: { readonly columns?: Roles; readonly header?: boolean; readonly mayBeEmpty?: boolean },
  run: Run,
  known: readonly string[] = [],
  earlier?: FoundRoles,
): Promise<InputFile[]> {
  const given = [...Object.values(columns ?? {}), ...Object.values(earlier ?? {}), ...known].flatMap((name) =>
    typeof name === "string" ? plainName(name) : [],
  );
  const expected = new Set([...ALL_USUAL_NAMES, ...given]);
  const isExpected = (name: string) => expected.has(plainName(name));
  const files = await openFiles(engine, source, { header, mayBeEmpty, isExpected }, run);
  const item = columns?.item === undefined ? earlier && (earlier.item ?? null) : columns.item;
  const rows: InputFile[] = [];
  for (const file of files) rows.push(await withRowForEachItem(engine, file, item, run));
  return withSameRoles(engine, rows, { ...earlier, ...columns }, run);
}

export function describeRoles(roles: FoundRoles): string {
  const pairs = ROLES.filter((role) => role in roles).map((role) => `${role}=${roles[role]}`);
  return `Columns: ${pairs.join(", ")}. Change with ${option("columns")}.`;
}

export interface Sought {
  readonly needed: readonly Role[];
  readonly optional: readonly Role[];
}

/** Completes what the user said with the usual names or, without a header, with what the values look like. */
export async function findRoles(
  engine: Engine,
  files: readonly InputFile[],
  given: Roles,
  {
    needed,
    optional,
    isLog = needed.includes("item"),
    givenBy = "columns",
  }: Sought & { isLog?: boolean; givenBy?: string },
  onDoubt = (doubt: string): void => {
    throw new RecsmithError(doubt);
  },
): Promise<FoundRoles> {
  const sought = ROLES.filter((role) => needed.includes(role) || optional.includes(role));
  const [first] = files;
  const roles: { [R in Role]?: string } = {};
  for (const role of sought) {
    const wanted = given[role];
    if (wanted !== undefined && wanted !== null) roles[role] = first.names[findColumn(first, wanted)];
  }
  const candidates =
    isHeaderless(first) && isLog ? await byValues(engine, first, needed.includes("rating")) : byNames(files, isLog);
  for (const role of sought.filter((open) => given[open] === undefined)) {
    const free = (name: string) => !Object.values(roles).includes(name);
    // Beside types of event, a nested rating is as likely the product's own.
    const suits = (name: string) => role !== "rating" || !roles.event || !first.nesting?.fields.has(name);
    const names =
      candidates(role)
        .map((tier) => tier.filter(free).filter(suits))
        .find(({ length }) => length > 0) ?? [];
    if (names.length > 1) {
      onDoubt(
        `Any of ${listed(names.map(quoted))} in ${labelOf(files)} could be the ${role}. Choose with ${option(givenBy, { [role]: "NAME" })}.`,
      );
    }
    if (names.length === 1) roles[role] = names[0];
  }
  const mayLackItems = isLog && !roles.label && given.item === undefined && (!roles.item || isHeaderless(first));
  const shape = mayLackItems && (await describeShape(engine, first, Boolean(roles.user ?? roles.session)));
  if (shape) onDoubt(shape);
  // A log of visits alone: each is taken for a user.
  if (sought.includes("user") && isLog && given.user === undefined && roles.session !== undefined)
    roles.user ??= roles.session;
  // Outside a log of impressions, a "rank" or a "slot" is a feature like any other.
  const isShown = roles.label && (roles.query || (roles.item && plainName(roles.position ?? "") === "position"));
  if (given.position === undefined && !isShown) delete roles.position;
  for (const role of needed) {
    if (roles[role] !== undefined) continue;
    throw new RecsmithError(
      `No ${role} column was found in ${first.label}, which has ${listed(first.names.map(quoted))}. Name it with ${option(givenBy, { [role]: "NAME" })}.`,
    );
  }
  if (roles.user !== undefined && roles.user === roles.item)
    throw new RecsmithError(`Column ${quoted(`${roles.user}`)} cannot be both the user and the item.`);
  return roles;
}

/** The columns that could have a role, in tiers from the likeliest. */
type NamesByRank = (role: Role) => string[][];

export function byNames(files: readonly InputFile[], isLog = true): NamesByRank {
  // Files may spell one column in different ways, but two spellings in one file are two columns.
  const firsts = new Map<string, InputFile>();
  const names = files.flatMap((file) =>
    scalarNames(file).filter((name) => madeOnce(firsts, plainName(name), () => file) === file),
  );
  // A folder's date is coarser than the time that the rows have themselves. Last comes a column that some files lack.
  const standingOf = (name: string) =>
    files.every((file) => hasColumn(file, name)) ? Number(Boolean(files[0].partitions?.includes(name))) : 2;
  return (role) => {
    const tiers = tiersAmong([...new Set(names)], role, isLog);
    return [0, 1, 2].flatMap((standing) => tiers.map((tier) => tier.filter((name) => standingOf(name) === standing)));
  };
}

/** Logs without a header follow one custom: user, item, then a rating or a count, with a time somewhere after. */
async function byValues(engine: Engine, file: InputFile, isRated: boolean): Promise<NamesByRank> {
  const sample = await fetchRows(engine, `SELECT * FROM ${file.table.sql} LIMIT 10000`);
  const looks = file.names.map((name, place) =>
    name === TYPE_COLUMN
      ? "event"
      : lookOf(
          place,
          sample.flatMap((row) => (row[`c${place}`] as string | null) ?? []),
        ),
  );
  if (isRated && looks[2] === "weight") looks[2] = "rating";
  return (role) => [file.names.filter((_, place) => looks[place] === role)];
}

function lookOf(place: number, cells: readonly string[]): Role | undefined {
  if (place < 2) return place === 0 ? "user" : "item";
  const mostly = (test: (cell: string) => boolean) => cells.filter(test).length > cells.length / 2;
  if (mostly((cell) => /^\d{4}-\d\d-\d\d|^(\d{9,10}|\d{12,13})(\.\d+)?$/.test(cell) || SPELT_DATE.test(cell)))
    return "time";
  if (mostly((cell) => knownEventWeight(cell) !== undefined)) return "event";
  const numbers = cells.map((cell) => Number(cell.replace(",", "."))).filter(Number.isFinite);
  if (place > 2 || numbers.length <= cells.length / 2) return undefined;
  // Counts pile up at 1. Ratings stay within a short scale and lean to its top.
  return Math.max(...numbers) <= 10 && numbers.filter((number) => number === 1).length < numbers.length / 3
    ? "rating"
    : "weight";
}
