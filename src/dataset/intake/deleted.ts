// Users who were deleted. Only a salted hash of each id is kept: enough to know it in an old export, and no more.

import { randomUUID } from "node:crypto";
import { groupBy } from "../../base/grouping.ts";
import { saltedHash } from "../../base/salted.ts";
import type { Deletion, Edit } from "../../store/entries.ts";

/** Each with the time of a deletion. What they do after that is a new start. */
export type Deleted = readonly (readonly [salt: string, hash: string, time: number])[];

/** As version 3 of the model folder listed them. */
export function fromPlainIds(users: readonly (readonly [user: string, time: number])[]): Deleted {
  const salt = randomUUID();
  return users.map(([user, time]) => [salt, saltedHash(salt, user), time]);
}

export const deletedIn = (changes: readonly (Edit | Deletion)[]): Deleted =>
  changes.flatMap((entry) => (entry.type === "deletion" ? [[entry.salt, entry.hash, entry.time] as const] : []));

/** Each user's last deletion in any of the lists. */
export function merged(...lists: Deleted[]): Deleted {
  const inOrder = lists.flat().sort(([, , a], [, , b]) => a - b);
  return [...new Map(inOrder.map((one) => [`${one[0]} ${one[1]}`, one])).values()];
}

/** Gives the function from a user to the time of their last deletion, or to minus infinity. */
export function deletionTimes(deleted: Deleted): (user: string) => number {
  const bySalt = [...groupBy(merged(deleted), ([salt]) => salt)].map(
    ([salt, own]) => [salt, new Map(own.map(([, hash, time]) => [hash, time]))] as const,
  );
  return (user) =>
    bySalt.reduce(
      (last, [salt, times]) => Math.max(last, times.get(saltedHash(salt, user)) ?? last),
      Number.NEGATIVE_INFINITY,
    );
}

/** Gives the test for the users whom a training has, since it did not know of their deletion. Undefined if there are none. */
export function unheeded(deleted: Deleted, heeded: Deleted = []): ((user: string) => boolean) | undefined {
  const known = new Set(heeded.map(String));
  const later = deleted.filter((one) => !known.has(String(one)));
  const [laterAt, heededAt] = [later, heeded].map(deletionTimes);
  return later.length > 0 ? (user) => laterAt(user) > heededAt(user) : undefined;
}
