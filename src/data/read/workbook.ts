// One sheet of an .xlsx workbook, as lines of CSV. All else about it is then judged as for any text.

import { readFile } from "node:fs/promises";
import { unzipSync } from "fflate";
import readWorkbook from "read-excel-file/node";
import { messageOf, RecsmithError } from "../../base/errors.ts";
import type { Run } from "../../base/run.ts";
import { listed, quoted } from "../../base/words.ts";
import { LIMITS, pastLimit } from "./limits.ts";

/** A spreadsheet keeps 15 digits. A longer whole number is written as it would show it, and so is refused as an id. */
const spelled = (digits: string): string =>
  /^-?\d{16,}$/.test(digits) ? Number(digits).toExponential() : `${Number(digits)}`;

function textOf(cell: unknown): string {
  if (!(cell instanceof Date)) return `${cell ?? ""}`;
  // A day's fraction seldom comes to a whole second exactly.
  const second = 1000 * Math.round(cell.getTime() / 1000);
  return new Date(Math.abs(cell.getTime() - second) <= 1 ? second : cell).toJSON() ?? "";
}

export async function workbookLines(path: string, wanted: string | undefined, run: Run): Promise<Iterable<string>> {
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
      throw pastLimit(`${path} unpacks to`, LIMITS.unpackedBytes, "bytes", "Save it as CSV.");
    return readWorkbook(bytes, { parseNumber: spelled });
  }
  const all = await read().catch((error) => {
    throw error instanceof RecsmithError
      ? error
      : new RecsmithError(
          `${path} is a zip file, but no workbook that can be read (${messageOf(error)}). Unpack it, or save it again.`,
        );
  });
  const sheets = all.filter(({ data }) => data.length > 0);
  const names = listed(sheets.map(({ sheet }) => quoted(sheet)));
  const chosen = sheets.find(({ sheet }) => sheet === (wanted ?? sheet));
  if (!chosen)
    throw new RecsmithError(
      wanted ? `${path} has no rows on a sheet ${quoted(wanted)}. It has ${names}.` : `${path} is empty.`,
    );
  if (!wanted && sheets.length > 1)
    run.onNote(`${path} has the sheets ${names}, and the first is read. Name another as ${path}#NAME.`);
  return ["sep=,\n", ...chosen.data.map((row) => `${row.map((cell) => `"${textOf(cell).replaceAll('"', '""')}"`)}\n`)];
}
