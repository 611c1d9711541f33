// A fitted plan for one row at a time: the same trees as for a table, run in JavaScript.

import { RecsmithError } from "../base/errors.ts";
import { rowReader } from "../data/read/row.ts";
import { toEvaluators } from "../expr/compile.ts";
import type { Evaluator } from "../expr/primitives/primitive.ts";
import { nodesOf } from "../expr/rewrite.ts";
import { type Expr, isTextual, type Row, type Value } from "../expr/tree.ts";
import type { Snapshot } from "../history/ledger.ts";
import { LiveLedger } from "../history/live.ts";
import { columnsIn } from "./inputs.ts";
import { ledgerUses, tooEarly } from "./ledgers.ts";
import { type HistorySpec, placeOf } from "./nodes.ts";
import { columnExprs, type Layout } from "./outputs.ts";
import { runnable, type State } from "./state.ts";

interface Feed {
  readonly ledger: LiveLedger;
  /** The key, the time at which it is known, and then each value. */
  readonly parts: readonly Evaluator[];
}

export class LivePlan {
  readonly #ledgers: readonly LiveLedger[];
  readonly #read: (given: object) => Row;
  readonly #columns: readonly (readonly [string, Evaluator])[];
  readonly #blank: Row;
  readonly #feeds: readonly Feed[];

  constructor({ settings, exprs, tables, snapshots }: State, layout: readonly Layout[]) {
    this.#ledgers = settings.ledgers.map((spec, place) => new LiveLedger(spec, snapshots[place]));
    const columns = columnExprs(layout, runnable(exprs, settings.joins, tables, false));
    const others = { history: (args: readonly Evaluator[], expr: Expr) => this.#historyEvaluator(args, expr) };
    this.#read = rowReader(columnsIn(settings.inputs, columns), settings.habits);
    this.#columns = Object.entries(toEvaluators(columns, others));
    this.#blank = Object.fromEntries(this.#columns.map(([name]) => [name, null]));
    this.#feeds = ledgerUses(nodesOf(columns), settings.ledgers).map(({ ledger, key, known, values }) => ({
      ledger: this.#ledgers[ledger],
      parts: Object.values(toEvaluators({ ...([key, known, ...values] as object) }, others)),
    }));
  }

  transform(given: object): Row {
    const row = this.#read(given);
    // Copying an object of the right shape is much faster than adding properties one by one.
    const result: Record<string, Value> = { ...this.#blank };
    for (const [name, evaluate] of this.#columns) result[name] = evaluate(row);
    return result;
  }

  /** Works everything out before it changes anything, so an event is taken whole or not at all. */
  observe(given: object): void {
    const row = this.#read(given);
    const events = this.#feeds.map(({ ledger, parts }) => {
      const [key, time, ...values] = parts.map((evaluate) => evaluate(row)) as [
        string | null,
        number | null,
        ...(string | number | null)[],
      ];
      if (time !== null && time < ledger.horizon)
        throw new RecsmithError(`An event at ${tooEarly(time, ledger.horizon)}. Fit again to include it.`);
      return { ledger, key, time, values };
    });
    for (const { ledger, key, time, values } of events)
      if (key !== null && time !== null) ledger.add(key, time, values);
  }

  snapshots(): Snapshot[] {
    return this.#ledgers.map((ledger) => ledger.snapshot());
  }

  #historyEvaluator([keyOf, timeOf]: readonly Evaluator[], expr: Expr): Evaluator {
    const { fold, column, ledger: place } = placeOf(expr);
    const { field } = expr.param as HistorySpec;
    const [ledger, coded] = [this.#ledgers[place], isTextual(expr.kind)];
    return (row) => {
      const key = keyOf(row) as string | null;
      const time = timeOf(row) as number | null;
      if (time !== null && time < ledger.horizon)
        throw new RecsmithError(`A row at ${tooEarly(time, ledger.horizon)}, so its features would see the future.`);
      if (key === null || time === null) return null;
      const result = ledger.read(key, time, fold)[field];
      return Number.isNaN(result) ? null : coded ? ledger.textOf(column, result) : result;
    };
  }
}
