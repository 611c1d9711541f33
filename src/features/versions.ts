// A joined table with versions: which one holds for a key at each time.

import { DAY } from "../base/durations.ts";
import { RecsmithError } from "../base/errors.ts";
import { groupBy, range } from "../base/grouping.ts";
import { countAtMost } from "../base/sorted.ts";
import { listed, quoted } from "../base/words.ts";
import { type Batch, isNumeric, type LookupTable, type Schema, type Value, valueAt } from "../expr/tree.ts";
import { type InputFile, plainName } from "../io/input-files.ts";

const words = (text: string): string[] => text.split(" ");

/** `created_at` and `release_date` are facts about a thing, and so are not here. */
const NAMES = {
  start: words(
    "time ts timestamp date datetime eventtime updated updatedat modifiedat changedat validfrom effectivefrom effectivedate asof snapshotdate dbtvalidfrom",
  ),
  ends: words("validto validuntil validthrough effectiveto effectiveuntil dbtvalidto"),
};

interface VersionRequest {
  readonly name: string;
  readonly asOf?: string | false;
  readonly rowTime: "none" | "one" | "unclear";
}

/** The columns for when a version starts, when it became known, and when it ends. None if the table has no versions. */
export function versionColumns(
  { asOf, rowTime, name }: VersionRequest,
  { names, label }: InputFile,
): Record<string, string> {
  if (asOf === false) return {};
  const named = (usual: readonly string[]) =>
    names.filter((field) => field !== asOf && usual.includes(plainName(field)));
  const starts = asOf ? [asOf] : named(NAMES.start);
  if (starts.length > 1)
    throw new RecsmithError(
      `Any of ${listed(starts.map(quoted))} in ${label} could be when a version starts. Choose with asOf in the join, or set asOf: false.`,
    );
  const start = starts[0] ?? (rowTime === "one" ? named(["knownat"])[0] : undefined);
  if (start === undefined) return {};
  if (rowTime !== "one")
    throw new RecsmithError(
      `${label} has versions by ${quoted(start)}, but the join of ${quoted(name)} does not say which time is the row's. Name it with at, or set asOf: false.`,
    );
  // A start_date says that the end_date is the version's too.
  const stem = plainName(start).replace(/start|from|begin/, "");
  const paired = ["end", "to", "until"].map((word) => plainName(start).replace(/start|from|begin/, word));
  const [known] = named(["knownat"]);
  const [ends] = named([...NAMES.ends, ...(stem === plainName(start) ? [] : paired)]);
  return { start, ...(known && known !== start && { known }), ...(ends && { ends }) };
}

export function tableOf(schema: Schema, cells: readonly (readonly Value[])[]): LookupTable {
  const columns = Object.entries(schema).map(([name, kind], field) => [
    name,
    isNumeric(kind) ? Float64Array.from(cells[field], (cell) => Number(cell ?? Number.NaN)) : cells[field],
  ]);
  return { schema, rows: { length: cells[0].length, columns: Object.fromEntries(columns) } };
}

/**
 * The table in which a key's last row before a time is what held then: of the versions that had started and were known, and
 * had not ended, the one that started last. Of two that start together, the later known replaces the other. Where none
 * holds, a row of nulls stands. The rows are sorted by key, start and when they were known.
 */
export function versionsOf(
  { length, columns }: Batch,
  schema: Schema,
): { table: LookupTable; count: number; isInDoubt: false } {
  const unsaid = new Float64Array(length).fill(Number.NaN);
  const [start, known, ends] = [columns.start, columns.known ?? unsaid, columns.ends ?? unsaid] as Float64Array[];
  const follows = (row: number) => columns.key[row] === columns.key[row + 1];
  const gaps = Array.from(range(length), (row) => (follows(row) ? start[row + 1] - ends[row] : Number.NaN));
  // Where each version starts the day after the last one ends, an end is a last day and not a first moment.
  const lastDay = gaps.includes(DAY) && !gaps.includes(0) && !ends.some((end) => end % DAY > 0) ? DAY : 0;
  const from = (row: number) => (Number.isNaN(known[row]) ? start[row] : Math.max(known[row], start[row]));

  const steps: { key: number; time: number; row?: number }[] = [];
  for (const rows of groupBy(range(length), (row) => columns.key[row]).values()) {
    const waiting = rows.toSorted((a, b) => from(b) - from(a) || b - a);
    const times = rows.flatMap((row) => [from(row), ends[row] + lastDay]).filter((time) => !Number.isNaN(time));
    // The versions in force, in the order of their rows. One that has ended stays until it is on top.
    const open: number[] = [];
    for (const time of new Set(times.sort((a, b) => a - b))) {
      while (waiting.length > 0 && from(waiting[waiting.length - 1]) <= time) {
        const row = waiting.pop() as number;
        const place = countAtMost(open, row);
        const replaced = Number(start[open[place - 1]] === start[row]);
        open.splice(place - replaced, replaced, row);
      }
      while (ends[open[open.length - 1]] + lastDay <= time) open.pop();
      steps.push({ key: rows[0], time, row: open.at(-1) });
    }
  }
  const { key, ...fields } = schema;
  const cells = [
    steps.map((step) => columns.key[step.key]),
    steps.map(({ time }) => time),
    ...Object.keys(fields).map((name) =>
      steps.map(({ row }) => (row === undefined ? null : valueAt(columns[name], row))),
    ),
  ];
  const count = new Set(steps.flatMap(({ row }) => row ?? [])).size;
  return { table: tableOf({ key, start: "time", ...fields }, cells), count, isInDoubt: false };
}
