import { checkpoint } from "../../base/run.ts";
import { ORDINAL, type Table } from "../../engine/engine.ts";
import { select } from "../../engine/query.ts";
import { isNull, not, when } from "../../expr/conditions.ts";
import { type Batch, column, columnsOf, type Expr, type Schema } from "../../expr/tree.ts";
import { emptySnapshot, type Snapshot } from "../../history/ledger.ts";
import { type Rows, Sweep } from "../../history/sweep.ts";
import { isRepeated, REPEATED } from "../given-history.ts";
import type { LedgerUse } from "../ledgers.ts";

import { Book } from "./book.ts";
import { READER, TIME, timeOrdered } from "./order.ts";
import { chooseStart, type Sweeping } from "./start.ts";

export interface Swept {
  readonly table: Table;
  /** What stands for each history node in that table. */
  readonly columns: ReadonlyMap<Expr, Expr>;
  readonly snapshots: ReadonlyMap<number, Snapshot>;
}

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
  const { continued, covered, until, rowsAtEnd } = await chooseStart(context, table, uses[0]);
  const books = uses.map((use) => {
    const key = covered ? when(not(covered), use.key) : use.key;
    const values = REPEATED in table.schema ? use.values.map((value) => when(not(isRepeated), value)) : use.values;
    const start = (continued && context.snapshots?.[use.ledger]) || emptySnapshot(specs[use.ledger]);
    return new Book({ ...use, key, values, readers: carried ? use.readers : [] }, specs[use.ledger], start);
  });
  const ofAll = <Part extends keyof Book>(part: Part): Book[Part] =>
    Object.assign({}, ...books.map((book) => book[part]));
  const others = { ...ofAll("key"), ...columnsOf(carried ?? {}) };
  const { query, inOrder } = await timeOrdered(engine, table, {
    ...uses[0],
    values: ofAll("values"),
    others,
    read: carried !== undefined,
  });

  const passing = [READER, ...Object.keys(carried ?? {})];
  const inputs = books.map(({ key, values }) => Object.keys({ ...key, ...values }));
  const results = Object.keys(ofAll("results"));
  const sweep = new Sweep(
    books.map(({ opening }) => opening),
    { until, threads: run.threads },
  );
  /** The carried columns of the batches that the sweep has taken and not yet given back. */
  const waiting: Batch[] = [];

  async function* rows(): AsyncGenerator<Rows> {
    await checkpoint(run, { stage: "Following the history" });
    for await (const { length, columns } of engine.stream(query, { dictionaries: ofAll("dictionaries"), passing })) {
      run.signal.throwIfAborted();
      if (carried) waiting.push({ length, columns: Object.fromEntries(passing.map((name) => [name, columns[name]])) });
      const numbers = (name: string) => columns[name] as Float64Array;
      yield { times: numbers(TIME), readers: numbers(READER), accounts: inputs.map((names) => names.map(numbers)) };
    }
  }
  async function* batches(): AsyncGenerator<Batch> {
    for await (const outputs of sweep.run(rows())) {
      const batch = waiting.shift();
      const named = Object.fromEntries(results.map((name, place) => [name, outputs[place]]));
      if (batch) yield { length: batch.length, columns: { ...batch.columns, ...named } };
    }
  }

  const schema = { ...carried, ...ofAll("results") };
  const loaded = await engine.load({ [READER]: "integer", ...schema }, batches());
  const reader = column(READER, "integer");
  const swept = select(engine, loaded, { [ORDINAL]: reader, ...columnsOf(schema) }, not(isNull(reader)));
  return {
    table: carried ? { ...swept, ordered: inOrder } : table,
    columns: new Map(books.flatMap((book) => book.columns())),
    snapshots: new Map(books.map((book, place) => [book.ledger, book.snapshot(sweep.ledgers[place], rowsAtEnd)])),
  };
}
