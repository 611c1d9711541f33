// Which user a session of the training files belongs to, for a server that meets the same session again. Only its hash is kept.

import { hash } from "node:crypto";
import { range } from "../base/grouping.ts";
import { countAtMost } from "../base/sorted.ts";

/** By ascending hash, the user's number in the model. */
export type SignIns = { readonly hashes: Float64Array; readonly users: Int32Array };

/** Of a guest's id, and its user's. */
export type SignIn = Readonly<Record<"source" | "target", string>>;

const hashOf = (guest: string): number => Number.parseInt(hash("sha256", guest).slice(0, 13), 16);

export function packSignIns(all: readonly SignIn[], userIndex: ReadonlyMap<string, number>): SignIns {
  const known = all.filter(({ target }) => userIndex.has(target));
  const hashes = Float64Array.from(known, ({ source }) => hashOf(source));
  const order = range(known.length).sort((a, b) => hashes[a] - hashes[b]);
  return {
    hashes: Float64Array.from(order, (place) => hashes[place]),
    users: order.map((place) => userIndex.get(known[place].target) as number),
  };
}

/** -1 if the files had no user with that guest's session. */
export function signedInAs({ hashes, users }: SignIns, guest: string): number {
  const own = hashOf(guest);
  const place = countAtMost(hashes, own) - 1;
  return hashes[place] === own ? users[place] : -1;
}
