// An inspection, as a terminal or a notebook shows it.

import { mapValues } from "../base/grouping.ts";
import { counted, shortened } from "../base/words.ts";
import type { Figure, Page, Section } from "../report/summary.ts";
import { bar, sparkline } from "../report/text.ts";
import type { Inspection, LongTail } from "./report.ts";

type Rows = Figure["rows"];

const whole = (count: number): string => count.toLocaleString("en-US");
const percent = (share: number | null, digits = 3): string =>
  share === null ? "" : `${Number((100 * share).toPrecision(digits))}%`;

const said = (intro: Section["intro"]): Section => ({ intro, figures: [] });
const table = (intro: string, rows: Rows): Section[] => (rows.length > 0 ? [{ intro, figures: [{ rows }] }] : []);

function withBars<Row>(rows: readonly Row[], lengthOf: (row: Row) => number, shown: (row: Row) => Rows[number]): Rows {
  const most = Math.max(...rows.map(lengthOf));
  return rows.map((row) => ({ ...shown(row), "": bar(lengthOf(row), most) }));
}

function tail(noun: string, { count, median, most, topTenthShare, histogram }: LongTail): Section[] {
  return table(
    `${counted(count, noun)}, with a median of ${counted(median, "row")} and at most ${whole(most)}. The busiest tenth have ${percent(topTenthShare)} of the rows.`,
    withBars(
      histogram,
      (range) => range.count,
      (range) => ({ rows: [...new Set([range.from, range.to])].map(whole).join("–"), [`${noun}s`]: range.count }),
    ),
  );
}

function spreads(title: string, columns: Inspection["columns"], shown: (value: number | string) => string): Section[] {
  const rows = columns.flatMap(({ name, spread }) => {
    if (!spread) return [];
    const { histogram, ...figures } = spread;
    return {
      column: shortened(name, 40),
      ...mapValues<number | string, string>(figures, shown),
      histogram: sparkline(histogram),
    };
  });
  return table(title, rows);
}

function aboutColumns({ rows, columns, choices, fees }: Inspection): Section[] {
  return [
    ...table(
      `${counted(rows, "row")}, ${counted(columns.length, "column")}.`,
      columns.map(({ name, kind, role, missing, distinct, examples }) => ({
        column: shortened(name, 40),
        role: role ?? "",
        kind,
        missing: missing > 0 ? percent(missing / rows) : "",
        distinct,
        "first values": shortened(examples.map((example) => shortened(example, 24)).join(", "), 44),
      })),
    ),
    ...table(
      "Roles:",
      choices.map(({ role, column, runnerUp = "", reason }) => ({
        role,
        column: shortened(column, 40),
        "runner-up": shortened(runnerUp, 40),
        why: reason,
      })),
    ),
    ...spreads(
      "Numbers:",
      columns.filter(({ kind }) => kind !== "time"),
      (value) => Number(Number(value).toPrecision(6)).toString(),
    ),
    ...spreads(
      "Times, in UTC:",
      columns.filter(({ kind }) => kind === "time"),
      (value) => `${value}`.slice(0, "2024-03-31".length),
    ),
    ...table(
      "These look like postage or fees, so the command below keeps them out of lists:",
      fees.map(({ item, title = "", rows: count }) => ({
        item: shortened(item, 40),
        title: shortened(title, 40),
        rows: count,
      })),
    ),
  ];
}

function aboutMatrix({ matrix, users, items, repeatRate }: Inspection): Section[] {
  if (!matrix || !users || !items) return [];
  return [
    said(
      `${counted(matrix.pairs, "pair")} of a user and an item: the matrix is ${percent(matrix.sparsity, 5)} empty. ${percent(repeatRate ?? 0)} of the rows are repeats.`,
    ),
    ...tail("user", users),
    ...tail("item", items),
  ];
}

function aboutActivity({ activity }: Inspection): Section[] {
  if (!activity) return [];
  const rows = activity.periods.map((period) => period.rows);
  const most = counted(Math.max(...rows), "row");
  return [
    said([
      `From ${activity.first} to ${activity.last}, by ${activity.step}, with up to ${most} each:`,
      sparkline(rows),
    ]),
  ];
}

function aboutOutcomes({ funnel = [], label }: Inspection): Section[] {
  return [
    ...table(
      "The funnel, where a step is reached by a share of the pairs that had the one before:",
      withBars(
        funnel,
        (step) => step.rows,
        ({ reached, ...step }) => ({ ...step, event: shortened(step.event, 40), reached: percent(reached) }),
      ),
    ),
    ...(label ? [said(`The mean of ${label.column} is ${label.rate.toFixed(4)}.`)] : []),
    ...(label?.rates ?? []).flatMap(({ by, groups, otherRows }) =>
      table(
        `By ${by.join(" × ")}${otherRows > 0 ? `, but for ${counted(otherRows, "row")} in smaller groups` : ""}:`,
        withBars(
          groups,
          (group) => group.rate,
          (group) => ({
            value: group.values.map((value) => shortened(value ?? "(missing)", 30)).join(" × "),
            rows: group.rows,
            mean: group.rate,
          }),
        ),
      ),
    ),
  ];
}

export function inspectionPage(inspection: Inspection): Page {
  const { warnings, next } = inspection;
  return {
    title: "inspection",
    sections: [
      ...[aboutColumns, aboutMatrix, aboutActivity, aboutOutcomes].flatMap((about) => about(inspection)),
      said(warnings.map((warning) => `Warning: ${warning}`)),
      said(`Next: ${next}`),
    ],
  };
}
