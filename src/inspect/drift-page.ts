// The drift between two tables, as a terminal, a notebook and a page show it.

import { counted, listed, quoted, shortened } from "../base/words.ts";
import { isList } from "../expr/tree.ts";
import { hasDrifted } from "../metrics/drift.ts";
import { asShare, decimal, type Figure, type Page, percent, type Verdict } from "../report/summary.ts";
import { bar, sparkline } from "../report/text.ts";
import type { ColumnDrift, TableDrift } from "./report.ts";

/** The terminal draws so many of the columns that have drifted, and a page so many of all. */
const MOST_IN_TERMINAL = 8;
const MOST_ON_PAGE = 60;
const BAR_WIDTH = 16;

const titleOf = ({ name, kind }: ColumnDrift): string =>
  `${shortened(name, 40)}${isList(kind) ? " (length)" : kind === "time" ? " (missing or not)" : ""}`;
const largestShare = ({ bins }: ColumnDrift): number =>
  Math.max(...bins.flatMap((bin) => [bin.reference, bin.current]));

function verdictOf({ columns, added, lost, warnings }: TableDrift): Verdict {
  const drifted = columns.filter(hasDrifted);
  const unsure = columns.filter(({ level }) => level === "unsure").length;
  const detail =
    "Drift is measured by the population stability index (PSI). From 0.1 it is moderate, and from 0.25 large, unless there are so few rows that chance could explain it.";
  if (drifted.length > 0)
    return {
      tone: drifted[0].level === "large" ? "bad" : "unsure",
      headline: `${drifted.length} of ${counted(columns.length, "column")} ${drifted.length === 1 ? "has" : "have"} drifted`,
      detail,
    };
  if (unsure > 0)
    return { tone: "unsure", headline: `There are too few rows to tell of ${counted(unsure, "column")}`, detail };
  if (added.length + lost.length + warnings.length > 0)
    return { tone: "unsure", headline: "No shared column has drifted, but the tables' columns differ", detail };
  return { tone: "good", headline: "No column has drifted", detail };
}

function overviewOf(column: ColumnDrift): Figure["rows"][number] {
  const line = (side: "reference" | "current") =>
    sparkline(
      column.bins.map((bin) => bin[side]),
      largestShare(column),
    );
  return {
    column: titleOf(column),
    kind: column.kind,
    psi: decimal(column.psi),
    drift: column.level,
    reference: line("reference"),
    current: line("current"),
    "unseen values": column.unseen ? percent(column.unseen) : "",
  };
}

function pictureOf(column: ColumnDrift, place: number): Figure {
  const most = largestShare(column);
  return {
    caption: `${titleOf(column)}, with a PSI of ${column.psi.toFixed(2)}`,
    // The two columns with blank headings are the terminal's bars. A page draws its own.
    rows: column.bins.map(({ label, reference, current }) => ({
      values: shortened(label, 40),
      reference: asShare(reference),
      "": bar(reference, most, BAR_WIDTH),
      current: asShare(current),
      " ": bar(current, most, BAR_WIDTH),
    })),
    chart: { type: "bars", values: ["current", "reference"] },
    isDetail: place >= MOST_IN_TERMINAL || !hasDrifted(column),
  };
}

export function driftPage(drift: TableDrift): Page {
  const { current, reference, columns, added, lost } = drift;
  const only = (label: string, names: readonly string[]) =>
    names.length > 0 ? [`Only ${label} has ${listed(names.map(quoted))}.`] : [];
  const warnings = [...only(reference.label, lost), ...only(current.label, added), ...drift.warnings];
  return {
    title: "drift",
    subject: `${current.label} against ${reference.label}`,
    verdict: verdictOf(drift),
    sizes: { "current row": current.rows, "reference row": reference.rows, "shared column": columns.length },
    sections: [
      {
        title: "Columns",
        intro: `Current: ${counted(current.rows, "row")} of ${current.label}. Reference: ${counted(reference.rows, "row")} of ${reference.label}.`,
        figures: [{ rows: columns.map(overviewOf) }],
      },
      { title: "Warnings", figures: [{ rows: warnings.map((warning) => ({ warning })), chart: { type: "list" } }] },
      { title: "Share of the rows in each bin", figures: columns.slice(0, MOST_ON_PAGE).map(pictureOf) },
    ],
  };
}
