// How the library's objects show themselves in a REPL or a notebook.

import { mapValues } from "../base/grouping.ts";
import { counted, shortened } from "../base/words.ts";
import type { Row, Value } from "../expr/tree.ts";
import { type Cell, type Figure, type Page, pageOf, type Section, type Summary } from "./summary.ts";
import { pageText, summaryText } from "./text.ts";

const INSPECT = Symbol.for("nodejs.util.inspect.custom");
const JUPYTER = Symbol.for("Jupyter.display");

/** Gives the object itself. Its hooks are not enumerable, so its JSON, its copies and what it equals stay the same. */
export function displayed<Shown extends object>(shown: Shown, describe: () => Page | Summary): Shown {
  const textOf = (view: Page | Summary) => ("sections" in view ? pageText(view) : summaryText(view));
  async function bundle(): Promise<Record<string, string>> {
    const view = describe();
    const { notebookHtml } = await import("./page.ts");
    return { "text/plain": textOf(view), "text/html": notebookHtml("sections" in view ? view : pageOf(view)) };
  }
  // Node's depth is below 0 for what is nested too deeply to be shown in full.
  const inspect = (depth: number | null) => ((depth ?? 0) < 0 ? `[${describe().title}]` : textOf(describe()));
  return Object.defineProperties(shown, {
    [INSPECT]: { value: inspect, configurable: true },
    [JUPYTER]: { value: bundle, configurable: true },
  });
}

/** A page of one table. */
export const tablePage = (title: string, intro: Section["intro"], rows: Figure["rows"]): Page => ({
  title,
  sections: [{ intro, figures: [{ rows }] }],
});

const SHOWN_ROWS = 20;
const SHOWN_COLUMNS = 20;
const LONGEST_CELL = 40;

function cellOf(value: Value | undefined): Cell {
  if (value === null || value === undefined) return "null";
  if (typeof value === "number") return value !== 0 && Math.abs(value) < 1e-3 ? value.toExponential(2) : value;
  return shortened(typeof value === "object" ? JSON.stringify(value) : `${value}`, LONGEST_CELL);
}

/** Rows that show their first few as a table. `times` are the columns of milliseconds since 1970. */
export function displayedRows<Rows extends readonly object[]>(rows: Rows, times: readonly string[] = []): Rows {
  return displayed(rows, () => {
    const first = rows.slice(0, SHOWN_ROWS) as Row[];
    const names = [...new Set(first.flatMap((row) => Object.keys(row)))];
    const shown = Object.fromEntries(names.slice(0, SHOWN_COLUMNS).map((name) => [name, times.includes(name)]));
    const cells = first.map((row) =>
      mapValues(shown, (isTime, name) =>
        isTime && typeof row[name] === "number" ? new Date(row[name]).toJSON() : cellOf(row[name]),
      ),
    );
    const isCut = rows.length > SHOWN_ROWS || names.length > SHOWN_COLUMNS;
    const size = `${counted(rows.length, "row")} of ${counted(names.length, "column")}`;
    return tablePage("table", `${size}${isCut ? ", starting with:" : "."}`, cells);
  });
}
