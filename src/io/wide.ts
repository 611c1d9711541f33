// A matrix with a row for each user and a column for each item, where a log was expected.

import { columnOption, retryWith } from "../base/option-names.ts";
import type { Engine } from "../engine/engine.ts";
import { fetchRows } from "../engine/query.ts";
import { MISSING } from "./cells.ts";
import { type InputFile, isHeaderless, TYPE_COLUMN } from "./input-files.ts";

const LEAST_ITEMS = 3;
/** Without a header, a log's own few columns of numbers must not be taken for items. */
const LEAST_UNNAMED_ITEMS = 6;
const SAMPLE_CELLS = 20_000;
/** Ratings and ticks have few values. Counts have many, but most are empty or 0. */
const MOST_RATINGS = 21;
const TICK = /^(true|false|yes|no|y|n|t|f|x|\?)$/i;
const NO_TICK = "'false', 'no', 'n', 'f', '?', '0', '0.0'";

/** What to tell the user, if the file is such a matrix. The query names none of its columns, whatever they hold. */
export async function describeIfWide(engine: Engine, file: InputFile): Promise<string | undefined> {
  const { label, names, table, queryOption, partitions = [] } = file;
  const width = names.length - partitions.length - Number(names.at(-1) === TYPE_COLUMN);
  if (!queryOption || width - 1 < (isHeaderless(file) ? LEAST_UNNAMED_ITEMS : LEAST_ITEMS)) return undefined;
  const sample = await fetchRows(engine, `SELECT * FROM ${table.sql} LIMIT ${Math.ceil(SAMPLE_CELLS / width) + 1}`);
  const all = sample.map((row) => names.slice(0, width).map((_, place) => `${row[`c${place}`] ?? ""}`));
  // Items whose ids are numbers make a header that looks like data.
  const hasUnseenHeader = isHeaderless(file) && new Set(all[0]).size === width;
  const rows = all.slice(Number(hasUnseenHeader));
  const hasUsers = new Set(rows.map(([first]) => first)).size === rows.length;
  const cells = rows.flatMap((row) => row.slice(Number(hasUsers)));
  const filled = cells.filter((cell) => !MISSING.test(cell));
  const areTicks = filled.every((cell) => TICK.test(cell) || cell === "0" || cell === "1");
  const areNumbers = filled.every((cell) => /^-?\d+([.,]\d+)?$/.test(cell));
  const areRatings = new Set(filled).size <= MOST_RATINGS && filled.every((cell) => Number.parseFloat(cell) <= 10);
  const isSparse = filled.filter((cell) => Number(cell) !== 0).length < cells.length / 2;
  const isMatrix = areTicks || (areNumbers && (areRatings || isSparse));
  if (rows.length < 2 || filled.length === 0 || !isMatrix) return undefined;

  const wide = hasUsers ? "input AS wide(_user)" : "(SELECT row_number() OVER () AS _user, * FROM input)";
  const others = ["_user", ...partitions.map((name) => engine.dialect.name(name))].join(", ");
  const long = `UNPIVOT (SELECT COLUMNS(*)::VARCHAR FROM ${wide}) ON COLUMNS(* EXCLUDE (${others})) INTO NAME _item VALUE _cell`;
  const value = areTicks ? "" : `, _cell AS ${areRatings ? "rating" : "quantity"}`;
  const isFilled = areTicks ? `lower(_cell) NOT IN ('', ${NO_TICK})` : "regexp_matches(_cell, '[1-9]')";
  const query = `SELECT _user AS user_id, _item AS item_id${value} FROM (${long}) WHERE ${isFilled}`;
  const retry = retryWith({ ...(hasUnseenHeader && { header: true }), [queryOption]: query });
  return `${label} seems to be a wide matrix, with a row for each user and a column for each item. If it is not, name its columns with ${columnOption("item")}. ${retry}`;
}
