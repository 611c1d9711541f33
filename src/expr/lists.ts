import { ELEMENT } from "./primitives/lists.ts";
import {
  type Condition,
  column,
  type ElementKind,
  type Expr,
  elementKind,
  expectKind,
  isList,
  type Kind,
  type ListKind,
  node,
} from "./tree.ts";

export type ListOf<K extends Kind> = K extends "id" | "text" ? "id[]" : K extends "integer" ? "integer[]" : "number[]";

function listKind<K extends Kind>(kind: K): ListOf<K> {
  return (kind === "id" || kind === "text" ? "id[]" : kind === "integer" ? "integer[]" : "number[]") as ListOf<K>;
}

const aList = <K extends ListKind>(list: Expr<K>): Expr<K> => expectKind(list, isList, "a list");

/** The values that are not null. */
export const listOf = <K extends Kind>(values: readonly Expr<K>[]): Expr<ListOf<K>> =>
  node("list", listKind(values[0].kind), values);

/** Applies `body` to every element. It may use the element and fitted statistics, but not the rest of the row. */
export function each<K extends ListKind, Result extends Kind>(
  list: Expr<K>,
  body: (element: Expr<ElementKind<K>>) => Expr<Result>,
): Expr<ListOf<Result>> {
  const result = body(column(ELEMENT, elementKind(aList(list).kind)));
  return node("each", listKind(result.kind), [list, result]);
}

/** The mean of the vectors that `body` gives for the elements, as in `each`. Null if it gives none. */
export function meanOver(list: Expr<"id[]">, body: (element: Expr<"id">) => Expr<"number[]">): Expr<"number[]"> {
  return node("each", "number[]", [list, body(column(ELEMENT, "id"))]);
}

/** Whether an `each` is one that `meanOver` made. */
export const givesVectors = ({ args: [, body] }: Expr): boolean => isList(body.kind);

export const lengthOf = (list: Expr<ListKind>): Expr<"integer"> => node("length", "integer", [aList(list)]);

/** From 1, or from -1 at the end. Null past either end. */
export function element<K extends ListKind>(list: Expr<K>, position: number): Expr<ElementKind<K>> {
  return node("element", elementKind(aList(list).kind), [list], position);
}

/** False where either is null. */
export function contains<K extends ListKind>(list: Expr<K>, value: Expr<ElementKind<K>>): Condition {
  return node("contains", "boolean", [aList(list), value]);
}
