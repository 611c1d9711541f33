// The rules of a list, as users give them and as a model keeps them: plain data.

import { z } from "zod";
import { type Id, idField } from "../../base/ids.ts";

type Plain = string | number | boolean;

/** A value, any of several, or bounds that must all hold. `min` and `max` are themselves inside. */
export type ColumnCondition =
  | Plain
  | readonly Plain[]
  | ({ readonly not?: Plain | readonly Plain[] } & {
      readonly [Bound in "min" | "max" | "above" | "below"]?: number | string;
    });

/** By the catalogue's columns, all of which must hold. `item` is the id. */
export type Where = Readonly<Record<string, ColumnCondition>>;

export interface ListRules {
  /** Only these items. */
  readonly allow?: readonly Id[];
  /** Never these. */
  readonly deny?: readonly Id[];
  /** Only the items that match: `{ in_stock: true, category: ["mugs", "pots"], price: { max: 20 } }`. */
  readonly where?: Where | readonly Where[];
  /** The score of the items that match is multiplied by `by`. */
  readonly boost?: readonly { readonly where: Where; readonly by: number }[];
  /** These come first, in this order, wherever they are eligible. */
  readonly pin?: readonly Id[];
  /** At most so many items with one value of a column: `{ brand: 2 }`. */
  readonly atMost?: Readonly<Record<string, number>>;
  /** From 0 to 1: how much an item loses for being like one above it. */
  readonly diversity?: number;
  /** From 0 to 1: how much it loses for being popular. */
  readonly novelty?: number;
}

const plain = z.union([z.string(), z.number(), z.boolean()]);
const values = z.union([plain, z.array(plain)]);
const bound = z.union([z.number(), z.string()]).optional();
const bounds = z.strictObject({ not: values.optional(), min: bound, max: bound, above: bound, below: bound });
const where = z.record(
  z.string(),
  z.union([values, bounds], "expected a value, a list of values, or some of not, min, max, above and below"),
);
const dial = z.number().min(0).max(1).optional();

export const ruleFields = {
  allow: z.array(idField).optional(),
  deny: z.array(idField).optional(),
  where: z.preprocess((given) => [given].flat(), z.array(where)).optional(),
  boost: z.array(z.strictObject({ where, by: z.number().min(1e-6).max(1e6) })).optional(),
  pin: z.array(idField).optional(),
  atMost: z.record(z.string(), z.int().min(1)).optional(),
  diversity: dial,
  novelty: dial,
};

export type ParsedRules = z.output<z.ZodObject<typeof ruleFields>>;

/** The rules among some options. */
export function rulesIn(options: ParsedRules): ParsedRules {
  return Object.fromEntries(
    Object.entries(options).filter(([name, value]) => name in ruleFields && value !== undefined),
  );
}

export function itemsNamed({ allow = [], deny = [], pin = [], boost = [] }: ListRules): string[] {
  const boosted = boost.flatMap(({ where: { item } }) =>
    typeof item === "object" && !("length" in item) ? [] : (item ?? []),
  );
  return [...allow, ...deny, ...pin, ...boosted].map(String);
}
