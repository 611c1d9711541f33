// A catalogue, or a table of users: one row for each id, with columns whose meaning nobody has to declare.

import { RecsmithError } from "../../base/errors.ts";
import { groupBy } from "../../base/grouping.ts";
import type { Run } from "../../base/run.ts";
import { counted, listed, quoted } from "../../base/words.ts";
import type { Engine } from "../../engine/engine.ts";
import { fetchBatch, inOrder } from "../../engine/query.ts";
import { toProgram } from "../../expr/program.ts";
import { column, isList, type Schema, type Value } from "../../expr/tree.ts";
import { readColumns } from "../read/columns.ts";
import { habitOf, withoutHabit } from "../read/habits/all.ts";
import { SPELT_DATE } from "../read/habits/dates.ts";
import { isTimeName } from "../read/kinds.ts";
import type { Meaning } from "../read/meanings.ts";
import { usableColumns } from "../read/names.ts";
import { type ColumnRef, findColumn, hasColumn, labelOf, plainName, type Sheet } from "../read/sheets.ts";
import { asText, isCodeName, judgeCells, readCell } from "./cells.ts";
import { checkMatched, findKey, type Logged, type SideName } from "./key.ts";

export interface Attribute {
  readonly name: string;
  readonly meaning: Meaning;
  /** One for each id. */
  readonly cells: readonly Value[];
  /** For vectors that a pretrained model made of the text: its name or folder. */
  readonly textModel?: string;
}

export interface Attributes {
  /** The name of the ids' column. */
  readonly key: string;
  readonly ids: readonly string[];
  readonly columns: readonly Attribute[];
}

interface Told {
  readonly key?: ColumnRef | null;
  /** By a column's name, or by that after "items." or "users.". */
  readonly kinds?: Readonly<Record<string, Meaning>>;
}

const JUDGED_CELLS = 2000;

/** The column that a name in `kinds` stands for, if it is one of this table's. */
export function toldColumn(side: SideName, sheet: Sheet, name: string): number | undefined {
  const own = name.startsWith(`${side}.`) ? name.slice(side.length + 1) : name;
  return hasColumn(sheet, own) ? findColumn(sheet, own) : undefined;
}

export async function readAttributes(
  engine: Engine,
  side: SideName,
  sheets: readonly Sheet[],
  logged: Logged,
  told: Told,
  run: Run,
): Promise<Attributes> {
  const [[first], label] = [sheets, labelOf(sheets)];
  const key = told.key ? findColumn(first, told.key) : await findKey(engine, side, first, logged);
  const usable = usableColumns(sheets);
  const kindAt = (place: number) => {
    const stored = first.table.schema[`c${place}`];
    return place === key ? "id" : isList(stored) || stored === "time" || stored === "number" ? stored : "text";
  };
  const schema: Schema = Object.fromEntries(usable.map((_, place) => [`c${place}`, kindAt(place)]));
  const from = Object.fromEntries(usable.map((column, place) => [`c${place}`, column.from]));
  const table = await readColumns(engine, sheets, schema, from, run);
  const { length, columns: raw } = await fetchBatch(engine, inOrder(table, Object.keys(schema)), schema);

  const lastRows = new Map<string, number>();
  let named = 0;
  for (const [row, id] of (raw[`c${key}`] as (string | null)[]).entries()) {
    if (id === null) continue;
    lastRows.set(id, row);
    named++;
  }
  const [ids, rows] = [[...lastRows.keys()], [...lastRows.values()]];
  checkMatched(side, first, key, ids, logged, run);
  run.onNote(
    `Read ${counted(ids.length, side.slice(0, -1))} from ${label}, by column ${quoted(first.names[key])}. Change with --columns ${side}=NAME.`,
  );
  if (named < length) run.onNote(`Skipped ${counted(length - named, "row")} of ${label} with no id.`);
  if (ids.length < named)
    run.onNote(
      `Skipped ${counted(named - ids.length, "row")} of ${label} with a repeated id. Of each, the last is kept.`,
    );

  const kinds = new Map(Object.entries(told.kinds ?? {}).map(([name, kind]) => [toldColumn(side, first, name), kind]));
  const judged = usable.flatMap(({ name }, place) => {
    if (place === key) return [];
    const cell = (value: Value) => (kindAt(place) === "time" && value !== null ? new Date(value as number) : value);
    const written = rows.map((row) => asText(cell(raw[`c${place}`][row]))?.normalize() ?? null);
    const texts = withoutHabits(first, name, written, kinds.get(place), run);
    const present = texts.filter((text) => text !== null);
    const stride = Math.ceil(present.length / JUDGED_CELLS);
    const sample = present.filter((_, row) => row % stride === 0);
    const meaning = kinds.get(place);
    return [{ name, texts, ...(meaning ? { meaning, reason: undefined } : judgeCells(name, sample)) }];
  });
  const verdicts = [...groupBy(judged, ({ meaning, reason }) => (reason ? `${meaning} (${reason})` : meaning))].map(
    ([verdict, members]) => `${verdict}: ${listed(members.map(({ name }) => quoted(name)))}`,
  );
  if (verdicts.length > 0) run.onNote(`Columns of ${label}. ${verdicts.join("; ")}. Change with --kinds NAME=KIND.`);

  const columns = judged
    .filter(({ meaning }) => meaning !== "useless")
    .map(({ name, meaning, texts }) => ({
      name,
      meaning,
      cells: readCells(`Column ${quoted(name)} of ${label}`, meaning, texts, run),
    }));
  return { key: usable[key].name, ids, columns };
}

/** Numbers and dates as the rest of this file reads them, if the whole column is written in some other way. */
function withoutHabits(
  { label, format }: Sheet,
  name: string,
  texts: (string | null)[],
  told: Meaning | undefined,
  run: Run,
): (string | null)[] {
  const [subject, present] = [`Column ${quoted(name)} of ${label}`, texts.filter((text) => text !== null)];
  // Unless something more says so, plain digits are no date, and nor is a size or a version such as 1.2.10.
  const looks = {
    number: !isCodeName(name) && present.some((text) => /\D/.test(text)),
    time: present.some((text) => SPELT_DATE.test(text) && (isTimeName(name) || /(19|20)\d\d|:|[a-z]/.test(text))),
  };
  const [habit] = (["number", "time"] as const)
    .filter((kind) => (told ? kind === told : looks[kind]))
    .flatMap((kind) => habitOf(kind, format, present, run) ?? []);
  if (!habit) return texts;
  if (!habit.rewrite)
    throw new RecsmithError(
      `${subject}: ${quoted(`${present.find((text) => habit.some.test(text))}`)} ${habit.meaning}, or take it as it is with --kinds ${name}=category.`,
    );
  run.onNote(`${subject} is read as ${habit.meaning}.`);
  const program = toProgram({ text: withoutHabit(habit, column("cell", "text")) });
  return texts.map((cell) => program({ cell }).text as string | null);
}

function readCells(subject: string, meaning: Meaning, texts: readonly (string | null)[], run: Run): Value[] {
  let cells = texts.map((text) => (text === null ? null : readCell(meaning, text)));
  let wanted = `a ${meaning}`;
  if (meaning === "vector") {
    const sizeOf = (cell: Value) => (cell as number[] | null)?.length;
    const [[size] = [0]] = [...groupBy(cells.filter(Boolean), sizeOf)].sort(([, a], [, b]) => b.length - a.length);
    cells = cells.map((cell) => (sizeOf(cell) === size ? cell : null));
    if (size) wanted = `a vector of ${size}`;
  }
  const faults = texts.filter((text, row) => text !== null && cells[row] === null) as string[];
  if (faults.length > 0)
    run.onNote(
      `${subject} has ${counted(faults.length, "cell")} taken as missing, since it is not ${wanted}: ${quoted(faults[0])}${faults.length > 1 ? ", …" : ""}.`,
    );
  return cells;
}

/** The column with this name, however it is cased or spaced. */
export function findAttribute<Named extends { name: string }>(
  columns: readonly Named[],
  name: string,
): Named | undefined {
  return columns.find((own) => own.name === name) ?? columns.find((own) => plainName(own.name) === plainName(name));
}
