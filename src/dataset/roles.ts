// Which column plays which part in an event.

import { RecsmithError } from "../base/errors.ts";
import { columnOption, option } from "../base/option-names.ts";
import type { Run } from "../base/run.ts";
import { listed, quoted } from "../base/words.ts";
import type { Engine } from "../engine/engine.ts";
import { fetchRows } from "../engine/query.ts";
import type { Kind } from "../expr/tree.ts";
import { SPELT_DATE } from "../io/formats/dates.ts";
import {
  type ColumnRef,
  findColumn,
  type InputFile,
  isHeaderless,
  labelOf,
  openFiles,
  plainName,
  TYPE_COLUMN,
} from "../io/input-files.ts";
import { describeShape } from "../io/log-shapes.ts";
import type { Source } from "../io/source.ts";
import { knownEventWeight } from "./event-types.ts";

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

const words = (text: string): string[] => text.split(" ");
const ids = (things: string): string[] => words(things).map((thing) => `${thing}id`);
const USER_WORDS = "user customer visitor member client shopper buyer reviewer listener reader";
const THINGS = "item product movie article artist song track book video game recipe listing content";

/** In tiers: `product_id` is a better guess than `product`, which may be a title. */
const USUAL_NAMES: Readonly<Record<Role, readonly (readonly string[])[]>> = {
  user: [
    ["userid"],
    [...ids(USER_WORDS), "uid"],
    words(USER_WORDS),
    words("accountid userpseudoid anonymousid username"),
  ],
  item: [["itemid"], ids(THINGS), words("sku skuid stockcode productcode itemcode asin isbn iid"), words(THINGS)],
  time: [
    words("timestamp eventtime eventtimestamp datetime ts unixtime unixreviewtime"),
    words("date eventdate invoicedate orderdate purchasedate transactiondate ordertime orderedat purchasedat"),
    words("time createdat occurredat"),
  ],
  event: [
    words("eventtype eventname actiontype interactiontype behaviortype behaviourtype"),
    words("event action interaction behavior behaviour"),
  ],
  rating: [words("rating stars overall")],
  weight: [
    words("quantity qty plays playcount"),
    words("qtyordered quantityordered quantitypurchased lineitemquantity itemquantity productquantity orderquantity"),
    words("weight count"),
  ],
  session: [
    words("sessionid usersession session visitid"),
    words("orderid invoiceno invoiceid invoice ordernumber basketid transactionid"),
  ],
  label: [["label"], words("click clicked isclick target converted conversion purchased bought y")],
  known: [["knownat"]],
  query: [words("queryid qid searchid requestid")],
  position: [["position"], words("displayposition listposition resultposition pos rank slot")],
  id: [words("rowid eventid impressionid")],
};

export const usualNames = (role: Role): string[] => USUAL_NAMES[role].flat();

/** Opens a source whose header, if it has one, is likely to hold the roles' usual names or the `known` ones. */
export function openWithRoles(
  engine: Engine,
  source: Source,
  {
    columns,
    header,
    mayBeEmpty,
  }: { readonly columns?: Roles; readonly header?: boolean; readonly mayBeEmpty?: boolean },
  run: Run,
  known: readonly string[] = [],
): Promise<InputFile[]> {
  const given = [...Object.values(columns ?? {}), ...known].flatMap((name) =>
    typeof name === "string" ? plainName(name) : [],
  );
  const expected = new Set([...Object.values(USUAL_NAMES).flat(2), ...given]);
  return openFiles(engine, source, { header, mayBeEmpty, isExpected: (name) => expected.has(plainName(name)) }, run);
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
  { needed, optional, isLog = needed.includes("item") }: Sought & { isLog?: boolean },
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
    isHeaderless(first) && isLog ? await byValues(engine, first, needed.includes("rating")) : byNames(files);
  for (const role of sought.filter((open) => given[open] === undefined)) {
    const free = (name: string) => !Object.values(roles).includes(name);
    const names =
      candidates(role)
        .map((tier) => tier.filter(free))
        .find(({ length }) => length > 0) ?? [];
    if (names.length > 1) {
      onDoubt(
        `Any of ${listed(names.map(quoted))} in ${labelOf(files)} could be the ${role}. Choose with ${columnOption(role)}.`,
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
      `No ${role} column was found in ${first.label}, which has ${listed(first.names.map(quoted))}. Name it with ${columnOption(role)}.`,
    );
  }
  if (roles.user !== undefined && roles.user === roles.item)
    throw new RecsmithError(`Column ${quoted(`${roles.user}`)} cannot be both the user and the item.`);
  return roles;
}

/** The columns that could have a role, in tiers from the likeliest. */
type NamesByRank = (role: Role) => string[][];

export function byNames(files: readonly InputFile[]): NamesByRank {
  // Files may spell one column in different ways, but two spellings in one file are two columns.
  const spellings = (usual: string) =>
    new Set(
      files.map(({ names }) => names.filter((name) => plainName(name) === usual)).find(({ length }) => length > 0),
    );
  const isFolder = (name: string) => Boolean(files[0].partitions?.includes(name));
  return (role) => {
    const tiers = USUAL_NAMES[role].map((tier) => tier.flatMap((usual) => [...spellings(usual)]));
    // A folder's date is coarser than the time that the rows have themselves.
    return [false, true].flatMap((wanted) => tiers.map((tier) => tier.filter((name) => isFolder(name) === wanted)));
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
