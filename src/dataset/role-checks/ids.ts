// Whether the user and the item are who and what they seem.

import { RecsmithError } from "../../base/errors.ts";
import { columnOption } from "../../base/option-names.ts";
import { quoted } from "../../base/words.ts";
import { type InputFile, plainName, rowCount } from "../../io/input-files.ts";
import { anonymousAmong } from "../role-names.ts";
import { byNames, type Role } from "../roles.ts";
import { type Checking, cellsOf, type Finding, TELLING_ROWS, variety } from "./evidence.ts";

const NESTED = /^\[\s*(["'{].*["'}]|[\d\s,.-]*)\s*\]$|^\{\s*["']?[\w-]+["']?\s*[:=].*\}$/s;

export const isNested = (text: string): boolean => NESTED.test(text);

export function checkScalar(file: InputFile, role: Role, name: string | undefined, sample: Checking["sample"]): void {
  const cells = cellsOf(sample, name).filter((cell) => cell !== null);
  const nested = cells.filter(isNested);
  if (nested.length <= cells.length / 2) return;
  throw new RecsmithError(
    `Column ${quoted(`${name}`)} of ${file.label} cannot be the ${role}: ${quoted(nested.find((cell) => cell.length > 2) ?? nested[0])} is a list or an object, not an id. Export one row for each ${role}, with its id in a column of its own.`,
  );
}

/** An order's lines often have a key of their own, with a name such as item_id. */
export async function checkItem(checking: Checking): Promise<Finding> {
  const { roles, files, unused } = checking;
  const cells = cellsOf(checking.sample, roles.item);
  if (roles.item === undefined || new Set(cells).size < 0.95 * cells.length) return undefined;
  const neverRepeats = async (name: string) => {
    const { rows, distinct } = await variety(checking, name);
    return rows >= TELLING_ROWS && distinct >= 0.99 * rows;
  };
  if (!(await neverRepeats(roles.item))) return undefined;
  const fault = `Column ${quoted(roles.item)} never repeats, so it looks like each row's own key`;
  for (const name of byNames(files)("item")
    .flat()
    .filter((one) => unused.includes(one)))
    if (!(await neverRepeats(name))) return { column: name, reason: `${fault}, and the item is ${quoted(name)}.` };
  return {
    column: null,
    isOpen: true,
    reason: `${fault}, and nothing can be learnt of an item. Name the right one with ${columnOption("item")}.`,
  };
}

const WHO = "user|customer|cust|visitor|member|client|shopper|buyer|person|contact";
/** Names that are of one person, whatever else the log has, and those that could be of a company or a household. */
const PERSON = new RegExp(
  `^(${WHO})(unique|external|global|master)(id|key)?$|^(${WHO}|billing)?e?mail(address|hash)?$`,
);
const ACCOUNT = new RegExp(`^(${WHO}|account)(id|no|nr|num|number|key|code|ref|uuid|hash|login)?$`);

/** Where no user ever comes back, the column may number orders or visits, and another may name who made them. */
export async function checkUser(checking: Checking): Promise<Finding> {
  const { roles, unused } = checking;
  const email = unused.find((name) => /^(billing|billingaddress|customer)?email/.test(plainName(name)));
  const cells = cellsOf(checking.sample, roles.user);
  const zeros = cells.filter((cell) => cell === "0").length;
  const emails = new Set(cellsOf(checking.sample, email).filter((cell, row) => cell !== null && cells[row] === "0"));
  if (email !== undefined && zeros > 0 && emails.size > 1)
    return {
      column: email,
      reason: `Column ${quoted(`${roles.user}`)} is 0 for every guest, so the user is ${quoted(email)}.`,
    };
  const customer = unused.find((name) => /^(customer|buyer)id$/.test(plainName(name)));
  if (roles.user !== undefined && customer !== undefined) {
    const named = (await variety(checking, roles.user)).rows;
    if (2 * named < (await variety(checking, customer)).rows)
      return {
        column: customer,
        reason: `Column ${quoted(roles.user)} is empty in most rows that have a customer, so the user is ${quoted(customer)}.`,
      };
  }
  const others = unused.filter(
    (name) => PERSON.test(plainName(name)) || (roles.user === roles.session && ACCOUNT.test(plainName(name))),
  );
  const visit = roles.session ?? roles.time;
  if (roles.user === undefined || others.length === 0) return undefined;
  const users = (await variety(checking, roles.user)).distinct;
  if (visit !== undefined && (await variety(checking, roles.user, visit)).distinct > 1.01 * users) return undefined;
  const better: { name: string; covered: number }[] = [];
  for (const name of others) {
    const owners = (await variety(checking, name)).distinct;
    const covered = (await variety(checking, roles.user, name)).distinct;
    // A yes or a no, such as of "member", names nobody.
    if (covered <= users && owners < 0.99 * covered && owners > Math.max(3, covered / 100))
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

const ORDER = /^(name|order|ordername|ordernumber|orderno|incrementid|number|id)$/;

/** An anonymous id stands in where the user's is empty. And an order's number may have any name, as it has "Name" at Shopify. */
export async function checkSession(checking: Checking): Promise<Finding> {
  const { roles, unused, files } = checking;
  if (roles.user === undefined || roles.label !== undefined) return undefined;
  let best: { name: string; guests: number } | undefined;
  for (const name of anonymousAmong(unused)) {
    const guests = (await variety(checking, name)).rows - (await variety(checking, name, roles.user)).rows;
    if (!best || guests > best.guests) best = { name, guests };
  }
  // A device's id beside a user's on every row says nothing that a session would.
  if (best && (best.guests > 0 || (roles.session === undefined && /anonymous|pseudo/.test(plainName(best.name)))))
    return {
      column: best.name,
      reason: `Column ${quoted(best.name)} stands in where ${quoted(roles.user)} is empty, so it is the session.`,
    };
  if (roles.session !== undefined || roles.time === undefined) return undefined;
  for (const name of unused.filter((one) => ORDER.test(plainName(one)))) {
    const { rows, distinct } = await variety(checking, name);
    const isOrder =
      rows === rowCount(files) &&
      distinct < 0.95 * rows &&
      (await variety(checking, name, roles.time)).distinct <= distinct &&
      (await variety(checking, name, roles.user)).distinct <= distinct &&
      (await variety(checking, name, `${roles.item}`)).distinct > distinct;
    if (isOrder)
      return {
        column: name,
        reason: `Rows with the same ${quoted(name)} have one user and one time, so it is the order, and so the session.`,
      };
  }
  return undefined;
}
