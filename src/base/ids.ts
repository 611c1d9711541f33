import { z } from "zod";

/** Ids are text. A whole number stands for its digits, so 7 is "7" and never "007". */
export type Id = string | number | bigint;

export const idField = z
  .union([z.string(), z.bigint(), z.number()], "expected an id: text or a whole number")
  .refine(
    (id) => typeof id !== "number" || Math.abs(id) <= Number.MAX_SAFE_INTEGER,
    "a number this large has lost digits; pass the id as text",
  )
  .transform(String);

export function indexIds(ids: readonly string[]): Map<string, number> {
  const index = new Map<string, number>();
  for (let place = 0; place < ids.length; place++) index.set(ids[place], place);
  return index;
}

/** What stands in a model's lists for a user who was deleted, or an item that is still to come. No file or event has an empty id. */
export const NOBODY = "";

export function indexNamed(ids: readonly string[]): Map<string, number> {
  const index = indexIds(ids);
  index.delete(NOBODY);
  return index;
}

const GUEST = "session:";

/** A guest goes by their session. */
export const guestId = (session: string): string => GUEST + session;
/** Undefined for an id that is no guest's. */
export const sessionOf = (id: string): string | undefined =>
  id.startsWith(GUEST) ? id.slice(GUEST.length) : undefined;
