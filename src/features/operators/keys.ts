import { z } from "zod";
import { UsageError } from "../../base/errors.ts";
import { spell } from "../../expr/text.ts";
import { type Expr, expectKind, isTextual, type Kind, node, type Textual } from "../../expr/tree.ts";

/** Something to group by. A `number` is not: equal doubles are an accident, so bin it first. */
export type Key = Expr<"id" | "text" | "integer" | "boolean">;
export type KeyList = Expr<"id[]" | "integer[]">;
export type Keys = Key | readonly Key[];

export interface Grouped {
  /** Fit one statistic for each value of these keys. A group that training lacked gets the overall one. */
  readonly by?: Keys;
}

const isKeyKind = (kind: Kind): boolean => isTextual(kind) || kind === "integer" || kind === "boolean";
export const aKey = <K extends Key>(key: K): K =>
  expectKind(key, isKeyKind, "a key (an id, text, an integer or a boolean; bin a number first)");
export const keyText = (key: Key): Textual => (isTextual(aKey(key).kind) ? (key as Textual) : spell(key));

/** An option that holds expressions, whose kinds the operator checks. */
export const exprField = <E>() =>
  z.custom<E>((given) => typeof given === "object" && given !== null, "expected an expression");
export const groupedFields = { by: exprField<Keys>().optional() };

/** One key for each combination of values, nulls included: the parts joined by `|`, with null as `\N`. */
export function cross(...keys: readonly Key[]): Expr<"id"> {
  if (keys.length === 0) throw new UsageError("Expected at least one key.");
  return node("cross", "id", keys.map(aKey));
}

export function oneKey(keys: Keys): Key {
  const list = [keys].flat();
  return list.length === 1 ? aKey(list[0]) : cross(...list);
}
