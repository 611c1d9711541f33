import { z } from "zod";
import { UsageError } from "../../base/errors.ts";
import { mapValues } from "../../base/grouping.ts";
import { parseOptions } from "../../base/options.ts";
import { add, modulo, subtract } from "../../expr/arithmetic.ts";
import { coalesce, isNull, when } from "../../expr/conditions.ts";
import { each } from "../../expr/lists.ts";
import { hashText } from "../../expr/text.ts";
import { type Expr, isList, literal, type Numeric, retyped } from "../../expr/tree.ts";
import { category, type Indicators, isTrainingRow, type VocabularySpec, vocabulary } from "../nodes.ts";
import type { KeyList } from "./keys.ts";
import { aKey, exprField, type Key, type Keys, keyText } from "./keys.ts";
import { stats } from "./stats.ts";

/** The indices that stand for no value of the data. Values start at `first`. */
export const RESERVED = { padding: 0, null: 1, rare: 2, first: 3 } as const;

type Index = Expr<"integer" | "integer[]">;
type IndexOf<Given> = Given extends KeyList ? Expr<"integer[]"> : Expr<"integer">;

const integer = (value: number) => literal(value, "integer");
const plus = (index: Numeric, more: Numeric | number) => retyped(add(index, more), "integer");

function perKey<Result extends "id" | "integer">(value: Key | KeyList, change: (key: Key) => Expr<Result>): Expr {
  return isList(value?.kind ?? "id")
    ? each(value as KeyList, (element) => change(aKey(element)))
    : change(aKey(value as Key));
}

interface VocabularyOptions {
  /** Values that occur less often are rare. Default 1. */
  readonly minCount?: number;
  /** At most this many values are kept, besides the reserved indices. */
  readonly maxSize?: number;
}

const vocabularyFields = { minCount: z.int().min(1).default(1), maxSize: z.int().min(1).optional() };

/** One vocabulary for several columns or lists. Gives the function that turns any of them, or another, into its indices. */
export function sharedVocabulary(
  sources: readonly (Key | KeyList)[],
  options: VocabularyOptions = {},
): <Given extends Key | KeyList>(value: Given) => IndexOf<Given> {
  const limits = parseOptions(z.strictObject(vocabularyFields), options, "options for a vocabulary");
  // Ids are text, so 7 in an integer column and "7" in a list are one value.
  const asText = (key: Key) => keyText(key) as Expr<"id">;
  const texts = parseOptions(z.array(exprField<Key | KeyList>()).min(1), sources, "columns").map((source) =>
    source.kind === "id[]" ? source : perKey(source, asText),
  );
  const field = (name: VocabularySpec["field"], key: Expr = literal(null, "text")) =>
    vocabulary({ ...limits, field: name }, key, texts);
  const indexOf = (key: Key) =>
    when(
      isNull(key),
      integer(RESERVED.null),
      coalesce(plus(field("rank", asText(key)), RESERVED.first - 1), RESERVED.rare),
    );
  const words = [field("rank"), field("count"), field("rare"), field("nulls")];
  return (value) =>
    category(perKey(value, indexOf) as Index, plus(field("size"), RESERVED.first), integer(0), words) as IndexOf<
      typeof value
    >;
}

/** 3 for the commonest value, 4 for the next, and so on; 1 for null, and 2 for a rare or unseen value. 0 is for padding. */
export function categorify<Given extends Key | KeyList>(value: Given, options?: VocabularyOptions): IndexOf<Given> {
  return sharedVocabulary([value], options)(value);
}

/** No value is rare to a hash. */
const FIRST_BUCKET = RESERVED.null + 1;

/** 2 + MD5 modulo `buckets`, or 1 for null. It needs no fitting, and new values spread as old ones do. */
export function hashed<Given extends Key | KeyList>(value: Given, buckets: number): IndexOf<Given> {
  const count = parseOptions(
    z
      .int()
      .min(1)
      .max(2 ** 31),
    buckets,
    "number of buckets",
  );
  const index = perKey(value, (key) =>
    coalesce(plus(modulo(hashText(keyText(key)), count), FIRST_BUCKET), RESERVED.null),
  );
  return category(index as Index, integer(count + FIRST_BUCKET), integer(0)) as IndexOf<Given>;
}

/**
 * How many training rows have this key, or this combination of keys. With `others`, a training row does not count
 * itself, so that a key seen nowhere else gives 0 in training as it will later.
 */
export function countEncode(by: Keys, options: { readonly others?: boolean } = {}): Expr<"integer"> {
  const { others } = parseOptions(
    z.strictObject({ others: z.boolean().optional() }),
    options,
    "options for countEncode",
  );
  const count = stats.count(integer(1), { by });
  return others ? when(isTrainingRow, plus(count, -1), count) : count;
}

function aCategory(index: Index): Index {
  if (index?.op === "category") return index;
  throw new UsageError("Expected the result of categorify or hashed.");
}

/** Moves each field's indices past those of the fields before it, so that all can share one embedding table. */
export function fieldwise<Fields extends Readonly<Record<string, Index>>>(fields: Fields): Fields {
  let next: Numeric = integer(0);
  return mapValues(fields, (field) => {
    const [index, size, own, ...words] = aCategory(field).args as [Index, Numeric, Numeric, ...Expr[]];
    const offset = next;
    next = plus(offset, size);
    return category(perKey(index, (one) => plus(subtract(one as Numeric, own), offset)) as Index, size, offset, words);
  }) as Fields;
}

function indicators(value: Key | KeyList, options?: VocabularyOptions): Indicators {
  const index = value?.op === "category" && !options ? value : categorify(value, options);
  return { op: "indicators", kind: "indicators", args: [index] };
}

/** Outputs NAME_1, NAME_2, …, one for each index that `categorify` would give: 1 for the row's own, and otherwise 0. */
export const oneHot = (value: Key, options?: VocabularyOptions): Indicators => indicators(aKey(value), options);

/** As `oneHot`, with a 1 for each value in the list. */
export const multiHot = (values: KeyList, options?: VocabularyOptions): Indicators => indicators(values, options);
