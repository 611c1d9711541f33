// The kinds of list that a page is made of, and named shelves as a config gives them.

import { z } from "zod";
import { plainName } from "../io/input-files.ts";
import { fieldsField } from "./options.ts";
import { type ListRules, ruleFields } from "./rules/rules.ts";

const SHELF_KINDS = ["for-you", "similar", "together", "trending", "recently-viewed", "buy-again"] as const;
export type ShelfKind = (typeof SHELF_KINDS)[number];

export interface Shelf extends ListRules {
  /** Default: the kind that it is named after, or else "for-you". */
  readonly kind?: ShelfKind;
  readonly n?: number;
  /** The catalogue's columns to give with each item. */
  readonly fields?: readonly string[];
}

export const kindNamed = (name: string): ShelfKind | undefined =>
  SHELF_KINDS.find((kind) => plainName(kind) === plainName(name));

export const shelfName = z.string().min(1).max(64);
export const shelfFields = {
  ...ruleFields,
  kind: z.enum(SHELF_KINDS).optional(),
  n: z.int().min(1).max(1000).optional(),
  fields: fieldsField,
};
export const shelvesField = z.record(shelfName, z.strictObject(shelfFields)).optional();
export type ParsedShelves = NonNullable<z.output<typeof shelvesField>>;
