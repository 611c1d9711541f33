// Histories for a whole table: the engine streams its rows in time order through a sweep, and takes the results back.

import { Dictionary } from "../base/dictionary.ts";
import { RecsmithError } from "../base/errors.ts";
import { checkpoint, type Run } from "../base/run.ts";
import { counted } from "../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../engine/engine.ts";
import { project } from "../engine/project.ts";
import { countWhere, fetchRows, ordinal, select, union } from "../engine/query.ts";
import { and, atMost, less, not, when } from "../expr/conditions.ts";
import { lookup } from "../expr/lookup.ts";
import {
  type Batch,
  column,
  columnsOf,
  type Expr,
  isTextual,
  type Kind,
  type LookupTable,
  literal,
  type Schema,
} from "../expr/tree.ts";
import { emptySnapshot, type LedgerSpec, type Snapshot } from "../history/ledger.ts";
import { type Account, type Rows, Sweep } from "../history/sweep.ts";
import { type LedgerUse, tooEarly } from "./ledgers.ts";
import { type HistorySpec, placeOf } from "./nodes.ts";

export interface Sweeping {
  readonly engine: Engine;
  readonly run: Run;
  readonly specs: readonly LedgerSpec[];
  /** Where the histories stand before the table. Absent if they start with it. */
  readonly snapshots?: readonly Snapshot[];
}

export interface Swept {
  /** A row of results for each row of the table, unless only the state was wanted. */
  readonly table: Table;
  /** What stands for each history node there. */
  readonly columns: ReadonlyMap<Expr, Expr>;
  readonly snapshots: ReadonlyMap<number, Snapshot>;
}

/** Rows that come from other tables, and only add to the history, have negative ordinals. */
const isGiven = less(ordinal, 0);

/** One sweep for ledgers that have the same times. Without `read`, only their final state is worked out. */
export async function sweepTable(
  context: Sweeping,
  table: Table,
  uses: readonly LedgerUse[],
  read: boolean,
): Promise<Swept> {
  const { engine, specs } = context;
  const { continued, covered, until } = await chooseStart(context, table, uses[0]);
  const starts = uses.map(({ ledger }) => (continued && context.snapshots?.[ledger]) || emptySnapshot(specs[ledger]));
  const readers = uses.map((use) => (read ? use.readers : []));
  const accounts: Account[] = uses.map(({ ledger }, place) => ({
    spec: specs[ledger],
    ledger: starts[place].ledger,
    outputs: readers[place].map((expr) => ({ fold: placeOf(expr).fold, field: (expr.param as HistorySpec).field })),
  }));

  const dictionaries: Record<string, Dictionary> = {};
  const inputs: Record<string, Expr> = {};
  const names = uses.map(({ key, values }, place) =>
    [covered ? when(not(covered), key) : key, ...values].map((input, part) => {
      const name = `in${place}_${part}`;
      inputs[name] = input;
      if (isTextual(input.kind))
        dictionaries[name] = new Dictionary(part === 0 ? starts[place].keys : starts[place].texts[part - 1]);
      return name;
    }),
  );
  const { query, inOrder } = await timeOrdered(engine, table, uses[0], inputs, read);
  async function* rows(): AsyncGenerator<Rows> {
    await checkpoint(context.run, { stage: "Following the history" });
    for await (const batch of engine.stream(query, dictionaries)) {
      context.run.signal.throwIfAborted();
      const numbers = batch.columns as Record<string, Float64Array>;
      yield {
        ordinals: numbers.reader,
        times: numbers.time,
        accounts: names.map((own) => own.map((name) => numbers[name])),
      };
    }
  }

  const outputs = readers.flatMap((own, place) =>
    own.map((expr) => ({ expr, place, name: `_${placeOf(expr).ledger}history${own.indexOf(expr)}` })),
  );
  const schema: Schema = Object.fromEntries(
    outputs.map(({ expr, name }): [string, Kind] => [name, isTextual(expr.kind) ? "integer" : expr.kind]),
  );
  async function* batches(): AsyncGenerator<Batch> {
    for await (const [reader, ...columns] of new Sweep(accounts, until).run(rows())) {
      yield {
        length: reader.length,
        columns: { reader, ...Object.fromEntries(outputs.map(({ name }, place) => [name, columns[place]])) },
      };
    }
  }
  const loaded = await engine.load({ reader: "integer", ...schema }, batches());
  const results = {
    ...select(engine, loaded, { [ORDINAL]: column("reader", "integer"), ...columnsOf(schema) }),
    ordered: inOrder,
  };

  const textsOf = (place: number, part: number) => dictionaries[names[place][part]]?.texts ?? [];
  const columns = outputs.map(({ expr, place, name }) => {
    const swept = column(name, schema[name]);
    return [
      expr,
      isTextual(expr.kind) ? decoded(swept, dictionaries[names[place][1 + placeOf(expr).column]], expr.kind) : swept,
    ] as const;
  });
  const snapshots = uses.map(({ ledger, values }, place) => {
    return [
      ledger,
      {
        ledger: accounts[place].ledger,
        keys: textsOf(place, 0),
        texts: values.map((_, part) => textsOf(place, 1 + part)),
      },
    ] as const;
  });
  return {
    table: results,
    columns: new Map(columns),
    snapshots: new Map(snapshots),
  };
}

const decoders = new WeakMap<Dictionary, LookupTable>();

function decoded(code: Expr, dictionary: Dictionary, kind: Kind): Expr {
  const { texts } = dictionary;
  const table = decoders.get(dictionary) ?? {
    schema: { key: "integer", text: kind },
    rows: { length: texts.length, columns: { key: Float64Array.from(texts.keys()), text: texts } },
  };
  decoders.set(dictionary, table);
  return lookup(table, "text", code);
}

interface Start {
  /** Whether the fitted history carries on, or the table and the rows given with it are all the history there is. */
  readonly continued: boolean;
  /** The given rows that the fitted history already holds. */
  readonly covered?: Expr<"boolean">;
  /** The latest time of any row. */
  readonly until: number;
}

async function chooseStart(
  { engine, run, snapshots }: Sweeping,
  table: Table,
  { at, ledger }: LedgerUse,
): Promise<Start> {
  const times = await project(engine, table, { time: at });
  const earliest = (sign: string) => `min(CASE WHEN ${ORDINAL} ${sign} 0 THEN time END)`;
  const query = `SELECT ${earliest(">=")} AS first, ${earliest("<")} AS given, max(time) AS last FROM ${times.sql}`;
  const [{ first, given, last }] = await fetchRows<Record<string, number | null>>(engine, query);
  const until = last ?? Number.NEGATIVE_INFINITY;
  if (!snapshots) return { continued: false, until };

  const { horizon } = snapshots[ledger].ledger;
  if (first !== null && first < horizon) {
    if (given === null || given > first) {
      throw new RecsmithError(
        `A row at ${tooEarly(first, horizon)}, so its features would see the future. Give all that came before these rows with --history, or fit on earlier rows.`,
      );
    }
    run.onNote("The rows start before the fitted history ends, so their history is only what was given with them.");
    return { continued: false, until };
  }
  run.onNote("History carries on from the fitted table.");
  if (given === null || given >= horizon) return { continued: true, until };
  const isCovered = (time: Expr<"time">) => and(isGiven, atMost(time, horizon));
  const { skipped } = await countWhere(engine, times, { skipped: isCovered(column("time", "time")) });
  run.onNote(`Skipped ${counted(skipped, "row")} of the given history, which the fitted table already covers.`);
  return { continued: true, covered: isCovered(at), until };
}

/** The query for a sweep, and whether it keeps the table's order. `reader` is the ordinal of a row that is read. */
async function timeOrdered(
  engine: Engine,
  table: Table,
  { at, known }: LedgerUse,
  inputs: Readonly<Record<string, Expr>>,
  read: boolean,
): Promise<{ query: string; inOrder: boolean }> {
  const nothing = literal(null, "integer");
  let rows = await project(engine, table, {
    reader: read ? ordinal : nothing,
    time: at,
    ...inputs,
    ...(known !== at && { known }),
  });
  if (known !== at) {
    // Each row comes twice: to be read at its own time, and as an event when it is known.
    const { known: later, ...own } = columnsOf(rows.schema);
    const blanks = Object.entries(inputs).flatMap(([name, { kind }]) =>
      name.endsWith("_0") ? [] : [[name, literal(null, kind)]],
    );
    rows = union([
      select(engine, rows, { ...own, ...Object.fromEntries(blanks) }),
      select(engine, rows, { ...own, reader: nothing, time: later }),
    ]);
  }
  const inOrder = known === at && rows.ordered === true && (await timesRise(engine, rows));
  return {
    query: `SELECT ${Object.keys(rows.schema).join(", ")} FROM ${rows.sql}${inOrder ? "" : ` ORDER BY time, ${ORDINAL}`}`,
    inOrder,
  };
}

/** Most logs are in time order already, and finding that out takes a tenth as long as sorting them. */
async function timesRise(engine: Engine, rows: Table): Promise<boolean> {
  let last = Number.NEGATIVE_INFINITY;
  for await (const { columns } of engine.stream(`SELECT time FROM ${rows.sql}`)) {
    const times = columns.time as Float64Array;
    for (let row = 0; row < times.length; row++) {
      if (times[row] < last) return false;
      if (times[row] > last) last = times[row];
    }
  }
  return true;
}
