// Histories for a whole table: the engine streams its rows in time order through a sweep, and takes the results back.

import { Dictionary } from "../base/dictionary.ts";
import { RecsmithError } from "../base/errors.ts";
import { mapValues } from "../base/grouping.ts";
import { checkpoint, type Run } from "../base/run.ts";
import { counted } from "../base/words.ts";
import { type Engine, ORDINAL, type Table } from "../engine/engine.ts";
import { project } from "../engine/project.ts";
import { countWhere, fetchRows, ordinal, select, union } from "../engine/query.ts";
import { and, atMost, isNull, not, when } from "../expr/conditions.ts";
import { lookup } from "../expr/lookup.ts";
import type { Exprs } from "../expr/rewrite.ts";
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
import { type Rows, Sweep } from "../history/sweep.ts";
import { isGiven, isRepeated, REPEATED } from "./given-history.ts";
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
  readonly table: Table;
  /** What stands for each history node in that table. */
  readonly columns: ReadonlyMap<Expr, Expr>;
  readonly snapshots: ReadonlyMap<number, Snapshot>;
}

/** The columns that a sweep adds. The reader is the row's ordinal, or null if it is there only as an event. */
const [READER, TIME, KNOWN] = ["_0reader", "_0time", "_0known"];

/**
 * One sweep for ledgers that have the same times. The result has the `carried` columns too: taking them along is far
 * cheaper than joining them on again. Without them, only the ledgers' final state is worked out.
 */
export async function sweepTable(
  context: Sweeping,
  table: Table,
  uses: readonly LedgerUse[],
  carried?: Schema,
): Promise<Swept> {
  const { engine, specs, run } = context;
  const { continued, covered, until } = await chooseStart(context, table, uses[0]);
  const inputs: Record<string, Expr> = {};
  const dictionaries: Record<string, Dictionary> = {};
  const recorded = (value: Expr) => (REPEATED in table.schema ? when(not(isRepeated), value) : value);
  const books = uses.map(({ ledger, key, values, readers }) => {
    const start = (continued && context.snapshots?.[ledger]) || emptySnapshot(specs[ledger]);
    const names = [covered ? when(not(covered), key) : key, ...values.map(recorded)].map((input, part) => {
      const name = part === 0 ? `_${ledger}key` : `_${ledger}value${part}`;
      inputs[name] = input;
      if (isTextual(input.kind)) dictionaries[name] = new Dictionary(part === 0 ? start.keys : start.texts[part - 1]);
      return name;
    });
    const read = carried ? readers : [];
    const outputs = read.map((expr) => ({ fold: placeOf(expr).fold, field: (expr.param as HistorySpec).field }));
    const results = read.map((expr, place) => ({
      expr,
      name: `_${ledger}result${place}`,
      texts: isTextual(expr.kind) ? dictionaries[names[1 + placeOf(expr).column]] : undefined,
    }));
    return { ledger, names, results, opening: { spec: specs[ledger], ledger: start.ledger, outputs } };
  });
  const results = books.flatMap((book) => book.results);
  const schema: Schema = {
    ...carried,
    ...Object.fromEntries(results.map(({ expr, name, texts }) => [name, texts ? "integer" : expr.kind])),
  };

  const { query, inOrder } = await timeOrdered(
    engine,
    table,
    uses[0],
    { ...columnsOf(carried ?? {}), ...inputs },
    books.flatMap(({ names }) => names.slice(1)),
    carried !== undefined,
  );
  const kept = [READER, ...Object.keys(carried ?? {})];
  const sweep = new Sweep(
    books.map(({ opening }) => opening),
    { until, threads: run.threads },
  );
  const waiting: Batch[] = [];
  async function* rows(): AsyncGenerator<Rows> {
    await checkpoint(run, { stage: "Following the history" });
    for await (const { length, columns } of engine.stream(query, { dictionaries, passing: kept })) {
      run.signal.throwIfAborted();
      if (carried) waiting.push({ length, columns: Object.fromEntries(kept.map((name) => [name, columns[name]])) });
      const numbers = columns as Record<string, Float64Array>;
      yield {
        times: numbers[TIME],
        readers: numbers[READER],
        accounts: books.map(({ names }) => names.map((name) => numbers[name])),
      };
    }
  }
  async function* batches(): AsyncGenerator<Batch> {
    for await (const outputs of sweep.run(rows())) {
      const batch = waiting.shift();
      if (batch)
        yield {
          ...batch,
          columns: {
            ...batch.columns,
            ...Object.fromEntries(results.map(({ name }, place) => [name, outputs[place]])),
          },
        };
    }
  }
  const loaded = await engine.load({ [READER]: "integer", ...schema }, batches());
  const reader = column(READER, "integer");
  const swept = select(engine, loaded, { [ORDINAL]: reader, ...columnsOf(schema) }, not(isNull(reader)));

  const textsOf = (name: string) => dictionaries[name]?.texts ?? [];
  return {
    table: carried ? { ...swept, ordered: inOrder } : table,
    columns: new Map(
      results.map(({ expr, name, texts }) => [
        expr,
        texts ? decoded(column(name, "integer"), texts, expr.kind) : column(name, expr.kind),
      ]),
    ),
    snapshots: new Map(
      books.map(({ ledger, names: [key, ...values] }, place) => [
        ledger,
        { ledger: sweep.ledgers[place], keys: textsOf(key), texts: values.map(textsOf) },
      ]),
    ),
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

/** The query for a sweep, and whether it keeps the table's order. */
async function timeOrdered(
  engine: Engine,
  table: Table,
  { at, known }: LedgerUse,
  inputs: Exprs,
  values: readonly string[],
  read: boolean,
): Promise<{ query: string; inOrder: boolean }> {
  const nobody = literal(null, "integer");
  let rows = await project(engine, table, {
    [READER]: read ? ordinal : nobody,
    [TIME]: at,
    ...inputs,
    ...(known !== at && { [KNOWN]: known }),
  });
  if (known !== at) {
    // Each row comes twice: to be read at its own time, and as an event when it is known.
    const { [KNOWN]: later, ...own } = columnsOf(rows.schema);
    const valueless = mapValues(own, (cell, name) => (values.includes(name) ? literal(null, cell.kind) : cell));
    rows = union([select(engine, rows, valueless), select(engine, rows, { ...own, [READER]: nobody, [TIME]: later })]);
  }
  const inOrder = known === at && rows.ordered === true && (await timesRise(engine, rows));
  const list = Object.keys(rows.schema).map(engine.dialect.name);
  return {
    query: `SELECT ${list.join(", ")} FROM ${rows.sql}${inOrder ? "" : ` ORDER BY ${TIME}, ${ORDINAL}`}`,
    inOrder,
  };
}

/** Most logs are in time order already, and finding that out takes a tenth as long as sorting them. */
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
