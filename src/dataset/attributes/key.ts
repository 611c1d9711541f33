// Which column of a catalogue, or of a table of users, holds the ids that the log uses.

import { RecsmithError } from "../../base/errors.ts";
import { columnOption, option } from "../../base/option-names.ts";
import type { Run } from "../../base/run.ts";
import { listed, quoted } from "../../base/words.ts";
import type { Engine } from "../../engine/engine.ts";
import { fetchSample } from "../../engine/query.ts";
import { findColumn, hasColumn, type InputFile, openFiles, plainName } from "../../io/input-files.ts";
import type { Source } from "../../io/source.ts";
import { usualNames } from "../role-names.ts";

export const ATTRIBUTE_TABLES = ["items", "users"] as const;
export type TableName = (typeof ATTRIBUTE_TABLES)[number];

/** What the log says of the ids. */
export interface LoggedIds {
  readonly column?: string;
  /** Each with its number of events. */
  readonly ids: ReadonlyMap<string, number>;
  /** Whether a table that has few of them is meant so. */
  readonly mayMatchFew?: boolean;
}

const SAMPLE_ROWS = 5000;
/** A column with this share of the best one's matches, as a row number may have, leaves the choice in doubt. */
const RIVAL_SHARE = 0.8;
const ATTRIBUTE_NAMES =
  "id title name description category brand price genres tags age gender country file image".split(" ");

const namesFor = (tableName: TableName, { column }: LoggedIds): string[] => [
  ...(column && !/^\d+$/.test(column) ? [plainName(column)] : []),
  ...usualNames(tableName === "items" ? "item" : "user"),
  "id",
];

export function openAttributeTable(
  engine: Engine,
  tableName: TableName,
  source: Source,
  logged: LoggedIds,
  run: Run,
): Promise<InputFile[]> {
  const expected = [...namesFor(tableName, logged), ...ATTRIBUTE_NAMES];
  return openFiles(engine, source, { isExpected: (name) => expected.includes(plainName(name)) }, run);
}

/** Of the columns with a likely name, or else of all, the one with most of the log's ids. With no log, the first. */
export async function findKey(
  engine: Engine,
  tableName: TableName,
  file: InputFile,
  logged: LoggedIds,
): Promise<number> {
  const named = namesFor(tableName, logged).flatMap((name) => (hasColumn(file, name) ? findColumn(file, name) : []));
  const { columns } = await fetchSample(engine, file.table, SAMPLE_ROWS);
  const matches = file.names.map((_, place) => {
    const ids = Array.from<unknown, string>(columns[`c${place}`], (cell) => `${cell}`.replace(/\.0+$/, ""));
    return new Set(ids.filter((id) => logged.ids.has(id))).size;
  });
  const places = [...new Set(named.length > 0 ? named : matches.keys())].sort((a, b) => matches[b] - matches[a]);
  const rivals = places.filter((place) => matches[place] > RIVAL_SHARE * matches[places[0]]);
  if (named.length > 0 || rivals.length < 2) return places[0];
  throw new RecsmithError(
    `Any of ${listed(rivals.map((place) => quoted(file.names[place])))} in ${file.label} could hold the ids. Choose with ${columnOption(tableName)}.`,
  );
}

/** An item that the catalogue lacks is in no list, so one that matches few events would leave little to recommend. */
const LEAST_SHARE = 0.2;
const USUAL_SHARE = 0.8;

export function checkMatched(
  tableName: TableName,
  file: InputFile,
  key: number,
  ids: readonly string[],
  logged: LoggedIds,
  run: Run,
): void {
  if (logged.ids.size === 0) return;
  const matched = ids.filter((id) => logged.ids.has(id));
  const share =
    matched.reduce((sum, id) => sum + (logged.ids.get(id) ?? 0), 0) /
    [...logged.ids.values()].reduce((sum, count) => sum + count);
  const subject = `column ${quoted(file.names[key])} of ${file.label}`;
  const part = `${Number((100 * share).toPrecision(2))}% of the events`;
  const isFew = tableName === "items" && share < LEAST_SHARE && !logged.mayMatchFew;
  if (matched.length > 0 && !isFew) {
    if (share < USUAL_SHARE) run.onNote(`The ids in ${subject} match only ${part}.`);
    return;
  }
  const own = new Set(ids);
  const theirs = [...logged.ids.keys()].find((id) => !own.has(id));
  const ours = ids.find((id) => !logged.ids.has(id)) ?? ids[0];
  throw new RecsmithError(
    `${matched.length > 0 ? `The ids in ${subject} match only ${part}` : `No id in ${subject} is in the log`}: they look like ${quoted(ours ?? "")}, and the log's like ${quoted(`${theirs}`)}. Name the right one of ${listed(file.names.map(quoted))} with ${columnOption(tableName)}${matched.length > 0 ? `, or go on with ${option("force", true)}` : ""}.`,
  );
}
