// One column of a catalogue, or of a table of users: what it means, how it is written, and its values.

import { RecsmithError } from "../../base/errors.ts";
import { groupBy } from "../../base/grouping.ts";
import { option } from "../../base/option-names.ts";
import type { Run } from "../../base/run.ts";
import { counted, quoted } from "../../base/words.ts";
import type { Value } from "../../expr/tree.ts";
import { declaredFormat, inferFormat } from "../../io/formats/all.ts";
import { SPELT_DATE } from "../../io/formats/dates.ts";
import type { FileFormat } from "../../io/formats/format.ts";
import { isTimeName, wordsOf } from "../../io/kinds.ts";
import type { Meaning } from "../../io/meanings.ts";
import {
  type AttributeFormat,
  amountIn,
  attributeReader,
  inferMeaning,
  isAmount,
  orMissing,
  separatorOf,
} from "./cells.ts";

const SAMPLED_CELLS = 2000;
/** A column is of numbers or of times if so many of its cells are. The rest are dirt, and say nothing of its format. */
const LEAST_SHARE = 0.7;

const ISO_DATE = /^\d{4}-\d\d-\d\d/;
/** A spreadsheet's, from 1982 to 2036, in a column that is named like a date. */
const DAY_NUMBER = /^[34]\d{4}([.,]\d+)?$/;
const DATE_NAME = /(^|[^a-z])(date|at|added|created|updated|released|published|launched|since)([^a-z]|$)/;

interface Named {
  readonly name: string;
  /** What messages call it. */
  readonly subject: string;
  readonly format: FileFormat;
}

/** `told` is what the user says that it means. A useless column gets its reason. */
export function inferColumn(
  column: Named,
  texts: readonly (string | null)[],
  declared: Meaning | undefined,
  run: Run,
): AttributeFormat & { readonly reason?: string } {
  const present = texts.filter((text) => text !== null);
  const stride = Math.ceil(present.length / SAMPLED_CELLS);
  const sample = present.filter((_, row) => row % stride === 0);
  // Unless something more says so, a size or a version such as 1.2.10 is no date.
  const dates = sample.filter((text) => SPELT_DATE.test(text) || ISO_DATE.test(text));
  const isDated =
    dates.length > LEAST_SHARE * sample.length &&
    (isTimeName(column.name) || dates.some((text) => /(19|20)\d\d|:|[a-z]/.test(text)));
  const areDayNumbers =
    DATE_NAME.test(wordsOf(column.name)) && sample.length > 0 && sample.every((text) => DAY_NUMBER.test(text));
  const verdict =
    declared || isDated || areDayNumbers ? { meaning: declared ?? "time" } : inferMeaning(column.name, sample);
  const { meaning } = verdict;
  if (meaning === "list") return { meaning, separator: separatorOf(column.name, sample, declared === "list") };
  if (meaning !== "number" && meaning !== "time") return verdict;
  const fitting =
    meaning === "number"
      ? present.filter(isAmount).map(amountIn)
      : present.filter((text) => SPELT_DATE.test(text) || /^[\d.,-]+$/.test(text));
  return { meaning, columnFormat: findFormat(column, meaning, fitting, run) };
}

function findFormat(
  { name, subject, format }: Named,
  kind: "number" | "time",
  cells: readonly string[],
  run: Run,
): string | undefined {
  const columnFormat = inferFormat(kind, format, cells, run);
  if (!columnFormat) return declaredFormat(kind, run)?.name;
  if (!columnFormat.rewrite)
    throw new RecsmithError(
      `${subject}: ${quoted(`${cells.find((text) => columnFormat.some.test(text))}`)} ${columnFormat.meaning}, or take it as it is with ${option("kinds", { [name]: "category" })}.`,
    );
  run.onNote(`${subject} is read as ${columnFormat.meaning}.`);
  return columnFormat.name;
}

/** A cell that cannot be read is missing, and is counted. */
export function readCells(
  subject: string,
  format: AttributeFormat,
  texts: readonly (string | null)[],
  run: Run,
): Value[] {
  let cells = texts.map(attributeReader(format)).map(orMissing);
  let wanted = `a ${format.meaning}`;
  if (format.meaning === "vector") {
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
