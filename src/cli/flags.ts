// Flags as text become the library's options. The library checks their ranges.

import { type Command, InvalidArgumentError } from "commander";
import { parse } from "csv-parse/sync";

export function number(text: string): number {
  if (text.trim() === "" || Number.isNaN(Number(text))) throw new InvalidArgumentError("Expected a number.");
  return Number(text);
}

/** `a,b`, where a part that holds a comma is put in double quotes. A flag given twice adds to its list. */
export function list(text: string, earlier: readonly string[] = []): string[] {
  const [parts = []] = parse(text, { relax_quotes: true, skip_records_with_error: true });
  if (parts.length === 0) throw new InvalidArgumentError("Expected values separated by commas.");
  return [...earlier, ...parts.map((part) => part.trim())];
}

/** `a=1,b=2` */
export function pairs<Parsed>(
  parseValue: (text: string) => Parsed,
): (text: string, earlier?: Record<string, Parsed>) => Record<string, Parsed> {
  return (text, earlier) => {
    const entries = list(text).map((pair) => {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
      if (name === undefined) throw new InvalidArgumentError("Expected NAME=VALUE, separated by commas.");
      return [name.trim(), parseValue(value.trim())];
    });
    return { ...earlier, ...Object.fromEntries(entries) };
  };
}

/** For every command that reads a table. */
export function withCommonFlags(command: Command): Command {
  return command
    .option("--header", "the first row names the columns")
    .option("--no-header", "the first row is data")
    .option("--threads <count>", "default: every core", number)
    .option("--memory <gigabytes>", "what tables may take before they spill to disk", number)
    .option("--json", "print one JSON value");
}

export function withEventFlags(command: Command): Command {
  return withCommonFlags(command)
    .option(
      "--columns <role=column,...>",
      "columns by name or position from 1; `rating=` turns a role off",
      pairs((name) => name || null),
    )
    .option("--events <type=weight,...>", "0 is not a like; -W cancels an event of weight W", pairs(number))
    .option("--min-rating <rating>", "the lowest rating that is a like", number)
    .option("-k <length>", "the length of the lists that are measured (default: 10)", number);
}
