// The rules of a list, as flags.

import { type Command, InvalidArgumentError } from "commander";
import type { ListRules, Where } from "../index.ts";
import { list, number, pairs } from "./flags.ts";

const BOUNDS = { "<=": "max", ">=": "min", "<": "below", ">": "above" } as const;

/** `price<20`, `brand!=Acme`, `category=mugs|pots` */
function condition(text: string): Where {
  const [, name, operator, value] = /^([^=!<>]+)(!=|<=|>=|=|<|>)(.+)$/s.exec(text)?.map((part) => part.trim()) ?? [];
  if (!name) throw new InvalidArgumentError("Expected a column, one of = != < <= > >=, and a value.");
  const choices = value.split("|").map((choice) => choice.trim());
  if (operator === "=") return { [name]: choices };
  return { [name]: operator === "!=" ? { not: choices } : { [BOUNDS[operator as keyof typeof BOUNDS]]: value } };
}

/** `brand=Acme:2`, or for one item `85123A:2` */
function boost(text: string): NonNullable<ListRules["boost"]>[number] {
  const [, which, by] = /^(.+):([^:]+)$/s.exec(text) ?? [];
  if (!which) throw new InvalidArgumentError("Expected a condition or an item, a colon, and a factor: brand=Acme:2.");
  return { where: /[=<>]/.test(which) ? condition(which) : { item: which }, by: number(by) };
}

const each =
  <Parsed>(parse: (text: string) => Parsed) =>
  (text: string, earlier: readonly Parsed[] = []): Parsed[] => [...earlier, ...list(text).map(parse)];

export function withRuleFlags(command: Command): Command {
  return command
    .option("--allow <item,...>", "only these items", list)
    .option("--deny <item,...>", "never these", list)
    .option("--where <condition,...>", 'only items that match, such as "in_stock=true,price<20"', each(condition))
    .option("--boost <condition:factor,...>", "multiply some items' scores, such as brand=Acme:2", each(boost))
    .option("--pin <item,...>", "put these first", list)
    .option("--at-most <column=count,...>", "so many for each value, such as brand=2", pairs(number))
    .option("--diversity <0..1>", "prefer items that are unlike those above them", number)
    .option("--novelty <0..1>", "prefer less popular items", number);
}
