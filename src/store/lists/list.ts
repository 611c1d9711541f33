// A list as it is logged, and the keys of all that is kept about lists. Both are part of the stored format.

import { randomBytes } from "node:crypto";
import { saltedHash } from "../../base/salted.ts";
import type { Outcome } from "../entries.ts";

/** An event that a list has earned. */
export interface Credit extends Pick<Outcome, "kind" | "revenue"> {
  /** The event's, in the log. */
  readonly position: number;
  /** Neither this nor the revenue is kept in a list that was not for the same person. */
  readonly item?: string;
}

export interface LoggedList {
  readonly id: string;
  readonly time: number;
  /** The end of its attribution window. */
  readonly until: number;
  /** How far the log had been read. */
  readonly position: number;
  /** The user or the guest, as `ownerKey` gives them. */
  readonly owner: string;
  readonly shelf: string;
  readonly kind: string;
  readonly variant: string;
  /** There while the users are shared among variants. */
  readonly experiment?: string;
  /** The items have the ranks after this. */
  readonly offset: number;
  readonly items: readonly string[];
  /** There if slots explore: each item's chance of being where it is, given those above it. */
  readonly probabilities?: readonly number[];
  /** The same for the pages of one list. */
  readonly request?: string;
  credits?: Credit[];
}

const sortable = (time: number): string => Math.max(0, Math.floor(time)).toString(36).padStart(9, "0");

const PROCESS = randomBytes(5).toString("hex");
const SERIALS = 36 ** 4;
let serial = 0;

/** Ids sort by time. A page's shelves have its id, a dot and their place. */
export function newListId(time: number): string {
  serial = (serial + 1) % SERIALS;
  return sortable(time) + serial.toString(36).padStart(4, "0") + PROCESS;
}

export const isListId = (given: unknown): given is string =>
  typeof given === "string" && /^[\da-z]{13}[\da-f]{10}(\.\d{1,2})?$/.test(given);

export const timeOfId = (id: string): number => Number.parseInt(id.slice(0, 9), 36);

/** The owner of a list that was for no user or guest. */
export const ANONYMOUS = "-";

/** A list never has its user's id, but the hash that their deletion will have. */
export const ownerKey = (store: string, owner: string | undefined): string =>
  owner === undefined ? ANONYMOUS : saltedHash(store, owner);

/** Each is a prefix without its last argument, and those by id are also bounds by time. */
export const keys = {
  progress: "progress",
  /** Batches of lists that servers have written, and that are yet to be filed. */
  queued: (id = "") => `queued/${id}`,
  list: (owner: string, id = "") => `list/${owner}/${id}`,
  /** From a list's id to its owner's key: of all lists, and of those with credits. */
  owner: (id = "") => `owner/${id}`,
  credited: (id = "") => `credited/${id}`,
  /** The position of an owner's last deletion. */
  deletion: (owner: string) => `deletion/${owner}`,
  tallies: (hour = "") => `tallies/${hour}`,
  experiment: (experiment = "") => `experiment/${experiment}`,
  participant: (experiment: string, owner = "") => `participant/${experiment}/${owner}`,
  at: sortable,
};
