import { z } from "zod";
import { parseOptions } from "../../base/options.ts";
import { type Alike, coalesce, equal, or, when } from "../../expr/conditions.ts";
import { element } from "../../expr/lists.ts";
import {
  type Condition,
  type Expr,
  expectKind,
  inHalves,
  isTextual,
  type Kind,
  literal,
  node,
  type Textual,
} from "../../expr/tree.ts";
import { type Key, keyText } from "./keys.ts";

export function isIn<K extends Kind>(value: Expr<K>, choices: readonly NoInfer<Alike<K>>[]): Condition {
  return or(literal(false, "boolean"), ...choices.map((choice) => equal(value, choice)));
}

/** The constant that the table gives for the key, or `otherwise`. */
export function mapping(key: Key, table: Readonly<Record<string, number>>, otherwise?: number): Expr<"number">;
export function mapping(key: Key, table: Readonly<Record<string, string>>, otherwise?: string): Expr<"text">;
export function mapping(key: Key, table: Readonly<Record<string, number | string>>, otherwise?: number | string): Expr {
  const entries = Object.entries(
    parseOptions(
      z.union([z.record(z.string(), z.number()), z.record(z.string(), z.string())], "expected all numbers or all text"),
      table,
      "mapping",
    ),
  );
  const kind = typeof (entries[0]?.[1] ?? otherwise) === "string" ? "text" : "number";
  const cases = entries.map(([name, value]): Expr => when(equal(keyText(key), name), literal(value, kind)));
  return coalesce(cases.length > 0 ? inHalves(cases, coalesce) : literal(null, kind), otherwise ?? null);
}

/** The parts between a separator, as a list. Empty text has no parts. */
export function split(text: Textual, separator: string): Expr<"id[]"> {
  const parts = node(
    "split",
    "id[]",
    [expectKind(text, isTextual, "text")],
    parseOptions(z.string().min(1), separator, "separator"),
  );
  return when(equal(text, ""), literal([], "id[]"), parts);
}

/** One level of a path such as `electronics.audio.headphone`, from 1, or from -1 at the end. Null past either end. */
export function pathPart(path: Textual, level: number, separator = "."): Expr<"id"> {
  return element(
    split(path, separator),
    parseOptions(z.int().refine(Boolean, "levels count from 1, or from -1"), level, "level"),
  );
}
