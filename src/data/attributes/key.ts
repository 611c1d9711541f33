// Which column of a catalogue, or of a table of users, holds the ids that the log uses.

import { RecsmithError } from "../../base/errors.ts";
import type { Run } from "../../base/run.ts";
import { listed, quoted } from "../../base/words.ts";
import type { Engine } from "../../engine/engine.ts";
import { fetchSample } from "../../engine/query.ts";
import { findColumn, hasColumn, openSheets, plainName, type Sheet } from "../read/sheets.ts";
import type { Source } from "../read/source.ts";
import { usualNames } from "../roles.ts";

export const SIDES = ["items", "users"] as const;
export type SideName = (typeof SIDES)[number];

/** What the log says of the ids. */
export interface Logged {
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

const namesFor = (side: SideName, { column }: Logged): string[] => [
  ...(column && !/^\d+$/.test(column) ? [plainName(column)] : []),
  ...usualNames(side === "items" ? "item" : "user"),
  "id",
];

export function openSide(engine: Engine, side: SideName, source: Source, logged: Logged, run: Run): Promise<Sheet[]> {
  const expected = [...namesFor(side, logged), ...ATTRIBUTE_NAMES];
  return openSheets(engine, source, { isExpected: (name) => expected.includes(plainName(name)) }, run);
}

/** Of the columns with a likely name, or else of all, the one with most of the log's ids. With no log, the first. */
export async function findKey(engine: Engine, side: SideName, sheet: Sheet, logged: Logged): Promise<number> {
  const named = namesFor(side, logged).flatMap((name) => (hasColumn(sheet, name) ? findColumn(sheet, name) : []));
  const { columns } = await fetchSample(engine, sheet.table, SAMPLE_ROWS);
  const matches = sheet.names.map((_, place) => {
    const ids = Array.from<unknown, string>(columns[`c${place}`], (cell) => `${cell}`.replace(/\.0+$/, ""));
    return new Set(ids.filter((id) => logged.ids.has(id))).size;
  });
  const places = [...new Set(named.length > 0 ? named : matches.keys())].sort((a, b) => matches[b] - matches[a]);
  const rivals = places.filter((place) => matches[place] > RIVAL_SHARE * matches[places[0]]);
  if (named.length > 0 || rivals.length < 2) return places[0];
  throw new RecsmithError(
    `Any of ${listed(rivals.map((place) => quoted(sheet.names[place])))} in ${sheet.label} could hold the ids. Choose with --columns ${side}=NAME.`,
  );
}

/** An item that the catalogue lacks is in no list, so one that matches few events would leave little to recommend. */
const [LEAST_SHARE, USUAL_SHARE] = [0.2, 0.8];

export function checkMatched(
  side: SideName,
  sheet: Sheet,
  key: number,
  ids: readonly string[],
  logged: Logged,
  run: Run,
): void {
  if (logged.ids.size === 0) return;
  const matched = ids.filter((id) => logged.ids.has(id));
  const share =
    matched.reduce((sum, id) => sum + (logged.ids.get(id) ?? 0), 0) /
    [...logged.ids.values()].reduce((sum, count) => sum + count);
  const subject = `column ${quoted(sheet.names[key])} of ${sheet.label}`;
  const part = `${Number((100 * share).toPrecision(2))}% of the events`;
  const isFew = side === "items" && share < LEAST_SHARE && !logged.mayMatchFew;
  if (matched.length > 0 && !isFew) {
    if (share < USUAL_SHARE) run.onNote(`The ids in ${subject} match only ${part}.`);
    return;
  }
  const own = new Set(ids);
  const [theirs, ours] = [
    [...logged.ids.keys()].find((id) => !own.has(id)),
    ids.find((id) => !logged.ids.has(id)) ?? ids[0],
  ];
  throw new RecsmithError(
    `${matched.length > 0 ? `The ids in ${subject} match only ${part}` : `No id in ${subject} is in the log`}: they look like ${quoted(ours ?? "")}, and the log's like ${quoted(`${theirs}`)}. Name the right one of ${listed(sheet.names.map(quoted))} with --columns ${side}=NAME${matched.length > 0 ? ", or go on with --force" : ""}.`,
  );
}
