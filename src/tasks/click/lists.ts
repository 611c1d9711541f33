// The lists that the rows of one call are in.

import { groupBy } from "../../base/grouping.ts";
import type { EventSchema } from "../../dataset/event-schema.ts";
import { LONGEST_REQUEST, listCodes } from "../../dataset/examples/requests.ts";
import { strictReader } from "../../io/value.ts";
import type { Cells } from "../../store/entries.ts";
import type { Lists } from "../predictor.ts";

const readId = strictReader("A row's request id", "text");

/** The rules of a table, for rows that `eventSchema` has named. Those without a request id are one list. */
export function inLists(
  rows: readonly Cells[],
  eventSchema: EventSchema,
  columnFormats: Readonly<Record<string, string>>,
): Lists {
  const input = eventSchema.inputOf("time");
  const readTime = strictReader("A row's time", "time", columnFormats[input ?? ""]);
  const ids = rows.map(({ query }) => readId(query));
  const times = rows.map(({ time }) => (eventSchema.roles.time ? (readTime(time) as number | null) : null));
  const aligned = [...rows];
  for (const members of groupBy(
    [...rows.keys()].filter((row) => times[row] !== null),
    (row) => ids[row],
  ).values()) {
    const first = members.reduce((earliest, row) => (Number(times[row]) < Number(times[earliest]) ? row : earliest));
    for (const row of members.filter((member) => Number(times[member]) - Number(times[first]) < LONGEST_REQUEST)) {
      times[row] = times[first];
      if (input) aligned[row] = { ...rows[row], [input]: rows[first][input] };
    }
  }
  return {
    rows: aligned,
    lists: listCodes(
      ids,
      times.map((time, row) => (ids[row] === null ? null : time)),
    ),
  };
}
