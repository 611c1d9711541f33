// Flags as text become the library's options. The library checks their ranges.

import { type Command, InvalidArgumentError, Option } from "commander";
import { parse } from "csv-parse/sync";
import type { OptionValue } from "../base/option-names.ts";
import { forShell, onOneLine } from "../base/shell.ts";
import { withoutPassword } from "../base/urls.ts";
import { MEANINGS } from "../io/meanings.ts";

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

export const oneOrMore = <Value>(values: Value[]): Value | Value[] => (values.length === 1 ? values[0] : values);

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

export const columnsFlag = pairs((name) => name || null);

export const withTextFlags = (command: Command): Command =>
  command
    .option("--encoding <name>", "of the text files, such as windows-1252 or utf-16le (default: utf-8)")
    .option("--dates <order>", "where dates are ambiguous: dmy, mdy, ymd, serial (a spreadsheet's day numbers) or unix")
    .option("--decimal <mark>", "where numbers are ambiguous: comma or point");

/** A flag that is given again adds a query, for the next database. */
const queries = (text: string, earlier: readonly string[] = []): string[] => [...earlier, text];

export const withSqlFlag = (command: Command): Command =>
  command.option(
    "--sql <query>",
    "a SELECT for a postgres:// source, or else over the files, as the table input",
    queries,
  );

/** For every command that reads a table. */
export function withCommonFlags(command: Command): Command {
  return withSqlFlag(withTextFlags(command))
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
      columnsFlag,
    )
    .option("--events <type=weight,...>", "0 is not positive; -W cancels an event of weight W", pairs(number))
    .option("--min-rating <rating>", "the lowest rating that is positive", number);
}

export const withDeviceFlags = (command: Command): Command =>
  command
    .option("--device <auto|cpu|gpu>", "where heavy work runs (default: auto, which takes a GPU where it gains)")
    .option("--gpu-memory <gigabytes>", "what may be taken on the GPU", number);

export const withEngineFlag = (command: Command): Command =>
  command.option("--engine <sc://host:port>", "do the work on tables on a Spark cluster");

export const withCutOffFlag = (command: Command): Command =>
  command.option("-k <length,...>", "the length of the lists that are measured, or several (default: 10)", (text) =>
    oneOrMore(list(text).map(number)),
  );

export const withHistoryFlag = (command: Command): Command =>
  command
    .option("--history <files...>", "other rows that history features should see")
    .option("--history-sql <query>", "as --sql, for the history", queries);

/** `time:0.2`, or two dates. */
function split(text: string): object {
  if (/^\d/.test(text)) return { by: "time", dates: list(text) };
  const [by, size] = text.split(/:(.*)/);
  return { by, size: size === undefined ? undefined : number(size) };
}

/** `4` or `4:popularity`. */
function negatives(text: string): object {
  const [count, by] = text.split(/:(.*)/);
  return { count: number(count), by };
}

export const withKindsFlag = (command: Command): Command =>
  command.option("--kinds <column=kind,...>", `what a column is: ${MEANINGS.join(", ")}`, pairs(String));

export function withPretrainedFlags(command: Command): Command {
  return command
    .option("--text-model <name|folder>", "a pretrained model for the items' text, such as Xenova/all-MiniLM-L6-v2")
    .option("--image-model <name|folder>", "the same for a column of image paths")
    .option("--images <folder>", "the folder that those paths are in (default: the table's)");
}

/** For the commands that label a log and split it. */
export function withExampleFlags(command: Command): Command {
  return withDeviceFlags(withEngineFlag(withKindsFlag(command)))
    .option(
      "--funnel <first,second>",
      "label each first event by whether the second follows, such as cart,purchase",
      list,
    )
    .option(
      "--negatives <count[:popularity]>",
      "for a log with only positives, draw this many negatives for each",
      negatives,
    )
    .option(
      "--split <by[:size]|date,date>",
      "time, last, random or items, such as time:0.2; or when validation and the test start",
      split,
    )
    .option("--seed <number>", "default: 0", number);
}

export interface JoinFlags {
  readonly items?: string;
  readonly users?: string;
  readonly table?: Record<string, string>;
}

export function withJoinFlags(command: Command): Command {
  return command
    .option("--items <file>", 'the catalogue, which a plan joins as "items"')
    .option("--items-sql <query>", "as --sql, for --items (default: in the events' database)", queries)
    .option("--users <file>", 'the users\' attributes, which a plan joins as "users"')
    .option("--users-sql <query>", "the same for --users", queries)
    .option("--table <name=file,...>", "any other table that a plan joins", pairs(String));
}

export function tableOptions<Flags extends JoinFlags>({ items, users, table, ...options }: Flags) {
  return { ...options, tables: { ...(items && { items }), ...(users && { users }), ...table } };
}

const FLAGS: Readonly<Record<string, string>> = { features: "config", plugins: "config", tables: "table" };

/** The library's option as a flag, for messages. */
export function asFlag(name: string, value?: OptionValue): string {
  const words = FLAGS[name] ?? name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
  const flag = `${words.length > 1 ? "--" : "-"}${value === false ? "no-" : ""}${words}`;
  if (typeof value !== "object") return value === undefined || typeof value === "boolean" ? flag : `${flag} ${value}`;
  const pairs = Object.entries(value).map(([key, part]) => `${key}=${part ?? ""}`);
  return `${flag} ${["split", "negatives"].includes(name) ? Object.values(value).join(":") : pairs.join(",")}`;
}

/** The command that is running, with more flags, to be pasted. */
export function asCommand(added: Readonly<Record<string, string | boolean>>): string {
  const given = process.argv.slice(2).map((word) => withoutPassword(onOneLine(word)));
  const flags = Object.entries(added).flatMap(([name, value]) =>
    typeof value === "string" ? [asFlag(name), value] : asFlag(name, value),
  );
  const end = given.includes("--") ? given.indexOf("--") : given.length;
  return `To read it, run: recsmith ${given
    .toSpliced(end, 0, ...flags)
    .map(forShell)
    .join(" ")}`;
}

export const storeFlag = () =>
  new Option(
    "--store <folder|url>",
    "where live events are kept: a folder, postgres://HOST/DATABASE or redis://HOST:PORT (default: MODEL.store)",
  ).env("RECSMITH_STORE");
