// What a caller may ask of a list.

import { z } from "zod";
import { RecsmithError } from "../../base/errors.ts";
import { type Id, idField } from "../../base/ids.ts";
import { listed, quoted } from "../../base/words.ts";
import { plainName } from "../../data/read/sheets.ts";
import { type Moment, momentField } from "../../data/splits.ts";
import type { Lists, Wish } from "./lists.ts";
import { noteUnknown } from "./lists.ts";
import { itemsNamed, type ListRules, ruleFields } from "./rules/rules.ts";
import { checkPins } from "./rules/selection.ts";

interface Listing extends ListRules {
  /** Default 10. */
  readonly n?: number;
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

export interface RecommendRequest extends ListOptions, Noted {
  readonly user?: Id;
  /** Items that the person has just liked, the latest last, added to whatever the model holds of `user`. Unknown ones are ignored. */
  readonly history?: readonly Id[];
  /** The person's values in the columns of the table of users, in place of any that it has for `user`. */
  readonly attributes?: Readonly<Record<string, unknown>>;
  /** Only items whose text matches this are listed. */
  readonly query?: string;
}

export interface RankRequest extends Omit<RecommendRequest, "query"> {
  /** The items to put in order. By default all come back, the seen ones too. */
  readonly items: readonly Id[];
}

export interface SimilarRequest extends Listing, Noted {
  readonly item: Id | readonly Id[];
  /** Items that are `alike`, which is the default, or that go `together` with these in a session or an order. */
  readonly kind?: "alike" | "together";
}

const values = z.record(z.string(), z.unknown()).optional();
const listingFields = { ...ruleFields, n: z.int().min(1).default(10) };
export const listFields = {
  ...listingFields,
  newOnly: z.boolean().optional(),
  explain: z.boolean().optional(),
  at: momentField.optional(),
  context: values,
};
export type ParsedListOptions = z.output<z.ZodObject<typeof listFields>>;

export const recommendRequest = z.strictObject({
  ...listFields,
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
  item: z.preprocess((given) => [given].flat(), z.array(idField).min(1)),
  kind: z.enum(["alike", "together"]).default("alike"),
});

/** `latest` is the time of the last event since training. */
export function wishOf(
  lists: Lists,
  request: ParsedListOptions & Noted & { readonly history?: readonly string[] },
  latest = Number.NEGATIVE_INFINITY,
): Wish {
  const { onNote, history = [], n, newOnly, explain, at, context, allow, deny, where } = request;
  const last = Math.max(lists.world.now() - 1, latest);
  checkPins(lists.world, request);
  if (at !== undefined && !(at > last))
    throw new RecsmithError(
      Number.isNaN(last)
        ? "The model's log has no times, so a list cannot be for one."
        : `The model has events up to ${new Date(last).toISOString()}, so a list can only be for a later time.`,
    );
  const inputs = lists.reranker?.candidates.planned?.inputs ?? [];
  const unknown = Object.keys(context ?? {}).filter((name) => !inputs.map(plainName).includes(plainName(name)));
  if (unknown.length > 0)
    throw new RecsmithError(
      `The model reads no context ${listed(unknown.map(quoted))}. It takes the inputs of its --config: ${listed(inputs.map(quoted)) || "none"}.`,
    );
  noteUnknown(lists.world, [...history, ...itemsNamed({ ...request, pin: [] })], request);
  return {
    onNote,
    n,
    newOnly,
    explain,
    at,
    context,
    selection: lists.selection(request),
    admits: (id) => !where?.length && !deny?.includes(id) && (allow?.includes(id) ?? true),
  };
}
