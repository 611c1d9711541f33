// What a caller may ask of a list.

import { z } from "zod";
import { type Id, idField } from "../base/ids.ts";
import { type Moment, momentField } from "../dataset/splits.ts";
import { type ListRules, ruleFields } from "./rules/rules.ts";

interface Listing extends ListRules {
  /** Default 10. */
  readonly n?: number;
}

interface Paging {
  /** How many items came on earlier pages. */
  readonly offset?: number;
  /** The catalogue's columns to give with each item, as its `fields`. */
  readonly fields?: readonly string[];
}

export interface ListOptions extends Listing {
  /** Leaves out seen items, even if the model was trained with `repeats`. */
  readonly newOnly?: boolean;
  /** Adds `because` and `features` to each item. */
  readonly explain?: boolean;
  /** When the list is for. Default: just after the model's last event, which is also the earliest. */
  readonly at?: Moment;
  /** Values for those inputs of the config's plan that are not the user, the item or the time. */
  readonly context?: Readonly<Record<string, unknown>>;
}

interface Noted {
  /** Hears of unknown items, and of pins that a rule took away. */
  readonly onNote?: (note: string) => void;
}

export interface RecommendRequest extends ListOptions, Paging, Noted {
  readonly user?: Id;
  /** Items that the user has just had, the latest last, added to whatever the model holds of `user`. Unknown ones are ignored. */
  readonly history?: readonly Id[];
  /** The user's values in the columns of the table of users, in place of any that it has for `user`. */
  readonly attributes?: Readonly<Record<string, unknown>>;
  /** Only items whose text matches this are listed. */
  readonly query?: string;
}

export interface RankRequest extends Omit<RecommendRequest, "query"> {
  /** The items to put in order. By default all come back, the seen ones too. */
  readonly items: readonly Id[];
}

export interface SimilarRequest extends Listing, Paging, Noted {
  /** Leaves out what this user has seen, and favours what suits them. */
  readonly user?: Id;
  readonly item: Id | readonly Id[];
  /** Items that are `alike`, which is the default, or that go `together` with these in a session or an order. */
  readonly kind?: "alike" | "together";
}

export const DEFAULT_LENGTH = 10;

const values = z.record(z.string(), z.unknown()).optional();
const listingFields = { ...ruleFields, n: z.int().min(1).default(DEFAULT_LENGTH) };
export const listFields = {
  ...listingFields,
  newOnly: z.boolean().optional(),
  explain: z.boolean().optional(),
  at: momentField.optional(),
  context: values,
};
export const fieldsField = z.array(z.string()).max(100).optional();
const pagingFields = { offset: z.int().min(0).optional(), fields: fieldsField };
export type ParsedListOptions = z.output<z.ZodObject<typeof listFields & typeof pagingFields>>;

export const recommendRequest = z.strictObject({
  ...listFields,
  ...pagingFields,
  user: idField.optional(),
  history: z.array(idField).optional(),
  attributes: values,
  query: z.string().max(1000).optional(),
});

export const rankRequest = recommendRequest
  .omit({ query: true })
  .extend({ items: z.array(idField).min(1), n: z.int().min(1).optional() });

export const similarRequest = z.strictObject({
  ...listingFields,
  ...pagingFields,
  user: idField.optional(),
  item: z.preprocess((given) => [given].flat(), z.array(idField).min(1)),
  kind: z.enum(["alike", "together"]).default("alike"),
});
