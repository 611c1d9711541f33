// What kind of value each column holds, where nobody has said.

import type { Engine } from "../engine/engine.ts";
import { fetchSample } from "../engine/query.ts";
import { not } from "../expr/conditions.ts";
import { toProgram } from "../expr/program.ts";
import { type Column, column, type Kind } from "../expr/tree.ts";
import { INFINITY, isMissingMark, readAs } from "./cells.ts";
import { SPELT_DATE } from "./formats/dates.ts";
import { FULL_WIDTH, WITH_COMMAS, WITH_POINTS } from "./formats/numbers.ts";
import type { ColumnRef, InputFile } from "./input-files.ts";
import { usableColumns } from "./names.ts";
import { withoutPadding } from "./value.ts";

export interface Guess {
  readonly name: string;
  readonly from: ColumnRef;
  readonly kind: Kind;
  /** Whether it could be a label. */
  readonly binary: boolean;
}

const SAMPLE_ROWS = 5000;
/** A column with a few cells that do not fit is still of its kind, and those cells are then refused by name. */
const mostMisfits = (distinct: number): number => (distinct < 10 ? 0 : Math.max(1, 0.03 * distinct));

/** It is refused by name, and must not make a category of the numbers around it. */
const FAILED_FORMULA = /^#(DIV\/0!|VALUE!|NUM!)$/;
const ID_NAME = /(^|[^a-z])(id|uid|uuid|guid|code|key|sku|zip|postcode|zipcode|phone)s?$/;
/** Digits that would not come back from a number as they were. */
const ID_DIGITS = /^(0\d+|\d{16,})$/;
export const wordsOf = (name: string): string => name.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase();
export const isTimeName = (name: string): boolean => /(^|[^a-z])(time|timestamp|date|ts|at)$/.test(wordsOf(name));

function readableAs(kind: Kind): (cell: string) => boolean {
  const program = toProgram({ value: readAs(kind, column("cell", "text")).value });
  return (cell) => program({ cell }).value !== null;
}

const guessed = new WeakMap<InputFile, Promise<Guess[]>>();

/** From the first file, which is looked at once however often this is asked. */
export function guessKinds(engine: Engine, files: readonly InputFile[]): Promise<Guess[]> {
  const guesses = guessed.get(files[0]) ?? inferKinds(engine, files);
  guessed.set(files[0], guesses);
  return guesses;
}

async function inferKinds(engine: Engine, files: readonly InputFile[]): Promise<Guess[]> {
  const [{ table, names }] = files;
  const sample = await fetchSample(engine, table, SAMPLE_ROWS);
  const [isNumber, isTime, isBoolean, isVector, isList] = (
    ["number", "time", "boolean", "number[]", "id[]"] as const
  ).map(readableAs);
  const presence = toProgram({ present: not(isMissingMark(column("cell", "text"))) });

  function kindOf(name: string, stored: Kind, cells: readonly string[]): Kind {
    const mostly = (test: (cell: string) => boolean) =>
      cells.filter((cell) => !test(cell)).length <= mostMisfits(cells.length);
    if (!["text", "integer", "number"].includes(stored)) return stored;
    if (cells.length === 0) return stored === "text" ? "id" : "number";
    if (cells.some((cell) => cell.startsWith("{"))) return "text";
    if (
      ID_NAME.test(wordsOf(name)) &&
      !cells.some((cell) => /^\[|\.\d*[1-9]\d*$/.test(cell) && (isNumber(cell) || isList(cell)))
    )
      return "id";
    if (isTimeName(name) && mostly((cell) => /^(\d{9,19}|(19|20)\d{6}|[2-5]\d{4})(\.\d+)?$/.test(cell))) return "time";
    if (cells.some((cell) => ID_DIGITS.test(cell))) return "id";

    if (
      mostly(
        (cell) =>
          isNumber(cell) ||
          [INFINITY, WITH_COMMAS, WITH_POINTS, FULL_WIDTH, FAILED_FORMULA].some((form) => form.test(cell)),
      )
    )
      return "number";
    if (cells.every(isBoolean)) return "boolean";
    if (mostly((cell) => isTime(cell) || SPELT_DATE.test(cell))) return "time";
    if (!mostly(isList)) return "id";
    const lengths = new Set(cells.map((cell) => cell.split(",").length));
    return lengths.size === 1 && cells.every(isVector) && cells.some((cell) => cell.includes("."))
      ? "number[]"
      : "id[]";
  }

  return usableColumns(files).flatMap(({ name, from }, place) => {
    const cells = distinctCells(sample.columns[`c${place}`]).filter((cell) => presence({ cell }).present);
    // As a separator at the end of each line leaves.
    if (names[place] === "" && cells.length === 0) return [];
    if (files[0].nesting?.containers.has(names[place])) return [];
    const binary = cells.length === 2 && cells.every((cell) => isBoolean(cell) || Number(cell) === -1);
    return { name, from, binary, kind: kindOf(name, table.schema[`c${place}`], cells) };
  });
}

function distinctCells(values: Column): string[] {
  return [...new Set<unknown>(values)].flatMap((value) => (value === null ? [] : withoutPadding(String(value))));
}
