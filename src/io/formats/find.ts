// The format that each column shows in each file of a stack. The number of scans does not grow with either:
// 1. The first rows rule most formats out.
// 2. One pattern for each column looks for a sign of any other. A clean file has none, and is done.
// 3. The columns with a sign are scanned for each format apart.
// 4. In rounds, each column's next format that shows is held against all its cells.

import type { Run } from "../../base/run.ts";
import { type Engine, ORDINAL } from "../../engine/engine.ts";
import { fetchBatch } from "../../engine/query.ts";
import { and, not } from "../../expr/conditions.ts";
import { toSql } from "../../expr/sql.ts";
import { extract, matches, spell } from "../../expr/text.ts";
import type { Textual } from "../../expr/tree.ts";
import { isMissingMark, unpadded } from "../cells.ts";
import { type Field, Findings, isPlainIn, isWritten, placeIn } from "../fields.ts";
import { formatAt, type InputFile } from "../input-files.ts";
import { aggregateByFile, FILE, firstRows, type Stack, stackedCell } from "../stack.ts";
import { DATE_PART, possibleFormats, proofOf } from "./all.ts";
import type { ColumnFormat, FileFormat } from "./format.ts";

export interface Shown {
  readonly columnFormat: ColumnFormat;
  /** The first row that shows it. */
  readonly at?: number;
}

/** A column, and the options that it is read with. */
export interface Question {
  readonly field: Field;
  readonly run: Run;
}

interface Search extends Question {
  readonly text: Textual;
  readonly fileFormat: FileFormat;
  /** Those that it may have, in order. */
  readonly formats: readonly ColumnFormat[];
}

interface Trial {
  readonly search: Search;
  readonly columnFormat: ColumnFormat;
  /** The files that show it, and where. */
  readonly shown: ReadonlyMap<InputFile, number>;
}

const FIRST_ROWS = 100;
const LEAST_FIRST_ROWS = 3;

export async function findFormats(
  engine: Engine,
  stack: Stack,
  questions: readonly Question[],
): Promise<Findings<Shown>> {
  const open = questions
    .filter(({ field }) => isWritten(stack, field) && !stack.files.every((file) => isPlainIn(file, field)))
    .map((question) => searchFor(stack, question));
  const narrowed = await byFirstRows(engine, stack, open.filter(hasFormats));
  const suspects = await withSigns(engine, stack, narrowed.filter(hasFormats));
  let queues = await trialsOf(engine, stack, suspects);

  const found = new Findings<Shown>();
  const isOpen = ({ search: { field }, shown }: Trial) => [...shown.keys()].some((file) => !found.get(file, field));
  while (true) {
    queues = queues.map((trials) => trials.filter(isOpen)).filter(({ length }) => length > 0);
    if (queues.length === 0) return found;
    const round = queues.map(([trial]) => trial);
    const holding = await filesThatHold(engine, stack, round);
    for (const [place, { search, columnFormat, shown }] of round.entries()) {
      for (const file of holding[place].filter((one) => !found.get(one, search.field)))
        found.set(file, search.field, { columnFormat, at: shown.get(file) });
    }
    queues = queues.map((trials) => trials.slice(1));
  }
}

const hasFormats = ({ formats }: Search): boolean => formats.length > 0;

function searchFor(stack: Stack, { field, run }: Question): Search {
  const [file] = stack.files;
  const text = spell(stackedCell(stack, field.place));
  const fileFormat = formatAt(file, placeIn(file, field));
  return {
    field,
    run,
    text:
      file.layout.format === "json" && !stack.files.every(({ hasBareCells }) => hasBareCells) ? unpadded(text) : text,
    fileFormat,
    formats: possibleFormats(field.kind, fileFormat, [], run),
  };
}

/** Keeps the formats that the first rows of some file allow. */
async function byFirstRows(engine: Engine, stack: Stack, searches: readonly Search[]): Promise<Search[]> {
  if (searches.length === 0) return [];
  const { files, starts, table } = stack;
  const rows = Math.max(LEAST_FIRST_ROWS, Math.ceil(FIRST_ROWS / files.length));
  const start = `CASE ${FILE} ${starts.map((first, place) => `WHEN ${place} THEN ${first}`).join(" ")} END`;
  const list = searches.map(({ text }, place) => `${toSql(text, engine.dialect)} AS t${place}`);
  const firstOfEach = files.length > 1 ? `WHERE ${ORDINAL} < ${start} + ${rows}` : `LIMIT ${rows}`;
  const { columns } = await fetchBatch(engine, `SELECT ${FILE}, ${list.join(", ")} FROM ${table.sql} ${firstOfEach}`, {
    [FILE]: "integer",
    ...Object.fromEntries(searches.map((_, place) => [`t${place}`, "text"])),
  });
  return searches.map((search, place) => {
    const heads = files.map((): string[] => []);
    for (const [row, cell] of (columns[`t${place}`] as readonly (string | null)[]).entries())
      if (cell !== null) heads[columns[FILE][row] as number].push(cell);
    const { field, fileFormat, run } = search;
    const allowed = new Set(heads.flatMap((cells) => possibleFormats(field.kind, fileFormat, cells, run)));
    return { ...search, formats: search.formats.filter((columnFormat) => allowed.has(columnFormat)) };
  });
}

async function withSigns(engine: Engine, stack: Stack, searches: readonly Search[]): Promise<Search[]> {
  const tests = searches.map(({ text, formats }) =>
    matches(text, new RegExp([...new Set(formats.map(({ some }) => some.source))].join("|"))),
  );
  const signs = await firstRows(engine, stack, tests);
  return searches.filter((_, place) => signs[place].size > 0);
}

/** For each column, its formats in order. */
async function trialsOf(engine: Engine, stack: Stack, searches: readonly Search[]): Promise<Trial[][]> {
  const tests = searches.flatMap(({ text, formats }) => formats.map(({ some }) => matches(text, some)));
  const shown = await firstRows(engine, stack, tests);
  let next = 0;
  return searches.map((search) =>
    search.formats.map((columnFormat) => ({ search, columnFormat, shown: shown[next++] })),
  );
}

/** For each trial, the files in which the format shows, every cell allows it, and it has what proof it needs. */
async function filesThatHold(engine: Engine, stack: Stack, trials: readonly Trial[]): Promise<InputFile[][]> {
  const tests = trials.flatMap(({ search: { text, fileFormat, run }, columnFormat }) => [
    matches(text, proofOf(columnFormat, fileFormat, run) ?? columnFormat.some),
    and(not(matches(text, columnFormat.all ?? /^/)), not(isMissingMark(text))),
  ]);
  const results = await firstRows(engine, stack, tests);
  const verdicts = trials.map(({ search, columnFormat, shown }, place) => {
    const [proven, broken] = results.slice(2 * place, 2 * place + 2);
    const allowing = [...shown.keys()].filter((file) => !broken.has(file) && !isPlainIn(file, search.field));
    return { text: search.text, jointProof: columnFormat.settled?.jointProof, allowing, proven };
  });

  const unproven = verdicts.filter(
    ({ jointProof, allowing, proven }) => jointProof && allowing.some((file) => !proven.has(file)),
  );
  const dates = await aggregateByFile<(string | null)[]>(
    engine,
    stack,
    unproven.map(({ text }) => `array_agg(DISTINCT ${toSql(extract(text, DATE_PART), engine.dialect)})`),
  );
  const datesOf = new Map(unproven.map((verdict, place) => [verdict, dates[place]]));
  return verdicts.map((verdict) => {
    const datesIn = (file: InputFile) => (datesOf.get(verdict)?.get(file) ?? []).filter((date) => date !== null);
    return verdict.allowing.filter((file) => verdict.proven.has(file) || verdict.jointProof?.(datesIn(file)));
  });
}
