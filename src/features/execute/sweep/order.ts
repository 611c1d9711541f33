import { mapValues } from "../../../base/grouping.ts";
import { type Engine, ORDINAL, type Table } from "../../../engine/engine.ts";
import { project } from "../../../engine/project.ts";
import { ordinal, select, union } from "../../../engine/query.ts";
import type { Exprs } from "../../../expr/rewrite.ts";
import { columnsOf, literal } from "../../../expr/tree.ts";
import type { StateUse } from "../state-uses.ts";

/** The columns that a sweep adds. The reader is the row's ordinal, or null if it is there only as an event. */
export const READER = "_0reader";
export const TIME = "_0time";
const KNOWN = "_0known";

interface Wanted extends Pick<StateUse, "at" | "known"> {
  /** What a row adds to the histories, and everything else that the sweep takes. */
  readonly values: Exprs;
  readonly others: Exprs;
  readonly read: boolean;
}

/** The query that gives a sweep its rows, and whether it keeps the table's order. */
export async function timeOrdered(
  engine: Engine,
  table: Table,
  { at, known, values, others, read }: Wanted,
): Promise<{ query: string; inOrder: boolean }> {
  const nobody = literal(null, "integer");
  const times = { [TIME]: at, ...(known !== at && { [KNOWN]: known }) };
  let rows = await project(engine, table, { [READER]: read ? ordinal : nobody, ...times, ...values, ...others });
  if (known !== at) {
    // Each row comes twice: to be read at its own time, and as an event when it is known.
    const { [KNOWN]: later, ...own } = columnsOf(rows.schema);
    const toRead = select(engine, rows, { ...own, ...mapValues(values, ({ kind }) => literal(null, kind)) });
    rows = union([toRead, select(engine, rows, { ...own, [READER]: nobody, [TIME]: later })]);
  }
  const inOrder = known === at && rows.ordered === true && (await timesRise(engine, rows));
  const query = `SELECT ${Object.keys(rows.schema).map(engine.dialect.name).join(", ")} FROM ${rows.sql}`;
  return { query: inOrder ? query : `${query} ORDER BY ${TIME}, ${ORDINAL}`, inOrder };
}

/** Most logs are in time order already, and finding that out is much cheaper than sorting them. */
async function timesRise(engine: Engine, rows: Table): Promise<boolean> {
  let last = Number.NEGATIVE_INFINITY;
  for await (const { columns } of engine.stream(`SELECT ${TIME} FROM ${rows.sql}`)) {
    const times = columns[TIME] as Float64Array;
    for (let row = 0; row < times.length; row++) {
      if (times[row] < last) return false;
      if (times[row] > last) last = times[row];
    }
  }
  return true;
}
