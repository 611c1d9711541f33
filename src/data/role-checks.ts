// A column's name is only a guess at its role. Here each guess meets the data.

import { RecsmithError } from "../base/errors.ts";
import type { Run } from "../base/run.ts";
import { listed, quoted } from "../base/words.ts";
import type { Engine } from "../engine/engine.ts";
import { fetchRows, fetchSample, select, union } from "../engine/query.ts";
import { isNull, not, or } from "../expr/conditions.ts";
import { spell } from "../expr/text.ts";
import { column, literal } from "../expr/tree.ts";
import { knownEventWeight } from "./event-types.ts";
import { MISSING, withoutMarks } from "./read/cells.ts";
import { wordsOf } from "./read/kinds.ts";
import { EMAIL } from "./read/meanings.ts";
import type { Sheet } from "./read/sheets.ts";
import { findColumn, hasColumn, plainName } from "./read/sheets.ts";
import { textOf, valueReader } from "./read/value.ts";
import type { FoundRoles, Role, Roles, Sought } from "./roles.ts";
import { byNames } from "./roles.ts";

const SAMPLE_CELLS = 200_000;
/** With fewer rows, any column may look like anything by chance. */
const TELLING_ROWS = 30;

interface Checking {
  readonly engine: Engine;
  /** The longest, and a sample of its rows as text, by column. */
  readonly sheet: Sheet;
  readonly sample: ReadonlyMap<string, readonly (string | null)[]>;
  readonly sheets: readonly Sheet[];
  readonly roles: FoundRoles;
  /** The columns that every file has, and that have no role. */
  readonly unused: readonly string[];
}

/** Another column for a role, or none, and why. With `isOpen`, the data does not settle it, and the user is asked. */
type Finding = { readonly column: string | null; readonly reason: string; readonly isOpen?: boolean } | undefined;

export interface Doubts {
  /** What the user has said, which is not checked. */
  readonly given: Roles;
  readonly sought: Sought;
  /** Hears each question. The guess then stands. */
  onDoubt(doubt: string): void;
}

/** Gives the roles that the data corrects. A list as an id is refused whoever chose it. */
export async function checkRoles(
  engine: Engine,
  sheets: readonly Sheet[],
  found: FoundRoles,
  { given, sought, onDoubt }: Doubts,
  run: Run,
): Promise<Roles> {
  const sheet = sheets.reduce((longest, one) => (one.rows > longest.rows ? one : longest));
  const { columns } = await fetchSample(
    engine,
    sheet.table,
    Math.min(5000, Math.max(200, SAMPLE_CELLS / sheet.names.length)),
  );
  const sample = new Map(
    sheet.names.map((name, place) => [
      name,
      Array.from(columns[`c${place}`], (cell) => (cell === null ? null : textOf(cell).trim())),
    ]),
  );
  for (const role of ["user", "item"] as const) checkScalar(sheet, role, found[role], sample);
  const corrections: { [R in Role]?: string | null } = {};
  for (const [role, check] of Object.entries(CHECKS) as [Role, (typeof CHECKS)["item"]][]) {
    if (given[role] !== undefined || ![...sought.needed, ...sought.optional].includes(role)) continue;
    const roles: FoundRoles = Object.fromEntries(
      Object.entries({ ...found, ...corrections }).filter(([, name]) => name !== null),
    );
    const isUsed = (name: string) => Object.values(roles).some((own) => plainName(own) === plainName(name));
    const unused = sheet.names.filter(
      (name) =>
        name !== "" &&
        !isUsed(name) &&
        sheets.every((one) => hasColumn(one, name)) &&
        sheet.names.indexOf(name) === sheet.names.lastIndexOf(name),
    );
    const finding = await check({ engine, sheet, sheets, sample, roles, unused });
    if (finding?.isOpen) onDoubt(finding.reason);
    if (!finding || finding.isOpen) continue;
    run.onNote(`${finding.reason} Change with --columns ${role}=NAME.`);
    corrections[role] = finding.column;
  }
  return corrections;
}

const NESTED = /^\[\s*(["'{].*["'}]|[\d\s,.-]*)\s*\]$|^\{\s*["']?[\w-]+["']?\s*[:=].*\}$/s;

export const isNested = (text: string): boolean => NESTED.test(text);

function checkScalar(sheet: Sheet, role: Role, name: string | undefined, sample: Checking["sample"]): void {
  const cells = cellsOf(sample, name).filter((cell) => cell !== null);
  const nested = cells.filter(isNested);
  if (nested.length <= cells.length / 2) return;
  throw new RecsmithError(
    `Column ${quoted(`${name}`)} of ${sheet.label} cannot be the ${role}: ${quoted(nested.find((cell) => cell.length > 2) ?? nested[0])} is a list or an object, not an id. Export one row for each ${role}, with its id in a column of its own.`,
  );
}

function cellsOf(sample: Checking["sample"], name: string | undefined): readonly (string | null)[] {
  const own =
    name === undefined
      ? undefined
      : ([...sample.keys()].find((one) => one === name) ??
        [...sample.keys()].find((one) => plainName(one) === plainName(name)));
  return (own === undefined ? [] : (sample.get(own) ?? [])).map((cell) =>
    cell === null || MISSING.test(cell) ? null : cell,
  );
}

/** How many rows of all the files have every one of these columns, and how many different combinations they have. */
async function variety({ engine, sheets }: Checking, ...names: string[]): Promise<{ rows: number; distinct: number }> {
  const tables = sheets.map((sheet) => {
    const places = names.map((name) => `c${findColumn(sheet, name)}`);
    const cells = places.map((place) => withoutMarks(spell(column(place, sheet.table.schema[place]))));
    return select(
      engine,
      sheet.table,
      Object.fromEntries(cells.map((cell, at) => [`v${at}`, cell])),
      not(or(literal(false, "boolean"), ...cells.map(isNull))),
    );
  });
  const groups = `SELECT count(*) AS n FROM ${union(tables).sql} GROUP BY ${names.map((_, at) => `v${at}`)}`;
  const [{ rows, count }] = await fetchRows<Record<string, number | null>>(
    engine,
    `SELECT ${engine.dialect.exactSum("n")} AS rows, count(*) AS count FROM (${groups})`,
  );
  return { rows: rows ?? 0, distinct: count ?? 0 };
}

/** Of the sample's rows that share an owner with an earlier one, how many there are, and how many have another value than it. */
function changesWithin(
  { sample }: Checking,
  owner: string | undefined,
  name: string,
): { pairs: number; changes: number } {
  const [owners, cells, firsts] = [cellsOf(sample, owner), cellsOf(sample, name), new Map<string, string>()];
  const counts = { pairs: 0, changes: 0 };
  for (const [row, cell] of cells.entries()) {
    const own = owners[row] ?? null;
    if (own === null || cell === null) continue;
    if (!firsts.has(own)) firsts.set(own, cell);
    else [counts.pairs, counts.changes] = [counts.pairs + 1, counts.changes + Number(firsts.get(own) !== cell)];
  }
  return counts;
}

/** Whether the column says something of the user or the item, and not of the event. */
function isAttribute(checking: Checking, name: string, ...owners: Role[]): boolean {
  return owners.some((role) => {
    const { pairs, changes } = changesWithin(checking, checking.roles[role], name);
    return pairs >= 10 && changes === 0;
  });
}

/** An order's lines often have a key of their own, with a name such as item_id. */
async function checkItem(checking: Checking): Promise<Finding> {
  const { roles, sheets, unused } = checking;
  const cells = cellsOf(checking.sample, roles.item);
  if (roles.item === undefined || new Set(cells).size < 0.95 * cells.length) return undefined;
  const neverRepeats = async (name: string) => {
    const { rows, distinct } = await variety(checking, name);
    return rows >= TELLING_ROWS && distinct >= 0.99 * rows;
  };
  if (!(await neverRepeats(roles.item))) return undefined;
  const fault = `Column ${quoted(roles.item)} never repeats, so it looks like each row's own key`;
  for (const name of byNames(sheets)("item")
    .flat()
    .filter((one) => unused.includes(one)))
    if (!(await neverRepeats(name))) return { column: name, reason: `${fault}, and the item is ${quoted(name)}.` };
  return {
    column: null,
    isOpen: true,
    reason: `${fault}, and nothing can be learnt of an item. Name the right one with --columns item=NAME.`,
  };
}

const PERSON =
  /^(user|customer|cust|visitor|member|client|shopper|buyer|account|person|contact)(unique|external|global|master)?(id|no|nr|num|number|key|code|ref|uuid|hash|login)?$|email(address|hash)?$/;

/** Where no user ever comes back, the column may number orders or visits, and another may name who made them. */
async function checkUser(checking: Checking): Promise<Finding> {
  const { roles, unused, sample } = checking;
  const namesPeople = (name: string) =>
    PERSON.test(plainName(name)) ||
    cellsOf(sample, name).filter((cell) => EMAIL.test(cell ?? "")).length > cellsOf(sample, name).length / 4;
  const [others, visit] = [unused.filter(namesPeople), roles.session ?? roles.time];
  if (roles.user === undefined || visit === undefined || others.length === 0) return undefined;
  const users = (await variety(checking, roles.user)).distinct;
  if ((await variety(checking, roles.user, visit)).distinct > 1.01 * users) return undefined;
  const better: { name: string; covered: number }[] = [];
  for (const name of others) {
    const [people, covered] = [
      (await variety(checking, name)).distinct,
      (await variety(checking, roles.user, name)).distinct,
    ];
    // A yes or a no, such as of "member", names nobody.
    if (covered <= users && people < 0.99 * covered && people > Math.max(3, covered / 100))
      better.push({ name, covered });
  }
  const [best] = better.sort((a, b) => b.covered - a.covered);
  return (
    best && {
      column: best.name,
      reason: `Column ${quoted(roles.user)} has a new value for each order or visit, so the user is ${quoted(best.name)}.`,
    }
  );
}

const TYPE_NAME = /(^|[^a-z])(event|action|interaction|activity|behaviou?r|feedback|verb)s?([^a-z]|$)|^(type|kind)$/;
/** Whether a field of this name holds the event's type, if its values are types. */
export const isTypeName = (name: string): boolean => TYPE_NAME.test(wordsOf(name));

function checkEvent(checking: Checking): Finding {
  if (checking.roles.event !== undefined) return undefined;
  const typed = checking.unused.filter((name) => {
    const values = [...new Set(cellsOf(checking.sample, name))].filter((cell) => cell !== null);
    const weights = values.flatMap((value) => (value.length <= 40 ? (knownEventWeight(value) ?? []) : []));
    return (
      values.length <= 20 &&
      weights.length >= values.length / 2 &&
      new Set(weights).size > 1 &&
      !isAttribute(checking, name, "item", "user")
    );
  });
  const name = typed.find(isTypeName) ?? typed[0];
  if (name === undefined) return undefined;
  const values = listed(
    [...new Set(cellsOf(checking.sample, name))].flatMap((cell) => (cell === null ? [] : quoted(cell))),
  );
  return isTypeName(name)
    ? { column: name, reason: `Column ${quoted(name)} has ${values}, so it is the event's type.` }
    : {
        column: name,
        isOpen: true,
        reason: `Column ${quoted(name)} has ${values}, which look like types of event. If they are, say --columns event=${name}, and if not, turn it off with --columns event=`,
      };
}

const anyOf = (words: string): RegExp => new RegExp(`(^|[^a-z])(${words.replaceAll(" ", "|")})s?([^a-z]|$)`);
const RATED = new RegExp(`rating|${anyOf("star rated? review(ed)?").source}`);
const VALUED = anyOf("score value grade vote note feedback");
const UNRATED = anyOf(
  "hour day weekday week month year position rank count size price age id quantity qty avg average mean total num",
);

const readNumber = valueReader("number");

/** Whether a column has a short scale, and says or looks as if it held ratings. */
function asRating(checking: Checking, name: string): Finding {
  const [cells, types, words] = [
    cellsOf(checking.sample, name),
    cellsOf(checking.sample, checking.roles.event),
    wordsOf(name),
  ];
  const filled = [...cells.keys()].filter((row) => cells[row] !== null);
  const ofRatings = filled.filter((row) => RATED.test(wordsOf(types[row] ?? "")));
  const values = (ofRatings.length > 0 ? ofRatings : filled)
    .map((row) => cells[row])
    .map((cell) => readNumber(cell)) as number[];
  const scale = [...new Set(values)];
  const isStep = (value: unknown) =>
    typeof value === "number" && value >= -1 && value <= 10 && Number.isInteger(2 * value);
  if (scale.length < 2 || !scale.every(isStep) || UNRATED.test(words)) return undefined;
  const top = Math.max(...scale);
  // Ratings lean to the top of their scale, where counts and places lean to the bottom.
  const looksRated =
    values.length >= TELLING_ROWS &&
    scale.length >= 4 &&
    (top === 5 || top === 10) &&
    values.filter((value) => value > 0.6 * top).length > values.length / 2 &&
    !isAttribute(checking, name, "item", "user");
  if (!RATED.test(words) && !VALUED.test(words) && !looksRated) return undefined;
  const seen = `Column ${quoted(name)} runs from ${Math.min(...scale)} to ${top}`;
  // One that never changes for an item may be the shop's own mean.
  if (ofRatings.length === filled.length || (RATED.test(words) && !isAttribute(checking, name, "item")))
    return { column: name, reason: `${seen}, and is the rating.` };
  return {
    column: name,
    isOpen: true,
    reason: `${seen}, as a rating would. If it is one, say --columns rating=${name}, and if not, turn it off with --columns rating=`,
  };
}

/** If ratings went unread, what everyone rated worst would count as liked. */
function checkRating(checking: Checking): Finding {
  if (checking.roles.rating !== undefined) return undefined;
  const findings = checking.unused.flatMap((name) => asRating(checking, name) ?? []);
  const sure = findings.filter(({ isOpen }) => !isOpen);
  if (sure.length < 2) return sure[0] ?? findings[0];
  const names = listed(sure.map(({ column }) => quoted(`${column}`)));
  return {
    column: null,
    isOpen: true,
    reason: `Any of ${names} could be the rating. Choose with --columns rating=NAME.`,
  };
}

/** In a shop, "weight" is often what the item weighs. */
function checkWeight(checking: Checking): Finding {
  const { weight } = checking.roles;
  const isOwn =
    weight !== undefined &&
    plainName(weight) === "weight" &&
    new Set(cellsOf(checking.sample, weight)).size > 1 &&
    isAttribute(checking, weight, "item");
  return isOwn
    ? { column: null, reason: `Column ${quoted(weight)} is the same on all of an item's rows, so it is no quantity.` }
    : undefined;
}

/** In this order, since each goes by those before it. */
const CHECKS: Record<
  "item" | "user" | "event" | "rating" | "weight",
  (checking: Checking) => Finding | Promise<Finding>
> = {
  item: checkItem,
  user: checkUser,
  event: checkEvent,
  rating: checkRating,
  weight: checkWeight,
};
