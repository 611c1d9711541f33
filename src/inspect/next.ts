import type { TextOptions } from "../base/run.ts";
import { forShell, onOneLine } from "../base/shell.ts";
import { withoutPassword } from "../base/urls.ts";
import type { ReadOptions } from "../dataset/events.ts";
import type { Source } from "../io/source.ts";
import type { Inspection } from "./report.ts";

/** Where at least this share of the rows repeat a pair, a list that leaves out what was seen misses much of what people want. */
const MANY_REPEATS = 0.3;

const listOf = (entries: readonly string[]): string =>
  entries.map((entry) => (/[,"]/.test(entry) ? `"${entry.replaceAll('"', '""')}"` : entry)).join();
const pairsOf = (given: object): string =>
  listOf(Object.entries(given).map(([name, value]) => `${name}=${value ?? ""}`));

/** The training that suits what was found, with all that `inspect` itself was told. */
export function nextCommand(
  source: Source,
  dataOptions: ReadOptions & TextOptions,
  found: Omit<Inspection, "warnings" | "notes" | "next">,
): string {
  const paths = [source].flat();
  const files = paths.every((path) => typeof path === "string")
    ? paths.map((path) => (/^-./.test(path) ? `./${path}` : withoutPassword(path)))
    : ["FILE"];
  const { columns, header, events, minRating, encoding, dates, decimal } = dataOptions;
  const flags = (given: object) =>
    Object.entries(given).flatMap(([name, value]) => (value === undefined ? [] : [`--${name}`, `${value}`]));
  const queries = (flag: string) => [dataOptions.sql ?? []].flat().flatMap((sql) => [flag, onOneLine(sql)]);
  const text = flags({ encoding, dates, decimal });
  const command = (...words: string[]) => ["recsmith", "train", ...words, "--out", "model"].map(forShell).join(" ");

  const { roles, matrix, repeatRate = 0, rows } = found;
  const key = found.columns.find(({ distinct }) => distinct > 0.6 * rows && distinct > 1);
  // Without a header, any table's first two columns are taken for a user and an item.
  const isLog = matrix || (roles.user && roles.item && roles.user !== "1");
  const table = key?.role === "user" && !roles.item ? "--users" : "--items";
  if (!isLog && !roles.label && key && key === found.columns[0])
    return command("EVENTS", table, files.length > 1 ? `{${files}}` : files[0], ...queries(`${table}-sql`), ...text);
  const lacking = matrix || roles.label ? {} : { user: roles.user ?? "NAME", item: roles.item ?? "NAME" };
  const named = { ...columns, ...lacking };
  return command(
    ...files,
    ...queries("--sql"),
    ...flags({
      columns: Object.keys(named).length > 0 ? pairsOf(named) : undefined,
      events: events && pairsOf(events),
      "min-rating": minRating,
      deny: found.fees.length > 0 ? listOf(found.fees.map(({ item }) => item)) : undefined,
    }),
    ...(header === undefined ? [] : [header ? "--header" : "--no-header"]),
    ...text,
    ...(roles.label ? ["--task", "click"] : repeatRate >= MANY_REPEATS && !roles.event ? ["--repeats"] : []),
  );
}
