// A sweep in this process: the engine streams the rows in time order, through the code that serves live rows.

import { type Rows, Sweep } from "../../../aggregates/sweep/sweep.ts";
import { checkpoint } from "../../../base/run.ts";
import { ORDINAL } from "../../../engine/engine.ts";
import { select } from "../../../engine/query.ts";
import { isNull, not } from "../../../expr/conditions.ts";
import { type Batch, column, columnsOf } from "../../../expr/tree.ts";
import { SweepColumns } from "./columns.ts";
import { READER, TIME, timeOrdered } from "./order.ts";
import type { Sweeper } from "./start.ts";

export const sweepStreamed: Sweeper = async ({ engine, run }, table, uses, until, carried) => {
  const swept = uses.map((use) => new SweepColumns(use));
  const ofAll = <Part extends keyof SweepColumns>(part: Part): SweepColumns[Part] =>
    Object.assign({}, ...swept.map((own) => own[part]));
  const others = { ...ofAll("key"), ...columnsOf(carried ?? {}) };
  const { query, inOrder } = await timeOrdered(engine, table, {
    ...uses[0],
    values: ofAll("values"),
    others,
    read: carried !== undefined,
  });

  const passing = [READER, ...Object.keys(carried ?? {})];
  const inputs = swept.map(({ key, values }) => Object.keys({ ...key, ...values }));
  const results = Object.keys(ofAll("results"));
  const sweep = new Sweep(
    swept.map(({ sweepStart }) => sweepStart),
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
      yield { times: numbers(TIME), readers: numbers(READER), aggregators: inputs.map((names) => names.map(numbers)) };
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
  const sorted = select(engine, loaded, { [ORDINAL]: reader, ...columnsOf(schema) }, not(isNull(reader)));
  return {
    table: carried ? { ...sorted, ordered: inOrder } : table,
    columns: new Map(swept.flatMap((own) => own.columns())),
    states: swept.map((own, place) => async () => own.snapshot(sweep.states[place])),
  };
};
