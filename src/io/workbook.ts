// One sheet of an .xlsx workbook, as lines of CSV. All else about it is then judged as for any text.

import { readFile } from "node:fs/promises";
import { decodeXML } from "entities";
import { unzipSync } from "fflate";
import { DOMParser } from "linkedom";
import readWorkbook from "read-excel-file/node";
import { DAY } from "../base/durations.ts";
import { messageOf, RecsmithError } from "../base/errors.ts";
import type { Run } from "../base/run.ts";
import { listed, quoted } from "../base/words.ts";
import { LIMITS, pastLimit } from "./limits.ts";

/** A spreadsheet keeps 15 digits. A longer whole number is written as it would show it, and so is refused as an id. */
const spelled = (digits: string): string =>
  /^-?\d{16,}$/.test(digits) ? Number(digits).toExponential() : `${Number(digits)}`;

function textOf(cell: unknown, shift: number): string {
  if (Array.isArray(cell)) return spelled(cell[0]);
  if (!(cell instanceof Date)) return `${cell ?? ""}`;
  // A day's fraction seldom comes to a whole second exactly.
  const time = cell.getTime() + shift;
  const second = 1000 * Math.round(time / 1000);
  return new Date(Math.abs(time - second) <= 1 ? second : time).toJSON() ?? "";
}

/** A number that was kept as text, with a mark whose meaning depends on the locale. */
const MARKED = /^\D{0,2}[1-9]\d{0,2}(\.\d{3})+(,\d+)?\D{0,2}$/;
/** Day 0 of the 1904 system, less that of the usual one. */
const FROM_1904 = 1462 * DAY;

/** What the reading library passes over: which sheets are hidden, and a date system that is named by "true" and not by 1. */
function settingsOf(bytes: Uint8Array): { hidden: readonly string[]; shift: number } {
  const [file] = Object.values(unzipSync(bytes, { filter: ({ name }) => name === "xl/workbook.xml" }));
  const document = new DOMParser().parseFromString(new TextDecoder().decode(file), "text/xml");
  const elements = (name: string): { getAttribute(name: string): string | null }[] =>
    [...document.querySelectorAll("*")].filter(({ tagName }) => tagName.split(":").at(-1) === name);
  return {
    hidden: elements("sheet")
      .filter((sheet) => /hidden/i.test(sheet.getAttribute("state") ?? ""))
      .map((sheet) => decodeXML(sheet.getAttribute("name") ?? "")),
    shift: elements("workbookPr")[0]?.getAttribute("date1904") === "true" ? FROM_1904 : 0,
  };
}

export async function readWorksheet(
  path: string,
  label: string,
  wanted: string | undefined,
  run: Run,
): Promise<{ lines: Iterable<string>; typedAsText: ReadonlySet<number> }> {
  const bytes = await readFile(path);
  async function read() {
    let size = 0;
    unzipSync(bytes, {
      filter({ originalSize }) {
        size += originalSize;
        return false;
      },
    });
    if (size > LIMITS.unpackedBytes)
      throw pastLimit(`${label} unpacks to`, LIMITS.unpackedBytes, "bytes", "Save it as CSV.");
    // In a list, a number can still be told from text.
    return readWorkbook(bytes, { parseNumber: (digits) => [digits] });
  }
  const all = await read().catch((error) => {
    throw error instanceof RecsmithError
      ? error
      : new RecsmithError(
          `${label} is a zip file, but no workbook that can be read (${messageOf(error)}). Unpack it, or save it again.`,
        );
  });
  const { hidden, shift } = settingsOf(bytes);
  const sheets = all.filter(({ sheet, data }) => data.length > 0 && (sheet === wanted || !hidden.includes(sheet)));
  const names = listed(sheets.map(({ sheet }) => quoted(sheet)));
  const chosen = sheets.find(({ sheet }) => sheet === (wanted ?? sheet));
  if (!chosen)
    throw new RecsmithError(
      wanted
        ? `${label} has no rows on a sheet ${quoted(wanted)}. It has ${names}.`
        : `${label} has no visible sheet with rows.`,
    );
  if (!wanted && sheets.length > 1)
    run.onNote(`${label} has the sheets ${names}, and the first is read. Name another as ${label}#NAME.`);
  const placesWhere = (test: (cell: unknown) => boolean) =>
    new Set(chosen.data.flatMap((row) => row.flatMap((cell, place) => (test(cell) ? place : []))));
  // The workbook's own fractions have a point, whatever its texts have.
  const withFractions = placesWhere((cell) => Array.isArray(cell) && !Number.isInteger(Number(cell[0])));
  const marked = placesWhere((cell) => typeof cell === "string" && MARKED.test(cell));
  const lineOf = (row: readonly unknown[]) =>
    `${row.map((cell) => `"${textOf(cell, shift).replaceAll('"', '""')}"`)}\n`;
  return {
    lines: ["sep=,\n", ...chosen.data.map(lineOf)],
    typedAsText: new Set([...marked].filter((place) => !withFractions.has(place))),
  };
}
