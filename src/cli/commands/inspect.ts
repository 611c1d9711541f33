import type { Command } from "commander";
import { mapValues } from "../../base/grouping.ts";
import { counted, shortened } from "../../base/words.ts";
import type { Inspection, InspectOptions } from "../../index.ts";
import type { LongTail } from "../../inspect/report.ts";
import { list, withEventFlags } from "../flags.ts";
import { library } from "../library.ts";
import { print, printJson, printLine, printTable, terminalRun } from "../terminal.ts";

const BAR_WIDTH = 30;
const whole = (count: number): string => count.toLocaleString("en-US");
const percent = (share: number | null, digits = 3): string =>
  share === null ? "" : `${Number((100 * share).toPrecision(digits))}%`;

function bar(value: number, most: number): string {
  const eighths = value > 0 ? Math.max(1, Math.round((8 * BAR_WIDTH * value) / most)) : 0;
  return "█".repeat(eighths >> 3) + ["", ..."▏▎▍▌▋▊▉"][eighths % 8];
}

function printBars<Row extends object>(
  rows: readonly Row[],
  lengthOf: (row: Row) => number,
  shown: (row: Row) => object,
): void {
  const most = Math.max(...rows.map(lengthOf));
  printTable(rows.map((row) => ({ ...shown(row), "": bar(lengthOf(row), most) })));
}

function heading(text: string): void {
  print("");
  printLine(text);
}

function printTail(noun: string, { count, median, most, topTenthShare, histogram }: LongTail): void {
  heading(
    `${counted(count, noun)}, with a median of ${counted(median, "row")} and at most ${whole(most)}. The busiest tenth have ${percent(topTenthShare)} of the rows.`,
  );
  printBars(
    histogram,
    (range) => range.count,
    (range) => ({ rows: [...new Set([range.from, range.to])].map(whole).join("–"), [`${noun}s`]: range.count }),
  );
}

function sparkline(counts: readonly number[]): string {
  const most = Math.max(...counts);
  return counts.map((count) => "·▁▂▃▄▅▆▇█"[Math.ceil((8 * count) / most)]).join("");
}

function printSpreads(title: string, columns: Inspection["columns"], shown: (value: number | string) => string): void {
  const rows = columns.flatMap(({ name, spread }) => {
    if (!spread) return [];
    const { histogram, ...figures } = spread;
    return {
      column: shortened(name, 40),
      ...mapValues<number | string, string>(figures, shown),
      histogram: sparkline(histogram),
    };
  });
  if (rows.length === 0) return;
  heading(title);
  printTable(rows);
}

function printInspection({
  rows,
  columns,
  choices,
  fees,
  matrix,
  users,
  items,
  repeatRate,
  activity,
  funnel,
  label,
  warnings,
  next,
}: Inspection): void {
  printLine(`${counted(rows, "row")}, ${counted(columns.length, "column")}.`);
  printTable(
    columns.map(({ name, kind, role, missing, distinct, examples }) => ({
      column: shortened(name, 40),
      role: role ?? "",
      kind,
      missing: missing > 0 ? percent(missing / rows) : "",
      distinct,
      "first values": shortened(examples.map((example) => shortened(example, 24)).join(", "), 44),
    })),
  );
  if (choices.length > 0) {
    heading("Roles:");
    printTable(
      choices.map(({ role, column, runnerUp = "", reason }) => ({
        role,
        column: shortened(column, 40),
        "runner-up": shortened(runnerUp, 40),
        why: reason,
      })),
    );
  }
  printSpreads(
    "Numbers:",
    columns.filter(({ kind }) => kind !== "time"),
    (value) => Number(Number(value).toPrecision(6)).toString(),
  );
  printSpreads(
    "Times, in UTC:",
    columns.filter(({ kind }) => kind === "time"),
    (value) => `${value}`.slice(0, "2024-03-31".length),
  );
  if (fees.length > 0) {
    heading("These look like postage or fees, so the command below keeps them out of lists:");
    printTable(
      fees.map(({ item, title = "", rows: count }) => ({
        item: shortened(item, 40),
        title: shortened(title, 40),
        rows: count,
      })),
    );
  }
  if (matrix && users && items) {
    heading(
      `${counted(matrix.pairs, "pair")} of a user and an item: the matrix is ${percent(matrix.sparsity, 5)} empty. ${percent(repeatRate ?? 0)} of the rows are repeats.`,
    );
    printTail("user", users);
    printTail("item", items);
  }
  if (activity) {
    const most = Math.max(...activity.periods.map((period) => period.rows));
    heading(
      `From ${activity.first} to ${activity.last}, by ${activity.step}, with up to ${counted(most, "row")} each:`,
    );
    print(sparkline(activity.periods.map((period) => period.rows)));
  }
  if (funnel) {
    heading("The funnel, where a step is reached by a share of the pairs that had the one before:");
    printBars(
      funnel,
      (step) => step.rows,
      ({ reached, ...step }) => ({ ...step, event: shortened(step.event, 40), reached: percent(reached) }),
    );
  }
  if (label) heading(`The mean of ${label.column} is ${label.rate.toFixed(4)}.`);
  for (const { by, groups, otherRows } of label?.rates ?? []) {
    heading(`By ${by.join(" × ")}${otherRows > 0 ? `, but for ${counted(otherRows, "row")} in smaller groups` : ""}:`);
    printBars(
      groups,
      (group) => group.rate,
      (group) => ({
        value: group.values.map((value) => shortened(value ?? "(missing)", 30)).join(" × "),
        rows: group.rows,
        mean: group.rate,
      }),
    );
  }
  if (warnings.length > 0) print("");
  for (const warning of warnings) printLine(`Warning: ${warning}`);
  heading(`Next: ${next}`);
}

export function addInspect(program: Command): void {
  const command = program
    .command("inspect")
    .description("describe a log or a table, and say what to run next")
    .argument("<files...>", "delimited text, JSON, a workbook or Parquet; TYPE=FILE for one file of each event type")
    .option(
      "--by <column,...>",
      "the label's rate by a column, or a cross of several; may be given again",
      (text, earlier: string[][] = []) => [...earlier, list(text)],
    );
  withEventFlags(command).action(async (files: string[], { json, ...options }: InspectOptions & { json?: boolean }) => {
    (json ? printJson : printInspection)(await (await library()).inspect(files, { ...options, ...terminalRun }));
  });
}
